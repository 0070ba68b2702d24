# Written by `npm run generate`.
openapi: 3.1.0
info:
  title: failshut
  version: 0.1.0
  description: An action runs only on an explicit, timely allow for exactly that request.
  license:
    name: Apache-2.0
    identifier: Apache-2.0
servers:
  - url: /
    description: The team `default`.
  - url: /teams/{team}
    description: Any team.
    variables:
      team:
        default: default
tags:
  - name: Decisions
    description: An action runs only on an allow.
  - name: AuthZEN
    description: The OpenID Authorization API 1.0, over the same pipeline.
  - name: Approvals
    description: Requests that a person must look at.
  - name: Runs
    description: What became of the actions that were allowed.
  - name: Policies
    description: Published versions, with `--policies store`.
  - name: Emergencies
    description: Waivers and kill switches that end by themselves.
  - name: Store
    description: Keeping grants and sessions over a restart of Redis.
  - name: Service
    description: Health, metrics and identity.
paths:
  /decide:
    post:
      operationId: decide
      summary: Ask whether an action may run
      description: Needs the role `caller`.
      tags:
        - Decisions
      security:
        - bearer: []
      parameters:
        - name: Failshut-Timeout-Ms
          in: header
          schema:
            minimum: 0
            default: 1000
            description: The time that the caller has left. More than 60000 counts as that.
            type: integer
        - name: traceparent
          in: header
          schema:
            description: W3C trace context. Its trace id goes in the trail.
            type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/DecisionRequest"
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Decision"
        4XX:
          description: Refused.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Indeterminate"
        5XX:
          description: Not served.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Indeterminate"
  /decide/batch:
    post:
      operationId: decideBatch
      summary: Ask about several actions, in order, under one policy version
      description: Needs the role `caller`.
      tags:
        - Decisions
      security:
        - bearer: []
      parameters:
        - name: Failshut-Timeout-Ms
          in: header
          schema:
            minimum: 0
            default: 1000
            description: The time that the caller has left. More than 60000 counts as that.
            type: integer
        - name: traceparent
          in: header
          schema:
            description: W3C trace context. Its trace id goes in the trail.
            type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/BatchRequest"
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/BatchDecision"
        4XX:
          description: Refused.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Indeterminate"
        5XX:
          description: Not served.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Indeterminate"
  /decide/result:
    post:
      operationId: decideResult
      summary: Ask whether an action's result may be released
      description: Needs the role `caller`.
      tags:
        - Decisions
      security:
        - bearer: []
      parameters:
        - name: Failshut-Timeout-Ms
          in: header
          schema:
            minimum: 0
            default: 1000
            description: The time that the caller has left. More than 60000 counts as that.
            type: integer
        - name: traceparent
          in: header
          schema:
            description: W3C trace context. Its trace id goes in the trail.
            type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/ResultRequest"
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Decision"
        4XX:
          description: Refused.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Indeterminate"
        5XX:
          description: Not served.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Indeterminate"
  /forward-auth:
    get:
      operationId: forwardAuth
      summary: Tell a proxy, by the status alone, whether to pass a request on. It takes any method
      description: Needs the role `caller`.
      tags:
        - Decisions
      security:
        - bearer: []
      parameters:
        - name: Failshut-Timeout-Ms
          in: header
          schema:
            minimum: 0
            default: 1000
            description: The time that the caller has left. More than 60000 counts as that.
            type: integer
        - name: traceparent
          in: header
          schema:
            description: W3C trace context. Its trace id goes in the trail.
            type: string
        - name: X-Forwarded-Method
          in: header
          required: true
          schema:
            type: string
        - name: X-Forwarded-Host
          in: header
          required: true
          schema:
            type: string
        - name: X-Forwarded-Uri
          in: header
          required: true
          schema:
            description: The path and query, as the client sent them.
            type: string
        - name: Failshut-Subject
          in: header
          required: true
          schema:
            description: The subject's id.
            type: string
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Decision"
        4XX:
          description: Refused.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Decision"
        5XX:
          description: Not served.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Decision"
  /explain:
    post:
      operationId: explain
      summary: See what every rule makes of a request, without committing anything
      description: Needs the role `admin`.
      tags:
        - Decisions
      security:
        - bearer: []
      parameters:
        - name: Failshut-Timeout-Ms
          in: header
          schema:
            minimum: 0
            default: 1000
            description: The time that the caller has left. More than 60000 counts as that.
            type: integer
        - name: traceparent
          in: header
          schema:
            description: W3C trace context. Its trace id goes in the trail.
            type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/ExplainRequest"
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Explanation"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /access/v1/evaluation:
    post:
      operationId: evaluateAccess
      summary: Ask whether an action may run, in AuthZEN's terms
      description: Needs the role `caller`.
      tags:
        - AuthZEN
      security:
        - bearer: []
      parameters:
        - name: Failshut-Timeout-Ms
          in: header
          schema:
            minimum: 0
            default: 1000
            description: The time that the caller has left. More than 60000 counts as that.
            type: integer
        - name: traceparent
          in: header
          schema:
            description: W3C trace context. Its trace id goes in the trail.
            type: string
        - name: X-Request-ID
          in: header
          schema:
            description: Sent back in the reply.
            type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required:
                - subject
                - action
                - resource
              properties:
                subject:
                  type: object
                  required:
                    - type
                    - id
                  properties:
                    type:
                      minLength: 1
                      maxLength: 512
                      type: string
                    id:
                      minLength: 1
                      maxLength: 512
                      type: string
                    properties:
                      additionalProperties: true
                      type: object
                      properties: {}
                action:
                  type: object
                  required:
                    - name
                  properties:
                    name:
                      minLength: 1
                      maxLength: 512
                      type: string
                    properties:
                      additionalProperties: true
                      type: object
                      properties: {}
                resource:
                  type: object
                  required:
                    - type
                    - id
                  properties:
                    type:
                      minLength: 1
                      maxLength: 512
                      type: string
                    id:
                      maxLength: 4096
                      type: string
                    properties:
                      additionalProperties: true
                      type: object
                      properties: {}
                context:
                  additionalProperties: true
                  type: object
                  properties: {}
                userToken:
                  $ref: "#/components/schemas/UserToken"
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                type: object
                required:
                  - decision
                properties:
                  decision:
                    description: True only for an allow.
                    type: boolean
                  context:
                    description: Absent from an allow and from a deny.
                    anyOf:
                      - $ref: "#/components/schemas/PendingApproval"
                      - $ref: "#/components/schemas/Indeterminate"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /access/v1/evaluations:
    post:
      operationId: evaluateAccessBatch
      summary: Ask about several actions, in order, in AuthZEN's terms
      description: Needs the role `caller`.
      tags:
        - AuthZEN
      security:
        - bearer: []
      parameters:
        - name: Failshut-Timeout-Ms
          in: header
          schema:
            minimum: 0
            default: 1000
            description: The time that the caller has left. More than 60000 counts as that.
            type: integer
        - name: traceparent
          in: header
          schema:
            description: W3C trace context. Its trace id goes in the trail.
            type: string
        - name: X-Request-ID
          in: header
          schema:
            description: Sent back in the reply.
            type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                subject:
                  additionalProperties: true
                  type: object
                  properties: {}
                action:
                  additionalProperties: true
                  type: object
                  properties: {}
                resource:
                  additionalProperties: true
                  type: object
                  properties: {}
                context:
                  additionalProperties: true
                  type: object
                  properties: {}
                userToken:
                  $ref: "#/components/schemas/UserToken"
                evaluations:
                  maxItems: 1000
                  description: Each is an evaluation, which takes the parts that it lacks from the top level.
                  type: array
                  items: {}
                options:
                  type: object
                  properties:
                    evaluations_semantic:
                      type: string
                      enum:
                        - execute_all
                        - deny_on_first_deny
                        - permit_on_first_permit
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                anyOf:
                  - type: object
                    required:
                      - evaluations
                    properties:
                      evaluations:
                        type: array
                        items:
                          type: object
                          required:
                            - decision
                          properties:
                            decision:
                              description: True only for an allow.
                              type: boolean
                            context:
                              description: Absent from an allow and from a deny.
                              anyOf:
                                - $ref: "#/components/schemas/PendingApproval"
                                - $ref: "#/components/schemas/Indeterminate"
                  - type: object
                    required:
                      - decision
                    properties:
                      decision:
                        description: True only for an allow.
                        type: boolean
                      context:
                        description: Absent from an allow and from a deny.
                        anyOf:
                          - $ref: "#/components/schemas/PendingApproval"
                          - $ref: "#/components/schemas/Indeterminate"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /.well-known/authzen-configuration:
    get:
      operationId: getAuthzenMetadata
      summary: Tell where the AuthZEN endpoints are
      description: Needs no credential.
      tags:
        - AuthZEN
      security: []
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                type: object
                required:
                  - policy_decision_point
                  - access_evaluation_endpoint
                  - access_evaluations_endpoint
                properties:
                  policy_decision_point:
                    type: string
                  access_evaluation_endpoint:
                    type: string
                  access_evaluations_endpoint:
                    type: string
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /approvals:
    get:
      operationId: listApprovals
      summary: List or search approvals, by default those that last longest first
      description: Needs the role `reviewer`.
      tags:
        - Approvals
      security:
        - bearer: []
      parameters:
        - name: status
          in: query
          schema:
            type: string
            enum:
              - pending
              - approved
              - rejected
              - revoked
              - cancelled
              - expired
              - used
        - name: action
          in: query
          schema:
            minLength: 1
            maxLength: 512
            type: string
        - name: subject
          in: query
          schema:
            minLength: 1
            maxLength: 512
            type: string
            description: The subject's whole id.
        - name: q
          in: query
          schema:
            minLength: 1
            maxLength: 512
            type: string
            description: Text anywhere in what is shown, in any case.
        - name: mine
          in: query
          schema:
            description: Only the pending ones that still need a vote which the asker can give.
            type: boolean
        - name: order
          in: query
          schema:
            description: Those that end soonest come first.
            const: expiring
            type: string
        - name: limit
          in: query
          schema:
            minimum: 1
            maximum: 500
            default: 50
            type: integer
        - name: after
          in: query
          schema:
            maxLength: 512
            description: The `next` of the page before.
            type: string
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ApprovalPage"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /approvals/{id}:
    get:
      operationId: getApproval
      summary: Show an approval. A caller sees only the status of its own
      description: Needs the role `reviewer` or `caller`.
      tags:
        - Approvals
      security:
        - bearer: []
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
        - name: waitMs
          in: query
          schema:
            minimum: 0
            description: How long to wait while it is pending, up to 30000.
            type: integer
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/Approval"
                  - $ref: "#/components/schemas/ApprovalState"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /approvals/{id}/approve:
    post:
      operationId: approveApproval
      summary: Vote for a proposal. With its quorum, it becomes a grant
      description: Needs the role `reviewer`.
      tags:
        - Approvals
      security:
        - bearer: []
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Remark"
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/Approval"
                  - $ref: "#/components/schemas/ApprovalState"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /approvals/{id}/reject:
    post:
      operationId: rejectApproval
      summary: End a proposal, and deny its scope until it would have expired
      description: Needs the role `reviewer`.
      tags:
        - Approvals
      security:
        - bearer: []
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Rejection"
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/Approval"
                  - $ref: "#/components/schemas/ApprovalState"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /approvals/{id}/revoke:
    post:
      operationId: revokeApproval
      summary: Take back a grant that has not been used up
      description: Needs the role `reviewer`.
      tags:
        - Approvals
      security:
        - bearer: []
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Remark"
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/Approval"
                  - $ref: "#/components/schemas/ApprovalState"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /approvals/{id}/cancel:
    post:
      operationId: cancelApproval
      summary: Withdraw a request of one's own
      description: Needs the role `caller` or `admin`.
      tags:
        - Approvals
      security:
        - bearer: []
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Remark"
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/Approval"
                  - $ref: "#/components/schemas/ApprovalState"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /runs/report:
    post:
      operationId: reportRun
      summary: Report what became of an allow
      description: Needs the role `caller`.
      tags:
        - Runs
      security:
        - bearer: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/RunReport"
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/RunReportReply"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /runs:
    get:
      operationId: listRuns
      summary: List or search runs
      description: Needs the role `admin`.
      tags:
        - Runs
      security:
        - bearer: []
      parameters:
        - name: status
          in: query
          schema:
            type: string
            enum:
              - running
              - completed
              - failed
              - outcome_unknown
        - name: session
          in: query
          schema:
            minLength: 1
            maxLength: 512
            type: string
        - name: disputed
          in: query
          schema:
            description: Whether a report contradicts how it was settled.
            type: boolean
        - name: action
          in: query
          schema:
            minLength: 1
            maxLength: 512
            type: string
        - name: subject
          in: query
          schema:
            minLength: 1
            maxLength: 512
            type: string
            description: The subject's whole id.
        - name: q
          in: query
          schema:
            minLength: 1
            maxLength: 512
            type: string
            description: Text anywhere in what is shown, in any case.
        - name: limit
          in: query
          schema:
            minimum: 1
            maximum: 500
            default: 50
            type: integer
        - name: after
          in: query
          schema:
            maxLength: 512
            description: The `next` of the page before.
            type: string
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/RunPage"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /runs/{id}:
    get:
      operationId: getRun
      summary: Show a run
      description: Needs the role `admin`.
      tags:
        - Runs
      security:
        - bearer: []
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Run"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /runs/{id}/resolve:
    post:
      operationId: resolveRun
      summary: Settle a run that is unreported or disputed, which lets the same action be asked for under a new key
      description: Needs the role `admin`.
      tags:
        - Runs
      security:
        - bearer: []
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Resolution"
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Run"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /policies:
    get:
      operationId: listVersions
      summary: List the published versions, and what each replica enforces
      description: Needs the role `admin`.
      tags:
        - Policies
      security:
        - bearer: []
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/VersionList"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
    post:
      operationId: publishVersion
      summary: Compile a bundle and store it, without activating it
      description: Needs the role `admin`.
      tags:
        - Policies
      security:
        - bearer: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Publication"
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Version"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /policies/{version}:
    get:
      operationId: getVersion
      summary: Show a version with its files. Its hash, a decision's `policyVersion`, a prefix of either, `active`
        or `shadow` names it
      description: Needs the role `admin`.
      tags:
        - Policies
      security:
        - bearer: []
      parameters:
        - name: version
          in: path
          required: true
          schema:
            type: string
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/VersionDetail"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /policies/{version}/diff:
    get:
      operationId: diffVersions
      summary: Tell in words how a version differs from another
      description: Needs the role `admin`.
      tags:
        - Policies
      security:
        - bearer: []
      parameters:
        - name: version
          in: path
          required: true
          schema:
            type: string
        - name: from
          in: query
          schema:
            minLength: 1
            maxLength: 512
            type: string
            default: active
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/VersionDiff"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /policies/{version}/activate:
    post:
      operationId: activateVersion
      summary: Make a version the active one, and tell which replicas have taken it
      description: Needs the role `admin`.
      tags:
        - Policies
      security:
        - bearer: []
      parameters:
        - name: version
          in: path
          required: true
          schema:
            type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Activation"
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Release"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /policies/{version}/shadow:
    post:
      operationId: shadowVersion
      summary: Compare a version with the active one on real requests
      description: Needs the role `admin`.
      tags:
        - Policies
      security:
        - bearer: []
      parameters:
        - name: version
          in: path
          required: true
          schema:
            type: string
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Release"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /policies/{version}/delete:
    post:
      operationId: deleteVersion
      summary: Delete a version that is not in use
      description: Needs the role `admin`.
      tags:
        - Policies
      security:
        - bearer: []
      parameters:
        - name: version
          in: path
          required: true
          schema:
            type: string
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Version"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /policies/rollback:
    post:
      operationId: rollBack
      summary: Go back to the version that was active before
      description: Needs the role `admin`.
      tags:
        - Policies
      security:
        - bearer: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Activation"
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Release"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /policies/unshadow:
    post:
      operationId: stopShadowing
      summary: Stop comparing a shadow version
      description: Needs the role `admin`.
      tags:
        - Policies
      security:
        - bearer: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Unshadowing"
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Release"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /emergencies:
    get:
      operationId: listEmergencies
      summary: List the declared emergencies that one may start. An admin sees them all
      description: Needs a credential.
      tags:
        - Emergencies
      security:
        - bearer: []
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/EmergencyList"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /emergencies/{name}/start:
    post:
      operationId: startEmergency
      summary: Start an emergency, with one of its roles. A second start shortens no earlier one
      description: Needs a credential.
      tags:
        - Emergencies
      security:
        - bearer: []
      parameters:
        - name: name
          in: path
          required: true
          schema:
            type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/EmergencyStart"
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/EmergencyState"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /emergencies/{name}/end:
    post:
      operationId: endEmergency
      summary: End an emergency early, with one of its roles or as an admin
      description: Needs a credential.
      tags:
        - Emergencies
      security:
        - bearer: []
      parameters:
        - name: name
          in: path
          required: true
          schema:
            type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/EmergencyEnd"
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/EmergencyState"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /store:
    get:
      operationId: getStore
      summary: Show the store's stamp, its hold, and the sessions that a restart has made unknown
      description: Needs the role `admin`.
      tags:
        - Store
      security:
        - bearer: []
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/StoreState"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /store/hold:
    post:
      operationId: holdStore
      summary: Stop changes to grants and sessions, so that they can outlast a planned restart or failover
      description: Needs the role `admin`.
      tags:
        - Store
      security:
        - bearer: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/StoreHold"
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/StoreState"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /store/resume:
    post:
      operationId: resumeStore
      summary: End the hold
      description: Needs the role `admin`.
      tags:
        - Store
      security:
        - bearer: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/StoreResumption"
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ResumedStore"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /store/recover:
    post:
      operationId: recoverSessions
      summary: Vouch that the sessions of an earlier stamp have lost nothing. Grants stay void
      description: Needs the role `admin`.
      tags:
        - Store
      security:
        - bearer: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/SessionRecovery"
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/StoreState"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /healthz:
    get:
      operationId: getLiveness
      summary: Tell that the process is alive
      description: Needs no credential.
      tags:
        - Service
      security: []
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Liveness"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /readyz:
    get:
      operationId: getReadiness
      summary: Tell whether this replica should be sent requests
      description: Needs no credential.
      tags:
        - Service
      security: []
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Readiness"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Readiness"
  /metrics:
    get:
      operationId: getMetrics
      summary: Give the metrics, for Prometheus
      description: Needs the role `monitor`.
      tags:
        - Service
      servers:
        - url: /
      security:
        - bearer: []
      responses:
        "200":
          description: Understood.
          content:
            text/plain:
              schema:
                type: string
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /openapi.yaml:
    get:
      operationId: getOpenApi
      summary: Give this document
      description: Needs no credential.
      tags:
        - Service
      security: []
      responses:
        "200":
          description: Understood.
          content:
            application/yaml:
              schema:
                type: string
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /.well-known/jwks.json:
    get:
      operationId: getPermitKeys
      summary: Give the public keys that permits are verified with
      description: Needs no credential.
      tags:
        - Service
      security: []
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/KeySet"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /sign-in:
    get:
      operationId: getSignInOptions
      summary: Tell whether people can sign in by redirect
      description: Needs no credential.
      tags:
        - Service
      servers:
        - url: /
      security: []
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SignInOptions"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /sign-in/start:
    post:
      operationId: startSignIn
      summary: Give the provider's address to send a browser to
      description: Needs no credential.
      tags:
        - Service
      servers:
        - url: /
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/SignInStart"
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SignInRedirect"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /sign-in/finish:
    post:
      operationId: finishSignIn
      summary: Exchange the provider's answer for a credential
      description: Needs no credential.
      tags:
        - Service
      servers:
        - url: /
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/SignInReturn"
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SignedIn"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /whoami:
    get:
      operationId: getIdentity
      summary: Tell whose credential this is
      description: Needs a credential.
      tags:
        - Service
      security:
        - bearer: []
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Identity"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /teams:
    get:
      operationId: listTeams
      summary: List the teams in which this credential has a role
      description: Needs a credential.
      tags:
        - Service
      servers:
        - url: /
      security:
        - bearer: []
      responses:
        "200":
          description: Understood.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/TeamList"
        4XX:
          description: Refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        5XX:
          description: Not served.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
components:
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
      description: A credential's token, or an OIDC JWT.
  schemas:
    Activation:
      additionalProperties: false
      type: object
      properties:
        expect:
          description: The active version, or null for none. The answer is 409 if that no longer holds.
          anyOf:
            - type: string
            - type: "null"
        force:
          description: Makes the change even if it drops an emergency in force.
          type: boolean
    Allow:
      type: object
      required:
        - id
        - outcome
        - reason
        - policyVersion
        - requestDigest
        - validForMs
        - obligations
      properties:
        id:
          description: Finds the decision in the audit trail.
          type: string
        outcome:
          const: allow
          type: string
        reason:
          type: object
          required:
            - code
            - message
          properties:
            code:
              description: More codes may be added.
              examples:
                - allowed
                - approved
              type: string
            message:
              type: string
        policyVersion:
          description: A hash of the bundle and the floor.
          type: string
        requestDigest:
          description: SHA-256 of the request body's bytes, in hex.
          type: string
        validForMs:
          description: The action must start within this time of sending the request.
          type: integer
        obligations:
          type: array
          items:
            $ref: "#/components/schemas/Obligation"
        consequence:
          type: string
          enum:
            - none
            - reversible
            - irreversible
        approval:
          type: object
          required:
            - id
            - expiresAt
          properties:
            id:
              type: string
            expiresAt:
              description: RFC 3339
              type: string
        run:
          type: object
          required:
            - id
            - status
          properties:
            id:
              type: string
            status:
              type: string
              enum:
                - running
                - completed
                - failed
                - outcome_unknown
        degraded:
          description: Checks that were unavailable and, by exception, skipped.
          type: array
          items:
            type: string
        permit:
          description: A JWT for the request's `audience`, if it named one.
          type: string
    Approval:
      type: object
      required:
        - id
        - status
        - expiresAt
        - createdAt
        - caller
        - subject
        - action
        - consequence
        - args
        - requirements
        - excluded
        - uses
        - used
        - grantForMs
        - votes
      properties:
        id:
          type: string
        status:
          type: string
          enum:
            - pending
            - approved
            - rejected
            - revoked
            - cancelled
            - expired
            - used
        expiresAt:
          description: RFC 3339
          type: string
        createdAt:
          description: RFC 3339
          type: string
        caller:
          description: The credential that asked.
          type: string
        subject:
          $ref: "#/components/schemas/Subject"
        user:
          description: The person whose token the service verified.
          type: object
          required:
            - id
          properties:
            id:
              type: string
        action:
          type: string
        description:
          type: string
        consequence:
          type: string
          enum:
            - none
            - reversible
            - irreversible
        resource:
          $ref: "#/components/schemas/Resource"
        session:
          type: string
        args:
          additionalProperties: true
          type: object
          properties: {}
        facts:
          additionalProperties: true
          type: object
          properties: {}
          description: "By lookup: what the service itself had fetched at `createdAt`. It is fetched again when a grant
            is used."
        requirements:
          description: Every one of them must be met.
          type: array
          items:
            $ref: "#/components/schemas/Requirement"
        excluded:
          description: Who may not approve, except for a requirement whose `by` names them.
          type: array
          items:
            type: string
        uses:
          description: How often a grant lets the action run.
          type: integer
        used:
          type: integer
        grantForMs:
          type: integer
        votes:
          description: Those that count, or did when the approval ended.
          type: array
          items:
            type: object
            required:
              - by
              - at
            properties:
              by:
                type: string
              at:
                description: RFC 3339
                type: string
              comment:
                maxLength: 2000
                type: string
              lapsesAt:
                description: When it stops counting, if that is before `expiresAt`.
                type: string
        lapsedVotes:
          description: Those that were cast, and no longer count.
          type: array
          items:
            type: object
            required:
              - by
              - at
              - why
            properties:
              by:
                type: string
              at:
                description: RFC 3339
                type: string
              comment:
                maxLength: 2000
                type: string
              why:
                $ref: "#/components/schemas/Lapse"
        voided:
          description: It had been approved, and is pending again.
          type: object
          required:
            - why
          properties:
            why:
              $ref: "#/components/schemas/Lapse"
        ended:
          type: object
          required:
            - by
            - at
          properties:
            by:
              type: string
            at:
              description: RFC 3339
              type: string
            comment:
              maxLength: 2000
              type: string
            message:
              maxLength: 2000
              type: string
              description: For the caller, which gets it as `reason.message` and may show it to a model.
        previous:
          description: What became of the approval that the same request had before this one.
          type: object
          required:
            - id
            - status
            - at
          properties:
            id:
              type: string
            status:
              type: string
              enum:
                - pending
                - approved
                - rejected
                - revoked
                - cancelled
                - expired
                - used
            at:
              description: When it was last used, was ended, or expired.
              type: string
            by:
              description: Who ended it.
              type: string
    ApprovalPage:
      type: object
      required:
        - approvals
        - total
      properties:
        approvals:
          type: array
          items:
            $ref: "#/components/schemas/Approval"
        total:
          description: How many match, on all pages together.
          type: integer
        partial:
          description: The search or the count was cut short, so there may be more than `total`. `next` goes on.
          const: true
          type: boolean
        next:
          description: Pass it as `after` for the next page.
          type: string
    ApprovalState:
      description: All that a caller sees of its own approval.
      type: object
      required:
        - id
        - status
        - expiresAt
      properties:
        id:
          type: string
        status:
          type: string
          enum:
            - pending
            - approved
            - rejected
            - revoked
            - cancelled
            - expired
            - used
        expiresAt:
          description: RFC 3339
          type: string
    BatchDecision:
      type: object
      required:
        - requestDigest
        - decisions
      properties:
        requestDigest:
          description: SHA-256 of the request body's bytes, in hex.
          type: string
        decisions:
          type: array
          items:
            $ref: "#/components/schemas/Decision"
    BatchRequest:
      additionalProperties: false
      type: object
      required:
        - requests
      properties:
        requests:
          maxItems: 1000
          type: array
          items:
            $ref: "#/components/schemas/DecisionRequest"
    CheckValue:
      anyOf:
        - type: object
          required:
            - id
            - status
            - found
            - score
            - kinds
          properties:
            id:
              type: string
            status:
              const: done
              type: string
            found:
              type: boolean
            score:
              type: number
            kinds:
              type: array
              items:
                type: string
        - type: object
          required:
            - id
            - status
            - cause
          properties:
            id:
              type: string
            status:
              const: unavailable
              type: string
            cause:
              type: string
    Decision:
      anyOf:
        - $ref: "#/components/schemas/Allow"
        - $ref: "#/components/schemas/Deny"
        - $ref: "#/components/schemas/PendingApproval"
        - $ref: "#/components/schemas/Indeterminate"
    DecisionRequest:
      additionalProperties: false
      type: object
      required:
        - subject
        - action
      properties:
        subject:
          $ref: "#/components/schemas/Subject"
        action:
          minLength: 1
          maxLength: 512
          type: string
        resource:
          $ref: "#/components/schemas/Resource"
        args:
          additionalProperties: true
          type: object
          properties: {}
        context:
          additionalProperties: true
          type: object
          properties: {}
        userToken:
          $ref: "#/components/schemas/UserToken"
        session:
          minLength: 1
          maxLength: 512
          type: string
        runKey:
          minLength: 1
          maxLength: 512
          type: string
        accepts:
          maxItems: 32
          description: Obligations the caller honours.
          type: array
          items:
            minLength: 1
            maxLength: 512
            type: string
        requestId:
          minLength: 1
          maxLength: 512
          type: string
        audience:
          minLength: 1
          maxLength: 512
          type: string
    Deny:
      type: object
      required:
        - id
        - outcome
        - reason
        - policyVersion
        - requestDigest
      properties:
        id:
          description: Finds the decision in the audit trail.
          type: string
        outcome:
          const: deny
          type: string
        reason:
          type: object
          required:
            - code
            - message
          properties:
            code:
              description: More codes may be added.
              examples:
                - no_matching_rule
                - denied_by_rule
                - unknown_action
                - invalid_arguments
                - approval_rejected
                - limit_exceeded
                - duplicate
              type: string
            message:
              type: string
        policyVersion:
          description: A hash of the bundle and the floor.
          type: string
        requestDigest:
          description: SHA-256 of the request body's bytes, in hex.
          type: string
        retryAfterMs:
          description: Present only where waiting could help.
          type: integer
        run:
          type: object
          required:
            - id
            - status
          properties:
            id:
              type: string
            status:
              type: string
              enum:
                - running
                - completed
                - failed
                - outcome_unknown
    EmergencyEnd:
      additionalProperties: false
      type: object
      properties:
        comment:
          maxLength: 2000
          type: string
        expect:
          description: The emergency's `active.startedAt`, or null for none. The answer is 409 if that no longer holds.
          anyOf:
            - type: string
            - type: "null"
    EmergencyList:
      type: object
      required:
        - emergencies
      properties:
        emergencies:
          type: array
          items:
            $ref: "#/components/schemas/EmergencyState"
    EmergencyStart:
      additionalProperties: false
      type: object
      required:
        - reason
      properties:
        reason:
          minLength: 1
          maxLength: 2000
          type: string
        durationMs:
          minimum: 1
          description: Defaults to the declared maximum.
          type: integer
    EmergencyState:
      type: object
      required:
        - name
        - roles
        - actions
        - maxDurationMs
      properties:
        name:
          type: string
        description:
          type: string
        roles:
          type: array
          items:
            type: string
        actions:
          type: array
          items:
            type: string
        maxDurationMs:
          type: integer
        active:
          description: "`startedAt` is that of the latest start. The rest is of the one that lasts longest."
          type: object
          required:
            - by
            - reason
            - startedAt
            - endsAt
          properties:
            by:
              type: string
            reason:
              type: string
            startedAt:
              description: RFC 3339
              type: string
            endsAt:
              description: RFC 3339
              type: string
            starts:
              description: Each start in force, the earliest first.
              type: array
              items:
                type: object
                required:
                  - by
                  - reason
                  - startedAt
                  - endsAt
                properties:
                  by:
                    type: string
                  reason:
                    type: string
                  startedAt:
                    description: RFC 3339
                    type: string
                  endsAt:
                    description: RFC 3339
                    type: string
            unconfirmed:
              description: Replicas that may enforce another version, in which the emergency may stop nothing.
              type: array
              items:
                type: string
    ExplainRequest:
      additionalProperties: false
      type: object
      required:
        - subject
        - action
      properties:
        subject:
          $ref: "#/components/schemas/Subject"
        action:
          minLength: 1
          maxLength: 512
          type: string
        resource:
          $ref: "#/components/schemas/Resource"
        args:
          additionalProperties: true
          type: object
          properties: {}
        context:
          additionalProperties: true
          type: object
          properties: {}
        userToken:
          $ref: "#/components/schemas/UserToken"
        session:
          minLength: 1
          maxLength: 512
          type: string
        runKey:
          minLength: 1
          maxLength: 512
          type: string
        accepts:
          maxItems: 32
          description: Obligations the caller honours.
          type: array
          items:
            minLength: 1
            maxLength: 512
            type: string
        requestId:
          minLength: 1
          maxLength: 512
          type: string
        audience:
          minLength: 1
          maxLength: 512
          type: string
        result: {}
        caller:
          additionalProperties: false
          description: What conditions see as `caller`. Left out, it is whoever asks, or `local` on a server without
            credentials.
          type: object
          required:
            - id
          properties:
            id:
              minLength: 1
              maxLength: 512
              type: string
            roles:
              maxItems: 256
              type: array
              items:
                minLength: 1
                maxLength: 512
                type: string
        user:
          additionalProperties: false
          description: What conditions see as `user`, if there is no `userToken`.
          type: object
          required:
            - id
          properties:
            id:
              minLength: 1
              maxLength: 512
              type: string
            claims:
              additionalProperties: true
              type: object
              properties: {}
    Explanation:
      type: object
      required:
        - outcome
        - reason
        - phase
        - decidedBy
        - rules
        - checks
        - degraded
        - emergencies
        - approvals
        - charges
        - redactedBy
        - obligations
      properties:
        outcome:
          type: string
          enum:
            - allow
            - deny
            - pending_approval
            - indeterminate
        reason:
          type: object
          required:
            - code
            - message
          properties:
            code:
              type: string
            message:
              type: string
        policyVersion:
          type: string
        phase:
          type: string
          enum:
            - request
            - result
        caller:
          description: The credential that it was judged as. Grants and rejections hold for one credential only.
          type: object
          required:
            - id
            - roles
          properties:
            id:
              type: string
            roles:
              type: array
              items:
                type: string
        approval:
          description: The open proposal, grant or rejection that it met.
          type: object
          required:
            - id
          properties:
            id:
              type: string
        run:
          description: The run that makes it a duplicate.
          type: object
          required:
            - id
            - status
          properties:
            id:
              type: string
            status:
              type: string
              enum:
                - running
                - completed
                - failed
                - outcome_unknown
        retryAfterMs:
          description: When asking again could help.
          type: integer
        decidedBy:
          description: The rules that led to the outcome.
          type: array
          items:
            type: string
        cause:
          description: The constraint that an argument broke, or why there is no decision.
          type: string
        rules:
          description: Every rule and limit that covers the action, on the request as it was sent.
          type: array
          items:
            $ref: "#/components/schemas/RuleValue"
        rulesAfterRedaction:
          description: The same on the redacted form, which must pass as well.
          type: array
          items:
            $ref: "#/components/schemas/RuleValue"
        undeclared:
          description: The action was put to the rules only because of `undeclaredActions`.
          type: boolean
        noted:
          description: The rules that would change this, but for their `enforceFrom`.
          type: array
          items:
            $ref: "#/components/schemas/NotedRule"
        checks:
          type: array
          items:
            $ref: "#/components/schemas/CheckValue"
        facts:
          description: The lookups that the rules read.
          type: array
          items:
            $ref: "#/components/schemas/LookupValue"
        user:
          type: object
          required:
            - id
            - claims
          properties:
            id:
              type: string
            claims:
              additionalProperties: true
              type: object
              properties: {}
        degraded:
          description: Checks that were unavailable and, by exception, skipped.
          type: array
          items:
            type: string
        session:
          type: object
          required:
            - labels
            - counts
            - scores
          properties:
            labels:
              type: array
              items:
                type: string
            counts:
              type: array
              items:
                type: object
                required:
                  - action
                  - count
                properties:
                  action:
                    type: string
                  count:
                    type: integer
            scores:
              type: array
              items:
                type: object
                required:
                  - check
                  - score
                properties:
                  check:
                    type: string
                  score:
                    anyOf:
                      - type: number
                      - type: "null"
        emergencies:
          description: Those in force, of the ones that the rules read.
          type: array
          items:
            type: string
        approvals:
          description: What reviewers must grant.
          type: array
          items:
            type: object
            required:
              - rule
              - roles
              - quorum
              - unsure
            properties:
              rule:
                type: string
              roles:
                description: A vote needs one of these. Empty means any reviewer.
                type: array
                items:
                  type: string
              by:
                description: Only these people are asked.
                type: array
                items:
                  type: string
              quorum:
                type: integer
              unsure:
                description: The condition was unknown, and the rule asks when unsure.
                type: boolean
        charges:
          description: What an allow would be charged.
          type: array
          items:
            type: object
            required:
              - limit
              - amount
              - max
              - windowMs
            properties:
              limit:
                type: string
              amount:
                type: number
              max:
                type: number
              windowMs:
                type: integer
        runFields:
          additionalProperties: true
          type: object
          properties: {}
          description: What a run would keep of the arguments.
        redactedBy:
          description: The checks whose findings are removed.
          type: array
          items:
            type: string
        obligations:
          description: What an allow would carry.
          type: array
          items:
            $ref: "#/components/schemas/Obligation"
        permit:
          description: What an allow's permit would say. An explanation signs none.
          type: object
          required:
            - audience
            - argsDigest
          properties:
            audience:
              type: string
            argsDigest:
              type: string
    Identity:
      type: object
      required:
        - id
        - roles
      properties:
        id:
          type: string
        team:
          type: string
        roles:
          description: Those that it holds in the team.
          type: array
          items:
            type: string
        everyRole:
          description: True for the admin token, which also holds any role that a policy names.
          type: boolean
    Indeterminate:
      type: object
      required:
        - id
        - outcome
        - reason
      properties:
        id:
          description: Finds the decision in the audit trail.
          type: string
        outcome:
          const: indeterminate
          type: string
        reason:
          type: object
          required:
            - code
            - message
          properties:
            code:
              description: More codes may be added.
              examples:
                - evaluation_error
                - check_unavailable
                - fact_unavailable
                - invalid_user_token
                - store_unavailable
                - audit_unavailable
                - policy_unavailable
                - redaction_failed
                - permit_unavailable
                - obligation_unsupported
                - deadline_exceeded
                - overloaded
                - invalid_request
                - unauthenticated
                - forbidden
                - internal_error
                - unreachable
                - timeout
                - malformed_response
                - aborted
              type: string
            message:
              type: string
        policyVersion:
          description: A hash of the bundle and the floor.
          type: string
        requestDigest:
          description: SHA-256 of the request body's bytes, in hex.
          type: string
        retryAfterMs:
          description: Present only where waiting could help.
          type: integer
    KeySet:
      description: An RFC 7517 key set. The first key is the one that signs.
      type: object
      required:
        - keys
      properties:
        keys:
          type: array
          items:
            type: object
            required:
              - kty
              - crv
              - x
              - kid
              - alg
              - use
            properties:
              kty:
                type: string
              crv:
                type: string
              x:
                type: string
              kid:
                description: The key's RFC 7638 thumbprint.
                type: string
              alg:
                type: string
              use:
                type: string
    Lapse:
      type: string
      enum:
        - store_restarted
        - token_expired
        - role_lost
      description: Why a vote no longer counts.
    Liveness:
      type: object
      required:
        - status
      properties:
        status:
          const: ok
          type: string
    LookupValue:
      anyOf:
        - type: object
          required:
            - name
            - status
            - value
          properties:
            name:
              type: string
            status:
              type: string
              enum:
                - fetched
                - cached
            value:
              additionalProperties: true
              type: object
              properties: {}
        - type: object
          required:
            - name
            - status
            - cause
          properties:
            name:
              type: string
            status:
              const: unavailable
              type: string
            cause:
              type: string
    NotedRule:
      description: What a rule would make of the request. With `allow`, it would redact.
      type: object
      required:
        - rule
        - outcome
      properties:
        rule:
          type: string
        outcome:
          type: string
          enum:
            - allow
            - deny
            - pending_approval
            - indeterminate
    Obligation:
      anyOf:
        - type: object
          required:
            - type
            - args
          properties:
            type:
              const: replace_args
              type: string
            args:
              additionalProperties: true
              type: object
              properties: {}
        - type: object
          required:
            - type
          properties:
            type:
              const: check_result
              type: string
        - type: object
          required:
            - type
            - result
          properties:
            type:
              const: replace_result
              type: string
            result: {}
    PendingApproval:
      type: object
      required:
        - id
        - outcome
        - reason
        - policyVersion
        - requestDigest
        - approval
      properties:
        id:
          description: Finds the decision in the audit trail.
          type: string
        outcome:
          const: pending_approval
          type: string
        reason:
          type: object
          required:
            - code
            - message
          properties:
            code:
              description: More codes may be added.
              examples:
                - approval_required
              type: string
            message:
              type: string
        policyVersion:
          description: A hash of the bundle and the floor.
          type: string
        requestDigest:
          description: SHA-256 of the request body's bytes, in hex.
          type: string
        approval:
          type: object
          required:
            - id
            - expiresAt
          properties:
            id:
              type: string
            expiresAt:
              description: RFC 3339
              type: string
        degraded:
          description: Checks that were unavailable and, by exception, skipped.
          type: array
          items:
            type: string
    PolicyFile:
      additionalProperties: false
      type: object
      required:
        - path
        - text
      properties:
        path:
          minLength: 1
          maxLength: 1024
          type: string
        text:
          type: string
    Problem:
      description: An RFC 9457 problem.
      type: object
      required:
        - type
        - title
        - status
        - detail
      properties:
        type:
          type: string
        title:
          type: string
        status:
          type: integer
        detail:
          type: string
    Publication:
      additionalProperties: false
      type: object
      required:
        - files
      properties:
        files:
          minItems: 1
          maxItems: 10000
          type: array
          items:
            $ref: "#/components/schemas/PolicyFile"
        comment:
          maxLength: 2000
          type: string
    Readiness:
      type: object
      required:
        - ready
        - trail
        - store
        - policy
      properties:
        ready:
          description: False while the service drains, or cannot write its trail.
          type: boolean
        trail:
          type: boolean
        store:
          description: Without the store, decisions that need no state go on.
          type: boolean
        policy:
          description: False until a published version is activated.
          type: boolean
    Rejection:
      additionalProperties: false
      type: object
      properties:
        comment:
          maxLength: 2000
          type: string
        message:
          maxLength: 2000
          type: string
          description: For the caller, which gets it as `reason.message` and may show it to a model.
    Release:
      type: object
      properties:
        active:
          type: string
        shadow:
          type: string
        previous:
          description: What a rollback would activate.
          type: string
        replicas:
          description: What each enforces. The one that answers is first.
          type: array
          items:
            $ref: "#/components/schemas/Replica"
    Remark:
      additionalProperties: false
      type: object
      properties:
        comment:
          maxLength: 2000
          type: string
    Replica:
      type: object
      required:
        - id
        - source
        - status
        - seenAt
      properties:
        id:
          description: Its host's name, and a suffix that is new at each start.
          type: string
        source:
          type: string
          enum:
            - files
            - store
        status:
          type: string
          enum:
            - current
            - behind
            - failed
            - silent
        version:
          description: The bundle that it enforces.
          type: string
        policyVersion:
          description: The same, with its floor.
          type: string
        problem:
          description: Why a change did not load there.
          type: string
        seenAt:
          description: RFC 3339
          type: string
    Requirement:
      type: object
      required:
        - rule
        - unsure
        - roles
        - quorum
        - votes
      properties:
        rule:
          type: string
        description:
          type: string
        when:
          description: The rule's condition.
          type: string
        unsure:
          description: The condition was unknown, and the rule asks a person when unsure.
          type: boolean
        roles:
          description: A vote needs one of these. Empty means any reviewer.
          type: array
          items:
            type: string
        by:
          description: Only these people's votes count for this rule.
          type: array
          items:
            type: string
        quorum:
          type: integer
        votes:
          description: How many votes count for this rule, or did when the approval ended. It can exceed `quorum`.
          type: integer
        voters:
          description: Whose votes those are.
          type: array
          items:
            type: string
        scope:
          description: Stands in for the args. Without it, a grant covers exactly these args.
          type: array
          items:
            type: object
            required:
              - expression
              - value
            properties:
              expression:
                type: string
              value: {}
    Resolution:
      additionalProperties: false
      type: object
      required:
        - status
      properties:
        status:
          type: string
          enum:
            - completed
            - failed
        comment:
          maxLength: 2000
          type: string
    Resource:
      additionalProperties: false
      description: What the action is aimed at.
      type: object
      properties:
        type:
          minLength: 1
          maxLength: 512
          type: string
        id:
          maxLength: 4096
          type: string
        properties:
          additionalProperties: true
          type: object
          properties: {}
    ResultRequest:
      additionalProperties: false
      type: object
      required:
        - subject
        - action
        - result
      properties:
        subject:
          $ref: "#/components/schemas/Subject"
        action:
          minLength: 1
          maxLength: 512
          type: string
        resource:
          $ref: "#/components/schemas/Resource"
        args:
          additionalProperties: true
          type: object
          properties: {}
        context:
          additionalProperties: true
          type: object
          properties: {}
        userToken:
          $ref: "#/components/schemas/UserToken"
        session:
          minLength: 1
          maxLength: 512
          type: string
        runKey:
          minLength: 1
          maxLength: 512
          type: string
        accepts:
          maxItems: 32
          description: Obligations the caller honours.
          type: array
          items:
            minLength: 1
            maxLength: 512
            type: string
        requestId:
          minLength: 1
          maxLength: 512
          type: string
        audience:
          minLength: 1
          maxLength: 512
          type: string
        result: {}
    ResumedStore:
      type: object
      required:
        - stamp
        - unknownSessions
        - kept
      properties:
        stamp:
          description: Grants, votes and sessions count only under this.
          type: string
        hold:
          type: object
          required:
            - by
            - endsAt
          properties:
            by:
              type: string
            endsAt:
              description: RFC 3339
              type: string
        unknownSessions:
          description: Those among the 1,000 latest sessions that began under an earlier stamp, by that stamp.
          type: array
          items:
            type: object
            required:
              - stamp
              - count
              - lastChangedAt
            properties:
              stamp:
                type: string
              count:
                type: integer
              lastChangedAt:
                description: RFC 3339
                type: string
        kept:
          description: Whether grants and sessions outlasted the hold.
          type: boolean
    RuleValue:
      type: object
      required:
        - id
        - source
        - effect
        - value
      properties:
        id:
          description: Ids from the floor start with `floor:`.
          type: string
        source:
          type: string
          enum:
            - floor
            - bundle
        effect:
          type: string
          enum:
            - allow
            - deny
            - require_approval
            - redact
            - limit
        description:
          type: string
        when:
          description: The condition. Left out means always.
          type: string
        enforceFrom:
          description: RFC 3339. Present while the rule is only noted.
          type: string
        value:
          type: string
          enum:
            - "true"
            - "false"
            - unknown
        unknown:
          description: The sub-expression that had no value, and why.
          type: object
          required:
            - expression
            - cause
          properties:
            expression:
              type: string
            cause:
              type: string
    Run:
      type: object
      required:
        - id
        - status
        - decision
        - caller
        - subject
        - action
        - runKey
        - startedAt
      properties:
        id:
          type: string
        status:
          type: string
          enum:
            - running
            - completed
            - failed
            - outcome_unknown
        decision:
          description: The id of the allow that opened it.
          type: string
        caller:
          type: string
        subject:
          type: string
        action:
          type: string
        resource:
          type: object
          properties:
            type:
              type: string
            id:
              type: string
        session:
          type: string
        runKey:
          type: string
        fields:
          additionalProperties: true
          type: object
          properties: {}
          description: The arguments that the action's `runFields` name, as reviewers would see them. A long one is cut.
        startedAt:
          description: RFC 3339
          type: string
        settledAt:
          description: RFC 3339
          type: string
        resolvedBy:
          type: string
        comment:
          maxLength: 2000
          type: string
        dispute:
          description: The caller's later report, which contradicts `status`. Resolving the run clears it.
          type: object
          required:
            - status
            - at
          properties:
            status:
              type: string
              enum:
                - completed
                - failed
                - outcome_unknown
                - not_started
            at:
              description: RFC 3339
              type: string
    RunPage:
      type: object
      required:
        - runs
        - total
      properties:
        runs:
          type: array
          items:
            $ref: "#/components/schemas/Run"
        total:
          description: How many match, on all pages together.
          type: integer
        partial:
          description: The search or the count was cut short, so there may be more than `total`. `next` goes on.
          const: true
          type: boolean
        next:
          description: Pass it as `after` for the next page.
          type: string
    RunReport:
      additionalProperties: false
      type: object
      required:
        - requestId
        - status
      properties:
        requestId:
          minLength: 1
          maxLength: 512
          type: string
        status:
          type: string
          enum:
            - completed
            - failed
            - outcome_unknown
            - not_started
    RunReportReply:
      type: object
      required:
        - requestId
        - status
      properties:
        requestId:
          type: string
        status:
          type: string
          enum:
            - completed
            - failed
            - outcome_unknown
            - not_started
        run:
          type: object
          required:
            - id
            - status
          properties:
            id:
              type: string
            status:
              type: string
              enum:
                - running
                - completed
                - failed
                - outcome_unknown
    SessionRecovery:
      additionalProperties: false
      type: object
      required:
        - stamp
        - reason
      properties:
        stamp:
          pattern: ^[0-9a-f]{40}$
          description: One of `unknownSessions`.
          type: string
        reason:
          minLength: 1
          maxLength: 2000
          type: string
    ShadowDifference:
      type: object
      required:
        - action
        - active
        - shadow
        - count
        - lastDecision
      properties:
        action:
          type: string
        active:
          description: What the active bundle's rules said.
          type: string
        shadow:
          type: string
        count:
          type: integer
        lastDecision:
          type: string
    SignInChecks:
      additionalProperties: false
      description: The browser keeps these until it is back, so any replica can finish.
      type: object
      required:
        - state
        - nonce
        - verifier
      properties:
        state:
          minLength: 1
          maxLength: 128
          type: string
        nonce:
          minLength: 1
          maxLength: 128
          type: string
        verifier:
          minLength: 1
          maxLength: 128
          type: string
    SignInOptions:
      type: object
      properties:
        provider:
          description: The host that people sign in at, if there is one.
          type: string
    SignInRedirect:
      type: object
      required:
        - url
        - checks
      properties:
        url:
          type: string
        checks:
          $ref: "#/components/schemas/SignInChecks"
    SignInReturn:
      additionalProperties: false
      type: object
      required:
        - url
        - checks
      properties:
        url:
          maxLength: 12000
          description: Where the provider sent the browser back to.
          type: string
        checks:
          $ref: "#/components/schemas/SignInChecks"
    SignInStart:
      additionalProperties: false
      type: object
      required:
        - redirectUri
      properties:
        redirectUri:
          maxLength: 2048
          description: The console's address, as the provider has it registered.
          type: string
        reauthenticate:
          description: The provider must ask who it is, even if it knows.
          type: boolean
    SignedIn:
      type: object
      required:
        - token
      properties:
        token:
          description: The ID token, which is the credential.
          type: string
    StoreHold:
      additionalProperties: false
      type: object
      required:
        - reason
      properties:
        reason:
          minLength: 1
          maxLength: 2000
          type: string
        durationMs:
          minimum: 1000
          maximum: 3600000
          description: Defaults to 5 minutes.
          type: integer
    StoreResumption:
      additionalProperties: false
      type: object
      properties:
        force:
          description: Ends a hold whose replica is gone, which voids the stamp.
          type: boolean
    StoreState:
      type: object
      required:
        - stamp
        - unknownSessions
      properties:
        stamp:
          description: Grants, votes and sessions count only under this.
          type: string
        hold:
          type: object
          required:
            - by
            - endsAt
          properties:
            by:
              type: string
            endsAt:
              description: RFC 3339
              type: string
        unknownSessions:
          description: Those among the 1,000 latest sessions that began under an earlier stamp, by that stamp.
          type: array
          items:
            type: object
            required:
              - stamp
              - count
              - lastChangedAt
            properties:
              stamp:
                type: string
              count:
                type: integer
              lastChangedAt:
                description: RFC 3339
                type: string
    Subject:
      additionalProperties: false
      description: Who wants to act.
      type: object
      required:
        - id
      properties:
        type:
          minLength: 1
          maxLength: 512
          type: string
        id:
          minLength: 1
          maxLength: 512
          type: string
        properties:
          additionalProperties: true
          type: object
          properties: {}
    TeamList:
      type: object
      required:
        - teams
      properties:
        teams:
          type: array
          items:
            type: string
    Unshadowing:
      additionalProperties: false
      type: object
      properties:
        expect:
          description: The shadow version, or null for none. The answer is 409 if that no longer holds.
          anyOf:
            - type: string
            - type: "null"
    UserToken:
      maxLength: 32768
      description: A JWT of the person behind the agent. It is verified, and stored nowhere.
      type: string
    Version:
      type: object
      required:
        - version
        - publishedAt
        - publishedBy
        - actions
        - rules
      properties:
        version:
          description: A hash of the bundle's parsed content.
          type: string
        publishedAt:
          description: RFC 3339
          type: string
        publishedBy:
          type: string
        comment:
          maxLength: 2000
          type: string
        actions:
          type: integer
        rules:
          type: integer
    VersionDetail:
      type: object
      required:
        - version
        - publishedAt
        - publishedBy
        - actions
        - rules
        - files
      properties:
        version:
          description: A hash of the bundle's parsed content.
          type: string
        publishedAt:
          description: RFC 3339
          type: string
        publishedBy:
          type: string
        comment:
          maxLength: 2000
          type: string
        actions:
          type: integer
        rules:
          type: integer
        files:
          type: array
          items:
            $ref: "#/components/schemas/PolicyFile"
        policyVersion:
          description: Given if that is what named it.
          type: string
        floor:
          description: The floor of that `policyVersion`.
          type: array
          items:
            $ref: "#/components/schemas/PolicyFile"
    VersionDiff:
      type: object
      required:
        - from
        - to
        - changes
      properties:
        from:
          type: string
        to:
          type: string
        changes:
          description: Each is one line, and is never cut.
          type: array
          items:
            type: string
    VersionList:
      type: object
      required:
        - source
        - versions
        - shadowDifferences
      properties:
        active:
          type: string
        shadow:
          type: string
        previous:
          description: What a rollback would activate.
          type: string
        replicas:
          description: What each enforces. The one that answers is first.
          type: array
          items:
            $ref: "#/components/schemas/Replica"
        source:
          type: string
          enum:
            - files
            - store
        policyVersion:
          description: What this replica enforces, floor included.
          type: string
        versions:
          type: array
          items:
            $ref: "#/components/schemas/Version"
        shadowDifferences:
          description: Between this shadow and this active version, on all replicas, up to a second ago.
          type: array
          items:
            $ref: "#/components/schemas/ShadowDifference"
