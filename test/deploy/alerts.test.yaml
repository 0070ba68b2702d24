# promtool test rules test/deploy/alerts.test.yaml
# Each trouble lasts from minute 10 to minute 40. Its alert is quiet before it, fires during it, and clears.
rule_files: [../../deploy/prometheus/alerts.yaml]

tests:
  - interval: 1m
    input_series:
      - series: up{job="failshut",instance="a"}
        values: 1x9 0x29 1x30
      - series: up{job="failshut",instance="b"}
        values: 0x70
    alert_rule_test:
      - { alertname: FailshutDown, eval_time: 9m }
      - alertname: FailshutDown
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No replica answers, so no protected action runs.
              runbook_url: docs/runbook.md#failshutdown
      - { alertname: FailshutDown, eval_time: 60m }

  - interval: 1m
    input_series:
      - series: up{job="failshut",instance="a"}
        values: 1x9 0x29 1x30
      - series: up{job="failshut",instance="b"}
        values: 1x70
    alert_rule_test:
      - { alertname: FailshutReplicaDown, eval_time: 9m }
      - alertname: FailshutReplicaDown
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: warning, job: failshut, instance: a }
            exp_annotations:
              summary: A replica cannot be scraped.
              runbook_url: docs/runbook.md#failshutreplicadown
      - { alertname: FailshutReplicaDown, eval_time: 60m }

  - interval: 1m
    input_series:
      - series: failshut_client_decisions_total{job="failshut",instance="a",outcome="allow",reason="allowed"}
        values: 0+60x70
      - series: failshut_client_decisions_total{job="failshut",instance="a",outcome="indeterminate",reason="timeout"}
        values: 0x9 60+60x29 1800x30
    alert_rule_test:
      - { alertname: FailshutClientsCutOff, eval_time: 9m }
      - alertname: FailshutClientsCutOff
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: critical, job: failshut }
            exp_annotations:
              summary: Over 1% of a client's requests get no usable answer.
              runbook_url: docs/runbook.md#failshutclientscutoff
      - { alertname: FailshutClientsCutOff, eval_time: 60m }

  - interval: 1m
    input_series:
      - series: failshut_outcomes_total{job="failshut",instance="a",outcome="allow",reason="allowed"}
        values: 0+60x70
      - series: failshut_outcomes_total{job="failshut",instance="a",outcome="indeterminate",reason="evaluation_error"}
        values: 0x9 60+60x29 1800x30
      - series: failshut_outcomes_total{job="failshut",instance="a",outcome="indeterminate",reason="unauthenticated"}
        values: 0+60x70
      - series: failshut_outcomes_total{job="failshut",instance="a",outcome="deny",reason="denied_by_rule"}
        values: 0+60x70
    alert_rule_test:
      - { alertname: FailshutDecisionsFailing, eval_time: 9m }
      - alertname: FailshutDecisionsFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: critical, job: failshut }
            exp_annotations:
              summary: Faults stop over 1% of decisions.
              runbook_url: docs/runbook.md#failshutdecisionsfailing
      - { alertname: FailshutDecisionsFailing, eval_time: 60m }

  - interval: 1m
    input_series:
      - series: failshut_outcomes_total{job="failshut",instance="a",outcome="allow",reason="allowed"}
        values: 0+60x70
      - series: failshut_outcomes_total{job="failshut",instance="a",outcome="indeterminate",reason="unauthenticated"}
        values: 0x9 60+60x29 1800x30
      - series: failshut_outcomes_total{job="failshut",instance="a",outcome="indeterminate",reason="store_unavailable"}
        values: 0+60x70
    alert_rule_test:
      - { alertname: FailshutCallersRefused, eval_time: 9m }
      - alertname: FailshutCallersRefused
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: warning, job: failshut }
            exp_annotations:
              summary: Over 5% of requests are malformed or lack a valid credential.
              runbook_url: docs/runbook.md#failshutcallersrefused
      - { alertname: FailshutCallersRefused, eval_time: 60m }

  - interval: 1m
    input_series:
      - series: failshut_store_up{job="failshut",instance="a"}
        values: 1x9 0x29 1x30
    alert_rule_test:
      - { alertname: FailshutStoreDown, eval_time: 9m }
      - alertname: FailshutStoreDown
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: critical, job: failshut, instance: a }
            exp_annotations:
              summary: A replica has lost Redis.
              runbook_url: docs/runbook.md#failshutstoredown
      - { alertname: FailshutStoreDown, eval_time: 60m }

  - interval: 1m
    input_series:
      - series: failshut_store_scrape_success{job="failshut",instance="a"}
        values: 1x9 0x60
      - series: failshut_store_up{job="failshut",instance="a"}
        values: 1x39 0x30
    alert_rule_test:
      - { alertname: FailshutStateUnreadable, eval_time: 9m }
      - alertname: FailshutStateUnreadable
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: warning, job: failshut, instance: a }
            exp_annotations:
              summary: Redis is up, but approvals, runs or emergencies cannot be read.
              runbook_url: docs/runbook.md#failshutstateunreadable
      - { alertname: FailshutStateUnreadable, eval_time: 60m }

  - interval: 1m
    input_series:
      - series: failshut_trail_up{job="failshut",instance="a"}
        values: 1x9 0x29 1x30
    alert_rule_test:
      - { alertname: FailshutTrailDown, eval_time: 9m }
      - alertname: FailshutTrailDown
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: critical, job: failshut, instance: a }
            exp_annotations:
              summary: A replica cannot write its audit trail, so it allows nothing.
              runbook_url: docs/runbook.md#failshuttraildown
      - { alertname: FailshutTrailDown, eval_time: 60m }

  - interval: 1m
    input_series:
      - series: failshut_outcomes_total{job="failshut",instance="a",outcome="allow",reason="allowed"}
        values: 0+60x70
      - series: failshut_outcomes_total{job="failshut",instance="a",outcome="indeterminate",reason="overloaded"}
        values: 0x9 60+60x29 1800x30
    alert_rule_test:
      - { alertname: FailshutShedding, eval_time: 9m }
      - alertname: FailshutShedding
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: warning, job: failshut }
            exp_annotations:
              summary: Calls are refused because a replica or the store is full.
              runbook_url: docs/runbook.md#failshutshedding
      - { alertname: FailshutShedding, eval_time: 60m }

  - interval: 1m
    input_series:
      - series: failshut_decision_duration_seconds_bucket{job="failshut",instance="a",le="0.5"}
        values: 0+60x9 540x29 600+60x30
      - series: failshut_decision_duration_seconds_bucket{job="failshut",instance="a",le="1"}
        values: 0+60x70
      - series: failshut_decision_duration_seconds_bucket{job="failshut",instance="a",le="+Inf"}
        values: 0+60x70
    alert_rule_test:
      - { alertname: FailshutSlow, eval_time: 9m }
      - alertname: FailshutSlow
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: warning, job: failshut }
            exp_annotations:
              summary: Over 1% of decisions take half of the default deadline.
              runbook_url: docs/runbook.md#failshutslow
      - { alertname: FailshutSlow, eval_time: 60m }

  - interval: 1m
    input_series:
      - series: failshut_certificate_expiry_timestamp_seconds{job="failshut",instance="a"}
        values: 605400x39 9000000x30
    alert_rule_test:
      - { alertname: FailshutCertificateExpiring, eval_time: 9m }
      - alertname: FailshutCertificateExpiring
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: warning, job: failshut, instance: a }
            exp_annotations:
              summary: The listener's certificate expires within a week.
              runbook_url: docs/runbook.md#failshutcertificateexpiring
      - { alertname: FailshutCertificateExpiring, eval_time: 60m }

  - interval: 1m
    input_series:
      - series: failshut_policy_up{job="failshut",instance="a"}
        values: 1x9 0x29 1x30
    alert_rule_test:
      - { alertname: FailshutNoPolicy, eval_time: 9m }
      - alertname: FailshutNoPolicy
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: critical, job: failshut, instance: a }
            exp_annotations:
              summary: A replica has no policy in force.
              runbook_url: docs/runbook.md#failshutnopolicy
      - { alertname: FailshutNoPolicy, eval_time: 60m }

  - interval: 1m
    input_series:
      - series: failshut_source_stale{job="failshut",instance="a",source="policy"}
        values: 0x9 1x29 0x30
    alert_rule_test:
      - { alertname: FailshutReloadFailing, eval_time: 9m }
      - alertname: FailshutReloadFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: warning, job: failshut, instance: a, source: policy }
            exp_annotations:
              summary: A change did not load, so the version before it is still in force.
              runbook_url: docs/runbook.md#failshutreloadfailing
      - { alertname: FailshutReloadFailing, eval_time: 60m }

  - interval: 1m
    input_series:
      - series: failshut_policy_info{job="failshut",instance="a",role="active",version="v1"}
        values: 1x70
      - series: failshut_policy_info{job="failshut",instance="a",role="shadow",version="v3"}
        values: 1x70
      - series: failshut_policy_info{job="failshut",instance="b",role="active",version="v1"}
        values: 1x9 stale _x29 1x30
      - series: failshut_policy_info{job="failshut",instance="b",role="active",version="v2"}
        values: _x10 1x29 stale
    alert_rule_test:
      - { alertname: FailshutVersionsDiffer, eval_time: 9m }
      - alertname: FailshutVersionsDiffer
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: warning, job: failshut }
            exp_annotations:
              summary: Replicas enforce different policy versions.
              runbook_url: docs/runbook.md#failshutversionsdiffer
      - { alertname: FailshutVersionsDiffer, eval_time: 60m }

  - interval: 1m
    input_series:
      - series: failshut_check_skips_total{job="failshut",instance="a",check="relevance"}
        values: 0x9 60+60x29 1800x30
    alert_rule_test:
      - { alertname: FailshutCheckSkipped, eval_time: 9m }
      - alertname: FailshutCheckSkipped
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: warning, job: failshut, check: relevance }
            exp_annotations:
              summary: Decisions are being made without a check that is unavailable.
              runbook_url: docs/runbook.md#failshutcheckskipped
      - { alertname: FailshutCheckSkipped, eval_time: 60m }

  - interval: 1m
    input_series:
      - series: failshut_exception_end_timestamp_seconds{job="failshut",instance="a",exception="enforceFrom",id="ceiling"}
        values: 605400x39 9000000x30
      - series: failshut_exception_end_timestamp_seconds{job="failshut",instance="a",exception="undeclaredActions",id=""}
        values: 0x70
    alert_rule_test:
      - { alertname: FailshutExceptionEnding, eval_time: 9m }
      - alertname: FailshutExceptionEnding
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: warning, job: failshut, exception: enforceFrom, id: ceiling }
            exp_annotations:
              summary: An exception in the policy ends within a week, and what it lets run will stop.
              runbook_url: docs/runbook.md#failshutexceptionending
      - { alertname: FailshutExceptionEnding, eval_time: 60m }

  - interval: 1m
    input_series:
      - series: failshut_emergency_active{job="failshut",instance="a",emergency="freeze"}
        values: 0x9 1x29 0x30
      - series: failshut_emergency_active{job="failshut",instance="b",emergency="freeze"}
        values: 0x9 1x29 0x30
    alert_rule_test:
      - { alertname: FailshutEmergencyInForce, eval_time: 9m }
      - alertname: FailshutEmergencyInForce
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: warning, job: failshut, emergency: freeze }
            exp_annotations:
              summary: An emergency is in force.
              runbook_url: docs/runbook.md#failshutemergencyinforce
      - { alertname: FailshutEmergencyInForce, eval_time: 60m }

  - interval: 1m
    input_series:
      - series: failshut_emergency_drops_total{job="failshut",instance="a"}
        values: 0x29 1x40
      - series: failshut_emergency_drops_total{job="failshut",instance="b"}
        values: _x30 1x40
      - series: process_start_time_seconds{job="failshut",instance="b"}
        values: _x30 1790x40
    alert_rule_test:
      - { alertname: FailshutEmergencyDropped, eval_time: 9m }
      - alertname: FailshutEmergencyDropped
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: critical, job: failshut, instance: a }
            exp_annotations:
              summary: A replica has loaded a policy that drops an emergency in force.
              runbook_url: docs/runbook.md#failshutemergencydropped
          - exp_labels: { severity: critical, job: failshut, instance: b }
            exp_annotations:
              summary: A replica has loaded a policy that drops an emergency in force.
              runbook_url: docs/runbook.md#failshutemergencydropped
      - { alertname: FailshutEmergencyDropped, eval_time: 60m }

  - interval: 1m
    input_series:
      - series: failshut_approval_longest_wait_seconds{job="failshut",instance="a"}
        values: 1260+60x39 0x30
    alert_rule_test:
      - { alertname: FailshutApprovalsWaiting, eval_time: 9m }
      - alertname: FailshutApprovalsWaiting
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: warning, job: failshut }
            exp_annotations:
              summary: A request has waited over 30 minutes for a reviewer.
              runbook_url: docs/runbook.md#failshutapprovalswaiting
      - { alertname: FailshutApprovalsWaiting, eval_time: 60m }

  - interval: 1m
    input_series:
      - series: failshut_webhook_notices_total{job="failshut",instance="a",result="failed"}
        values: 0x9 60+60x29 1800x30
      - series: failshut_webhook_notices_total{job="failshut",instance="a",result="delivered"}
        values: 0+60x70
      - series: failshut_webhook_notices_total{job="failshut",instance="a",result="given_up"}
        values: 0x39 1x70
    alert_rule_test:
      - { alertname: FailshutNoticesGivenUp, eval_time: 35m }
      - alertname: FailshutNoticesGivenUp
        eval_time: 45m
        exp_alerts:
          - exp_labels: { severity: warning, job: failshut }
            exp_annotations:
              summary: A notice was given up on, and will never arrive.
              runbook_url: docs/runbook.md#failshutnoticesgivenup
      - { alertname: FailshutNoticesGivenUp, eval_time: 105m }
      - { alertname: FailshutNoticesFailing, eval_time: 25m }
      - alertname: FailshutNoticesFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: warning, job: failshut }
            exp_annotations:
              summary: The webhook keeps failing, so reviewers are told late.
              runbook_url: docs/runbook.md#failshutnoticesfailing
      - { alertname: FailshutNoticesFailing, eval_time: 60m }

  - interval: 1m
    input_series:
      - series: failshut_runs_unsettled{job="failshut",instance="a",status="outcome_unknown"}
        values: 0x9 1x29 0x30
      - series: failshut_runs_unsettled{job="failshut",instance="a",status="running"}
        values: 3x70
    alert_rule_test:
      - { alertname: FailshutRunsUnknown, eval_time: 9m }
      - alertname: FailshutRunsUnknown
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: warning, job: failshut }
            exp_annotations:
              summary: An action may or may not have happened, and no one has said which.
              runbook_url: docs/runbook.md#failshutrunsunknown
      - { alertname: FailshutRunsUnknown, eval_time: 60m }

  - interval: 1m
    input_series:
      - series: failshut_runs_disputed{job="failshut",instance="a"}
        values: 0x9 1x29 0x30
    alert_rule_test:
      - { alertname: FailshutRunsDisputed, eval_time: 9m }
      - alertname: FailshutRunsDisputed
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, job: failshut }
            exp_annotations:
              summary: A caller has contradicted how a run was settled, so an action may have happened twice.
              runbook_url: docs/runbook.md#failshutrunsdisputed
      - { alertname: FailshutRunsDisputed, eval_time: 60m }

  - interval: 1m
    input_series:
      - series: failshut_policy_up{job="failshut",instance="a"}
        values: 1x70
      - series: failshut_policy_up{job="failshut",instance="b"}
        values: 1x70
      - series: failshut_permit_key_info{job="failshut",instance="a",role="signing",kid="old"}
        values: 1x9 stale
      - series: failshut_permit_key_info{job="failshut",instance="a",role="listed",kid="new"}
        values: 1x9 stale
      - series: failshut_permit_key_info{job="failshut",instance="a",role="signing",kid="new"}
        values: _x10 1x60
      - series: failshut_permit_key_info{job="failshut",instance="a",role="listed",kid="old"}
        values: _x10 1x60
      - series: failshut_permit_key_info{job="failshut",instance="b",role="signing",kid="old"}
        values: 1x70
      - series: failshut_permit_key_info{job="failshut",instance="b",role="listed",kid="new"}
        values: _x40 1x30
    alert_rule_test:
      - { alertname: FailshutPermitKeysDiffer, eval_time: 9m }
      - alertname: FailshutPermitKeysDiffer
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: critical, job: failshut, kid: new }
            exp_annotations:
              summary: A replica signs permits with a key that another does not list.
              runbook_url: docs/runbook.md#failshutpermitkeysdiffer
      - { alertname: FailshutPermitKeysDiffer, eval_time: 60m }

  - interval: 1m
    input_series:
      - series: failshut_lookups_total{job="failshut",instance="a",lookup="order",result="refused"}
        values: 0+60x70
      - series: failshut_lookups_total{job="failshut",instance="a",lookup="order",result="late"}
        values: 0x9 60+60x29 1800x30
    alert_rule_test:
      - { alertname: FailshutLookupFailing, eval_time: 9m }
      - alertname: FailshutLookupFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: critical, job: failshut, lookup: order }
            exp_annotations:
              summary: Over 1% of a lookup's requests fail, so the actions that need its fact do not run.
              runbook_url: docs/runbook.md#failshutlookupfailing
      - { alertname: FailshutLookupFailing, eval_time: 60m }

  - interval: 1m
    input_series:
      - series: failshut_failures_total{job="failshut",instance="a",layer="user",mode="malformed"}
        values: 0+60x70
      - series: failshut_failures_total{job="failshut",instance="a",layer="user",mode="unavailable"}
        values: 0x9 60+60x29 1800x30
    alert_rule_test:
      - { alertname: FailshutUsersUnverified, eval_time: 9m }
      - alertname: FailshutUsersUnverified
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: critical, job: failshut }
            exp_annotations:
              summary: Users' tokens cannot be verified, so no request that carries one is allowed.
              runbook_url: docs/runbook.md#failshutusersunverified
      - { alertname: FailshutUsersUnverified, eval_time: 60m }

  - interval: 1m
    input_series:
      - series: failshut_records_total{job="failshut",instance="a",result="dropped"}
        values: 0x9 60+60x29 1800x30
      - series: failshut_records_total{job="failshut",instance="a",result="written"}
        values: 0+60x70
    alert_rule_test:
      - { alertname: FailshutRecordsDropped, eval_time: 9m }
      - alertname: FailshutRecordsDropped
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: warning, job: failshut }
            exp_annotations:
              summary: Requests are not being recorded, so a replay will not see them.
              runbook_url: docs/runbook.md#failshutrecordsdropped
      - { alertname: FailshutRecordsDropped, eval_time: 60m }
