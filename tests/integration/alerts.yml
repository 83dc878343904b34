# SPDX-License-Identifier: Apache-2.0
# For promtool test rules. The instance "bad" has each fault, and "good" comes close to each.
rule_files: [../../monitoring/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'weir_health{instance="bad",state="stuck"}', values: 0x19 1x10}
      - {series: 'weir_health{instance="good",state="held back"}', values: 1x30}
      - {series: 'weir_health{instance="bad",state="waiting for brokers"}', values: 0x19 1x10}
      - {series: 'weir_health{instance="good",state="waiting for brokers"}', values: 0x26 1x3}
      - {series: 'weir_partition_lag{instance="bad"}', values: 20000+100x30}
      - {series: 'weir_partition_lag{instance="good"}', values: 90000-100x30}
      - {series: 'weir_skipped_records_total{instance="bad"}', values: 0x30}
      - {series: 'weir_malformed_records_total{instance="bad"}', values: 0x25 1x4}
      - {series: 'weir_skipped_records_total{instance="good"}', values: 7x30}
      - {series: 'weir_malformed_records_total{instance="good"}', values: 0x30}
      - {series: 'weir_dead_letters_total{instance="bad"}', values: 0+1x30}
      - {series: 'weir_dead_letters_total{instance="good"}', values: 3x30}
      - {series: 'weir_failed_commits_total{instance="bad"}', values: 0+1x30}
      - {series: 'weir_commits_total{instance="bad"}', values: 5x30}
      - {series: 'weir_failed_commits_total{instance="good"}', values: 0+1x30}
      - {series: 'weir_commits_total{instance="good"}', values: 0+12x30}
      - {series: 'weir_resets_total{instance="bad"}', values: 0+1x30}
      - {series: 'weir_resets_total{instance="good"}', values: 0x25 2x4}
      - {series: 'weir_produce_failures_total{instance="bad"}', values: 0+1x30}
      - {series: 'weir_produce_failures_total{instance="good"}', values: 0x30}
      - {series: 'weir_retries_total{instance="bad"}', values: 0+10x30}
      - {series: 'weir_acknowledged_records_total{instance="bad"}', values: 0+100x30}
      - {series: 'weir_retries_total{instance="good"}', values: 0+4x30}
      - {series: 'weir_acknowledged_records_total{instance="good"}', values: 0+100x30}
      - {series: 'weir_node_set_aside{instance="bad"}', values: 0x25 1x4}
      - {series: 'weir_node_set_aside{instance="good"}', values: 0x28 1x1}
      - {series: 'weir_late_records_total{instance="bad"}', values: 0x25 1x4}
      - {series: 'weir_late_records_total{instance="good"}', values: 4x30}
      - {series: 'weir_task_timers{instance="bad",name="a",topic="open",partition="0"}', values: 2x30}
      - {series: 'weir_task_watermark_seconds{instance="bad",name="a",topic="open",partition="0"}', values: 0+60x5 300x25}
      - {series: 'weir_task_timers{instance="bad",name="b",topic="unset",partition="0"}', values: 0x30}
      - {series: 'weir_pending_records{instance="bad",name="b"}', values: 9x30}
      - {series: 'weir_task_timers{instance="good",name="a",topic="moving",partition="0"}', values: 2x30}
      - {series: 'weir_task_watermark_seconds{instance="good",name="a",topic="moving",partition="0"}', values: 0+60x30}
      - {series: 'weir_task_timers{instance="good",name="b",topic="resting",partition="0"}', values: 0x30}
      - {series: 'weir_task_watermark_seconds{instance="good",name="b",topic="resting",partition="0"}', values: 60x30}
      - {series: 'weir_pending_records{instance="good",name="b"}', values: 0x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="WeirWatermarkStill",alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{}', value: 2}]
      - expr: count by (instance) (count by (instance, alertname) (ALERTS{alertstate="firing"}))
        eval_time: 30m
        exp_samples: [{labels: '{instance="bad"}', value: 12}]
