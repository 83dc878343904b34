# SPDX-License-Identifier: Apache-2.0
# Alert rules for Prometheus. The thresholds are starting points.
groups:
  - name: weir
    rules:
      - alert: WeirStuck
        expr: weir_health{state="stuck"} == 1
        labels: {severity: critical}
        annotations: {summary: The consumer is stuck. Its /healthz says why.}
      - alert: WeirWaitingForBrokers
        expr: weir_health{state="waiting for brokers"} == 1
        for: 5m
        labels: {severity: critical}
        annotations: {summary: Kafka has not served the consumer for 5 minutes.}
      - alert: WeirLagGrowing
        expr: weir_partition_lag > 10000 and deriv(weir_partition_lag[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: The lag of a partition has grown for 15 minutes.}
      - alert: WeirRecordsLeftOut
        expr: increase(weir_skipped_records_total[10m]) + increase(weir_malformed_records_total[10m]) > 0
        labels: {severity: warning}
        annotations: {summary: Records were skipped or dropped. The log has their offsets.}
      - alert: WeirDeadLetters
        expr: increase(weir_dead_letters_total[10m]) > 0
        labels: {severity: warning}
        annotations: {summary: Records went to the dead-letter topic.}
      - alert: WeirDownstreamFlaky
        expr: rate(weir_retries_total[5m]) > 0.05 * rate(weir_acknowledged_records_total[5m])
        for: 5m
        labels: {severity: warning}
        annotations: {summary: There is more than one retry for twenty records. The status has the reasons.}
      - alert: WeirNodeSetAside
        expr: weir_node_set_aside == 1
        for: 2m
        labels: {severity: warning}
        annotations: {summary: Nearly all records fail on a pool's node.}
      - alert: WeirCommitsFailing
        expr: increase(weir_failed_commits_total[5m]) > 0 and increase(weir_commits_total[5m]) == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: No commit succeeds. A restart would repeat all since the last.}
      - alert: WeirRegionResetting
        expr: increase(weir_resets_total[15m]) > 5
        labels: {severity: warning}
        annotations: {summary: The region keeps going back to its checkpoint.}
      # A task that has neither timers nor records to take may rest. One whose input was always empty has no watermark.
      - alert: WeirWatermarkStill
        expr: >
          (weir_task_timers > 0 or (weir_task_timers and ignoring (topic, partition) weir_pending_records > 0))
          unless changes(weir_task_watermark_seconds[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: A task's clock has stood still for 15 minutes. The status says what it waits for.}
      - alert: WeirLateRecords
        expr: increase(weir_late_records_total[10m]) > 0
        labels: {severity: warning}
        annotations: {summary: Records came too late for their windows or joins. A longer max_delay or grace admits more.}
      - alert: WeirProducerFailing
        expr: increase(weir_produce_failures_total[10m]) > 0
        labels: {severity: warning}
        annotations: {summary: Kafka has not taken some records.}
