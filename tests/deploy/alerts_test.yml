# For `promtool test rules`.
rule_files: [../../deploy/prometheus/alerts.yml]

tests:
  - name: one replica goes, and then the other
    interval: 1m
    input_series:
      - {series: 'up{job="trackd", instance="a"}', values: 1x4 0x20}
      - {series: 'up{job="trackd", instance="b"}', values: 1x14 0x10}
    alert_rule_test:
      - {eval_time: 9m, alertname: TrackdReplicaDown}
      - eval_time: 10m
        alertname: TrackdReplicaDown
        exp_alerts:
          - exp_labels: {severity: warning, job: trackd, instance: a}
            exp_annotations: {summary: "a does not answer, while other replicas do."}
      - {eval_time: 15m, alertname: TrackdDown}
      - eval_time: 16m
        alertname: TrackdDown
        exp_alerts: &down
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No trackd answers Prometheus. They are down, or refuse its token or host name.
      - {eval_time: 22m, alertname: TrackdReplicaDown}

  - name: there is no target at all
    interval: 1m
    input_series:
      - {series: 'up{job="other"}', values: 1x5}
    alert_rule_test:
      - {eval_time: 2m, alertname: TrackdDown, exp_alerts: *down}

  - name: the store blinks, and later stays away
    interval: 1m
    input_series:
      - {series: 'trackd_store_up{job="trackd", instance="a"}', values: 1 0 1 1 0 0 0}
    alert_rule_test:
      - {eval_time: 1m, alertname: TrackdStoreDown}
      - eval_time: 5m
        alertname: TrackdStoreDown
        exp_alerts:
          - exp_labels: {severity: critical, job: trackd, instance: a}
            exp_annotations: {summary: "a cannot reach its store, so edits fail."}

  - name: one write is too large, and later the store stays full
    interval: 1m
    input_series:
      - {series: 'trackd_store_full{job="trackd", instance="a"}', values: 0 1 0 0 1 1 1}
    alert_rule_test:
      - {eval_time: 1m, alertname: TrackdStoreFull}
      - eval_time: 5m
        alertname: TrackdStoreFull
        exp_alerts:
          - exp_labels: {severity: critical, job: trackd, instance: a}
            exp_annotations:
              summary: a has no room for edits. Delete or trim sessions, or give it more.

  - name: the very first damaged record, and one much later
    interval: 1m
    input_series:
      - series: trackd_rpc_errors_total{job="trackd", instance="a", method="GetTrack", code="DATA_LOSS"}
        values: _x5 1x34 2x5
      - series: trackd_rpc_errors_total{job="trackd", instance="a", method="GetTrack", code="NOT_FOUND"}
        values: 0+1x45
    alert_rule_test:
      - {eval_time: 4m, alertname: TrackdStoreDamaged}
      - eval_time: 6m
        alertname: TrackdStoreDamaged
        exp_alerts: &damaged
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: a has met a damaged record. Its log says which.}
      - {eval_time: 30m, alertname: TrackdStoreDamaged}
      - {eval_time: 42m, alertname: TrackdStoreDamaged, exp_alerts: *damaged}

  - name: a fails 10% of its calls; b fails 1%, and its callers' mistakes do not count
    interval: 1m
    input_series:
      - {series: 'trackd_rpc_requests_total{job="trackd", instance="a"}', values: 0+100x20}
      - {series: 'trackd_rpc_errors_total{job="trackd", instance="a", code="INTERNAL"}', values: 0+10x20}
      - {series: 'trackd_rpc_requests_total{job="trackd", instance="b"}', values: 0+100x20}
      - {series: 'trackd_rpc_errors_total{job="trackd", instance="b", code="UNAVAILABLE"}', values: 0+1x20}
      - {series: 'trackd_rpc_errors_total{job="trackd", instance="b", code="NOT_FOUND"}', values: 0+50x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: TrackdFailingCalls}
      - eval_time: 15m
        alertname: TrackdFailingCalls
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: a fails over 5% of its calls by its own fault.}
      - {eval_time: 15m, alertname: TrackdAtALimit}

  - name: a keeps meeting a limit; b meets one once
    interval: 1m
    input_series:
      - series: trackd_rpc_errors_total{job="trackd", instance="a", method="Watch", code="RESOURCE_EXHAUSTED"}
        values: 0+2x20
      - series: trackd_rpc_errors_total{job="trackd", instance="b", method="Watch", code="RESOURCE_EXHAUSTED"}
        values: 0 500x19
    alert_rule_test:
      - eval_time: 12m
        alertname: TrackdAtALimit
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, method: Watch}
            exp_annotations: {summary: a keeps refusing Watch for a limit or a full store.}

  - name: 20% of a's commits are slow, and 5% of b's
    interval: 1m
    input_series:
      - {series: 'trackd_commit_duration_seconds_bucket{job="trackd", instance="a", le="0.3"}', values: 0+80x20}
      - {series: 'trackd_commit_duration_seconds_bucket{job="trackd", instance="a", le="1"}', values: 0+100x20}
      - {series: 'trackd_commit_duration_seconds_bucket{job="trackd", instance="a", le="+Inf"}', values: 0+100x20}
      - {series: 'trackd_commit_duration_seconds_bucket{job="trackd", instance="b", le="0.3"}', values: 0+95x20}
      - {series: 'trackd_commit_duration_seconds_bucket{job="trackd", instance="b", le="1"}', values: 0+100x20}
      - {series: 'trackd_commit_duration_seconds_bucket{job="trackd", instance="b", le="+Inf"}', values: 0+100x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: TrackdSlowCommits}
      - eval_time: 15m
        alertname: TrackdSlowCommits
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "On a, one commit in ten takes over 0.3 s."}
