# For a scrape job named trackd.
groups:
  - name: trackd
    rules:
      - alert: TrackdDown
        expr: absent(up{job="trackd"} == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No trackd answers Prometheus. They are down, or refuse its token or host name.

      - alert: TrackdReplicaDown
        expr: up{job="trackd"} == 0 and on (job) max by (job) (up{job="trackd"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer, while other replicas do."

      - alert: TrackdStoreDown
        expr: trackd_store_up{job="trackd"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach its store, so edits fail."

      - alert: TrackdStoreFull
        expr: trackd_store_full{job="trackd"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has no room for edits. Delete or trim sessions, or give it more."

      # A series starts at its first error, which increase() alone would miss.
      - alert: TrackdStoreDamaged
        expr: |
          sum by (instance) (
            increase(trackd_rpc_errors_total{job="trackd", code="DATA_LOSS"}[15m]) > 0
            or (trackd_rpc_errors_total{job="trackd", code="DATA_LOSS"}
                unless trackd_rpc_errors_total{job="trackd", code="DATA_LOSS"} offset 15m))
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has met a damaged record. Its log says which."

      - alert: TrackdFailingCalls
        expr: |
          sum by (instance) (rate(trackd_rpc_errors_total{job="trackd", code=~"INTERNAL|UNAVAILABLE"}[5m]))
            / sum by (instance) (rate(trackd_rpc_requests_total{job="trackd"}[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} fails over 5% of its calls by its own fault."

      - alert: TrackdAtALimit
        expr: |
          sum by (instance, method) (
            rate(trackd_rpc_errors_total{job="trackd", code="RESOURCE_EXHAUSTED"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps refusing {{ $labels.method }} for a limit or a full store."

      - alert: TrackdSlowCommits
        expr: |
          histogram_quantile(0.9,
            sum by (instance, le) (rate(trackd_commit_duration_seconds_bucket{job="trackd"}[5m]))) > 0.3
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "On {{ $labels.instance }}, one commit in ten takes over 0.3 s."
