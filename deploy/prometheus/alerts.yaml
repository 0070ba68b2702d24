# A denial is the policy at work, so no alert counts denials.
# Put the address where you keep the manual before each runbook_url.
groups:
  - name: failshut-health
    rules:
      - alert: FailshutDown
        expr: absent(up{job="failshut"} == 1)
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No replica answers, so no protected action runs.
          runbook_url: docs/runbook.md#failshutdown

      - alert: FailshutReplicaDown
        expr: up{job="failshut"} == 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: A replica cannot be scraped.
          runbook_url: docs/runbook.md#failshutreplicadown

      - alert: FailshutClientsCutOff
        expr: |
          sum by (job) (rate(failshut_client_decisions_total{reason=~"unreachable|timeout|malformed_response"}[5m]))
            / sum by (job) (rate(failshut_client_decisions_total[5m])) > 0.01
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Over 1% of a client's requests get no usable answer.
          runbook_url: docs/runbook.md#failshutclientscutoff

      - alert: FailshutDecisionsFailing
        expr: |
          sum by (job) (rate(failshut_outcomes_total{outcome="indeterminate", reason!~"fact_unavailable|invalid_user_token|invalid_request|unauthenticated|forbidden|obligation_unsupported"}[5m]))
            / sum by (job) (rate(failshut_outcomes_total[5m])) > 0.01
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Faults stop over 1% of decisions.
          runbook_url: docs/runbook.md#failshutdecisionsfailing

      - alert: FailshutCallersRefused
        expr: |
          sum by (job) (rate(failshut_outcomes_total{reason=~"invalid_user_token|invalid_request|unauthenticated|forbidden|obligation_unsupported"}[5m]))
            / sum by (job) (rate(failshut_outcomes_total[5m])) > 0.05
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Over 5% of requests are malformed or lack a valid credential.
          runbook_url: docs/runbook.md#failshutcallersrefused

      - alert: FailshutStoreDown
        expr: failshut_store_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: A replica has lost Redis.
          runbook_url: docs/runbook.md#failshutstoredown

      - alert: FailshutStateUnreadable
        expr: failshut_store_scrape_success == 0 and failshut_store_up == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Redis is up, but approvals, runs or emergencies cannot be read.
          runbook_url: docs/runbook.md#failshutstateunreadable

      - alert: FailshutTrailDown
        expr: failshut_trail_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: A replica cannot write its audit trail, so it allows nothing.
          runbook_url: docs/runbook.md#failshuttraildown

      - alert: FailshutShedding
        expr: sum by (job) (rate(failshut_outcomes_total{reason="overloaded"}[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Calls are refused because a replica or the store is full.
          runbook_url: docs/runbook.md#failshutshedding

      - alert: FailshutSlow
        expr: histogram_quantile(0.99, sum by (job, le) (rate(failshut_decision_duration_seconds_bucket[5m]))) > 0.5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Over 1% of decisions take half of the default deadline.
          runbook_url: docs/runbook.md#failshutslow

      - alert: FailshutCertificateExpiring
        expr: failshut_certificate_expiry_timestamp_seconds - time() < 7 * 86400
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The listener's certificate expires within a week.
          runbook_url: docs/runbook.md#failshutcertificateexpiring

      - alert: FailshutPermitKeysDiffer
        expr: |
          count by (job, kid) (failshut_permit_key_info and on (job, kid) failshut_permit_key_info{role="signing"})
            < on (job) group_left count by (job) (failshut_policy_up)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: A replica signs permits with a key that another does not list.
          runbook_url: docs/runbook.md#failshutpermitkeysdiffer

  - name: failshut-policy
    rules:
      - alert: FailshutNoPolicy
        expr: failshut_policy_up == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: A replica has no policy in force.
          runbook_url: docs/runbook.md#failshutnopolicy

      - alert: FailshutReloadFailing
        expr: failshut_source_stale == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A change did not load, so the version before it is still in force.
          runbook_url: docs/runbook.md#failshutreloadfailing

      - alert: FailshutVersionsDiffer
        expr: count by (job, team) (count by (job, team, version) (failshut_policy_info{role="active"})) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Replicas enforce different policy versions.
          runbook_url: docs/runbook.md#failshutversionsdiffer

      # An id that does not exist, a caller's short deadline and a busy replica are not that service's fault.
      - alert: FailshutLookupFailing
        expr: |
          sum by (job, team, lookup) (rate(failshut_lookups_total{result=~"late|unavailable|malformed|throws"}[5m]))
            / sum by (job, team, lookup) (rate(failshut_lookups_total[5m])) > 0.01
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Over 1% of a lookup's requests fail, so the actions that need its fact do not run.
          runbook_url: docs/runbook.md#failshutlookupfailing

      - alert: FailshutUsersUnverified
        expr: sum by (job) (rate(failshut_failures_total{layer="user", mode=~"late|unavailable"}[5m])) > 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: Users' tokens cannot be verified, so no request that carries one is allowed.
          runbook_url: docs/runbook.md#failshutusersunverified

      - alert: FailshutCheckSkipped
        expr: sum by (job, team, check) (rate(failshut_check_skips_total[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Decisions are being made without a check that is unavailable.
          runbook_url: docs/runbook.md#failshutcheckskipped

      - alert: FailshutExceptionEnding
        expr: max by (job, team, exception, id) (failshut_exception_end_timestamp_seconds) - time() > 0 < 7 * 86400
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: An exception in the policy ends within a week, and what it lets run will stop.
          runbook_url: docs/runbook.md#failshutexceptionending

      - alert: FailshutRecordsDropped
        expr: sum by (job) (rate(failshut_records_total{result="dropped"}[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Requests are not being recorded, so a replay will not see them.
          runbook_url: docs/runbook.md#failshutrecordsdropped

      - alert: FailshutEmergencyInForce
        expr: max by (job, team, emergency) (failshut_emergency_active) == 1
        labels: { severity: warning }
        annotations:
          summary: An emergency is in force.
          runbook_url: docs/runbook.md#failshutemergencyinforce

      # A replica can count a drop as it starts, before its first scrape, and `increase` would miss that.
      - alert: FailshutEmergencyDropped
        expr: |
          increase(failshut_emergency_drops_total[15m]) > 0
            or (failshut_emergency_drops_total > 0 and time() - process_start_time_seconds < 15 * 60)
        labels: { severity: critical }
        annotations:
          summary: A replica has loaded a policy that drops an emergency in force.
          runbook_url: docs/runbook.md#failshutemergencydropped

      - alert: FailshutApprovalsWaiting
        expr: max by (job, team) (failshut_approval_longest_wait_seconds) > 30 * 60
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: A request has waited over 30 minutes for a reviewer.
          runbook_url: docs/runbook.md#failshutapprovalswaiting

      - alert: FailshutNoticesFailing
        expr: sum by (job) (increase(failshut_webhook_notices_total{result="failed"}[15m])) > 0
        for: 20m
        labels: { severity: warning }
        annotations:
          summary: The webhook keeps failing, so reviewers are told late.
          runbook_url: docs/runbook.md#failshutnoticesfailing

      - alert: FailshutNoticesGivenUp
        expr: sum by (job) (increase(failshut_webhook_notices_total{result="given_up"}[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: A notice was given up on, and will never arrive.
          runbook_url: docs/runbook.md#failshutnoticesgivenup

      - alert: FailshutRunsUnknown
        expr: max by (job, team) (failshut_runs_unsettled{status="outcome_unknown"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: An action may or may not have happened, and no one has said which.
          runbook_url: docs/runbook.md#failshutrunsunknown

      - alert: FailshutRunsDisputed
        expr: max by (job, team) (failshut_runs_disputed) > 0
        labels: { severity: warning }
        annotations:
          summary: A caller has contradicted how a run was settled, so an action may have happened twice.
          runbook_url: docs/runbook.md#failshutrunsdisputed
