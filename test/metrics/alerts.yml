# For `promtool test rules`. Each rule has a tenant that must fire it, and others that must not.
rule_files: [../../docs/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="covey"}', values: 1x20 0x20 }
      - { series: 'covey_task_stalled_seconds{tenant="stuck",state="running"}', values: 0+60x20 }
      - { series: 'covey_task_stalled_seconds{tenant="busy",state="running"}', values: 30x20 }
      - { series: 'covey_task_stalled_seconds{tenant="asking",state="waiting",waiting_on="approval"}', values: 9000x20 }
      - { series: 'covey_task_stalled_seconds{tenant="queued",state="queued",waiting_on="lane"}', values: 4000x20 }
      - { series: 'covey_task_stalled_seconds{tenant="paused",state="queued",waiting_on="lane"}', values: 4000x20 }
      - { series: 'covey_tenant_info{tenant="queued",state="active"}', values: 1x20 }
      - { series: 'covey_tenant_info{tenant="paused",state="suspended"}', values: 1x20 }
      - { series: 'covey_tasks_undelivered{tenant="unheard"}', values: 1x20 }
      - { series: 'covey_tasks_undelivered{tenant="busy"}', values: 0x20 }
      - { series: 'covey_model_errors_total{tenant="failing",model="m"}', values: 0+1x20 }
      - { series: 'covey_model_calls_total{tenant="failing",model="m"}', values: 0x20 }
      - { series: 'covey_model_errors_total{tenant="busy",model="m"}', values: 0+1x20 }
      - { series: 'covey_model_calls_total{tenant="busy",model="m"}', values: 0+50x20 }
      - { series: 'covey_cap_used_ratio{tenant="near"}', values: 0.8x20 }
      - { series: 'covey_cap_used_ratio{tenant="spent"}', values: 1x20 }
      - { series: 'covey_cap_used_ratio{tenant="busy"}', values: 0.79x20 }
      - { series: 'covey_stored_bytes{tenant="full"}', values: 95x20 }
      - { series: 'covey_stored_quota_bytes{tenant="full"}', values: 100x20 }
      - { series: 'covey_stored_bytes{tenant="busy"}', values: 5x20 }
      - { series: 'covey_stored_quota_bytes{tenant="busy"}', values: 100x20 }
    promql_expr_test:
      - expr: count by (alertname, tenant) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="CoveyTaskStuck",tenant="stuck"}', value: 1 }
          - { labels: '{alertname="CoveyQueueStuck",tenant="queued"}', value: 1 }
          - { labels: '{alertname="CoveyResultUndelivered",tenant="unheard"}', value: 1 }
          - { labels: '{alertname="CoveyProviderErrors",tenant="failing"}', value: 1 }
          - { labels: '{alertname="CoveyCapNear",tenant="near"}', value: 1 }
          - { labels: '{alertname="CoveyCapReached",tenant="spent"}', value: 1 }
          - { labels: '{alertname="CoveyStorageNearQuota",tenant="full"}', value: 1 }
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - { labels: '{alertname="CoveyDown"}', value: 1 }
