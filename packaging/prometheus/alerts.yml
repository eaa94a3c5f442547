# Alert rules for Quaymaster's metrics.
groups:
  - name: quaymaster
    rules:
      - alert: QueueManagerDown
        # Of a group of instances, only the one that serves has a metrics port.
        expr: |
          max by (qmgr) (max_over_time(ibmmq_qmgr_status[1d]))
            unless on (qmgr) ibmmq_qmgr_status
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.qmgr }} does not answer. See dspmq and its error log."
      - alert: QueueNearlyFull
        expr: ibmmq_queue_depth_percent{queue!~"SYSTEM\\.ADMIN\\..*"} > 80
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.queue }} on {{ $labels.qmgr }} is over 80% full."
      - alert: QueueHasNoConsumer
        expr: |
          ibmmq_queue_oldest_message_age{queue!~"SYSTEM\\..*|.*DEAD.*|.*DLQ.*"} > 900
            and ibmmq_queue_input_handles == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Messages have waited 15 minutes on {{ $labels.queue }}, which nobody has open."
      - alert: DeadLetters
        expr: ibmmq_qmgr_dead_letters > 0
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.qmgr }} has dead letters. See quaymaster dlq list."
      - alert: ChannelRetrying
        expr: ibmmq_channel_status == 5
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.channel }} on {{ $labels.qmgr }} cannot reach its partner."
      - alert: ChannelInDoubt
        expr: ibmmq_channel_indoubt > 0 and ibmmq_channel_status != 3
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.channel }} on {{ $labels.qmgr }} holds a batch in doubt."
      - alert: TransactionInDoubt
        expr: min_over_time(ibmmq_qmgr_indoubt_transactions[15m]) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.qmgr }} has had XA branches in doubt for 15 minutes. See dspmqtrn."
      - alert: DiskNearlyFull
        expr: |
          ibmmq_qmgr_log_file_system_free_space_percentage < 10
            or ibmmq_qmgr_queue_manager_file_system_free_space_percentage < 10
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "A disk of {{ $labels.qmgr }} has under 10% free. A full one refuses puts."
      - alert: SlowLog
        expr: |
          rate(ibmmq_qmgr_log_write_seconds_total[5m]) / rate(ibmmq_qmgr_log_writes_total[5m]) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "A sync of the log of {{ $labels.qmgr }} takes over 50 ms, and so does each commit."
      - alert: CertificateExpiring
        expr: ibmmq_qmgr_certificate_expiry_timestamp_seconds - time() < 21 * 86400
        labels: { severity: warning }
        annotations:
          summary: "The certificate {{ $labels.label }} of {{ $labels.qmgr }} expires within 21 days."
      - alert: ReplicaOutOfSync
        expr: ibmmq_nha_in_sync == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.nha }} could not take over {{ $labels.qmgr }}. See dspmq -o nativeha -x."
