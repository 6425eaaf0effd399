# Alert rules for Prometheus. monitoring.md says how to use them.
groups:
  - name: covey
    rules:
      - alert: CoveyDown
        expr: up{job="covey"} == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Covey's metrics cannot be read.

      # A task that waits for its children, a person, a free slot or the end of a suspension is not stuck.
      - alert: CoveyTaskStuck
        expr: max by (tenant) (covey_task_stalled_seconds{waiting_on!~"children|approval|lane|suspension"}) > 600
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "A task of {{ $labels.tenant }} makes no progress. Run: covey tenants stuck"

      - alert: CoveyQueueStuck
        expr: |
          max by (tenant) (covey_task_stalled_seconds{waiting_on="lane"}) > 3600
          and on (tenant) covey_tenant_info{state="active"}
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "A task of {{ $labels.tenant }} has waited an hour for a slot."

      - alert: CoveyResultUndelivered
        expr: max by (tenant) (covey_tasks_undelivered) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.tenant }} has an undelivered result. Run: covey tenants stuck"

      - alert: CoveyProviderErrors
        expr: |
          sum by (tenant, model) (increase(covey_model_errors_total[10m])) >= 3
          and
          sum by (tenant, model) (increase(covey_model_errors_total[10m]))
            > sum by (tenant, model) (increase(covey_model_calls_total[10m])) / 4
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Over a fifth of the attempts on {{ $labels.model }} fail for {{ $labels.tenant }}."

      - alert: CoveyCapNear
        expr: max by (tenant, set_by, period) (covey_cap_used_ratio) >= 0.8 < 1
        labels: { severity: info }
        annotations:
          summary: "{{ $labels.tenant }} has used 80% of the {{ $labels.set_by }}'s {{ $labels.period }} cap."

      - alert: CoveyCapReached
        expr: max by (tenant, set_by, period) (covey_cap_used_ratio) >= 1
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.tenant }} has reached the {{ $labels.set_by }}'s {{ $labels.period }} cap."

      - alert: CoveyStorageNearQuota
        expr: max by (tenant) (covey_stored_bytes / covey_stored_quota_bytes) > 0.9
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.tenant }} has used 90% of its storage."
