# promtool test rules alerts.test.yml
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'ibmmq_qmgr_status{qmgr="QM1",instance="a"}', values: "2 2 stale" }
      - { series: 'ibmmq_qmgr_status{qmgr="HA",instance="b"}', values: "2 2 stale" }
      - { series: 'ibmmq_qmgr_status{qmgr="HA",instance="c"}', values: "_ _ 2x10" }
      - { series: 'ibmmq_queue_oldest_message_age{qmgr="QM1",queue="ORDERS"}', values: "1000x10" }
      - { series: 'ibmmq_queue_input_handles{qmgr="QM1",queue="ORDERS"}', values: "0x10" }
      - { series: 'ibmmq_queue_oldest_message_age{qmgr="QM1",queue="SLOW"}', values: "1000x10" }
      - { series: 'ibmmq_queue_input_handles{qmgr="QM1",queue="SLOW"}', values: "1x10" }
      - { series: 'ibmmq_channel_indoubt{qmgr="QM1",channel="BUSY"}', values: "1x10" }
      - { series: 'ibmmq_channel_status{qmgr="QM1",channel="BUSY"}', values: "3x10" }
    promql_expr_test:
      - expr: count by (alertname, qmgr, queue) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="QueueManagerDown",qmgr="QM1"}', value: 1 }
          - { labels: '{alertname="QueueHasNoConsumer",qmgr="QM1",queue="ORDERS"}', value: 1 }
