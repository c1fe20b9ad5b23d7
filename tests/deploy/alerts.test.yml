# For `promtool test rules`. A query of ALERTS lists all that fire, so it checks the silent ones too.
rule_files:
  - ../../deploy/prometheus/alerts.yml
evaluation_interval: 1m

tests:
  - name: a healthy deployment is silent, through a surge in a rolling update and a burst of lag
    interval: 1m
    input_series:
      - {series: 'up{job="siftstream", instance="a"}', values: 1x60}
      - {series: 'up{job="siftstream", instance="surge"}', values: _x20 1x5 stale}
      - {series: 'process_start_time_seconds{job="siftstream", instance="a"}', values: 0x20 1200x40}
      - {series: 'siftstream_lane_ready{instance="a", lane="sms"}', values: 1x30 0 1x28}
      - {series: 'siftstream_lag_records{instance="a", lane="sms"}', values: 500x20 900000-30000x29 500x9}
      - {series: 'siftstream_records_total{instance="a", lane="sms"}', values: 0+60000x60}
      - {series: 'siftstream_record_age_seconds_count{instance="a", lane="sms"}', values: 0+60000x60}
      - {series: 'siftstream_dead_letters_total{instance="a", lane="sms", cause="not_json"}', values: 0+300x60}
      - {series: 'siftstream_expired_records_total{instance="a", lane="sms"}', values: 0x60}
      - {series: 'siftstream_periodic_overdue_seconds{instance="a", lane="docs"}', values: 120x60}
      - {series: 'siftstream_sms_unreadable_state{instance="a"}', values: 0x60}
    promql_expr_test:
      - expr: max_over_time(ALERTS{alertstate="firing"}[1h])
        eval_time: 1h
        exp_samples: []

  - name: the SMPP proxy loses its filter, its centre and Kafka
    interval: 1m
    input_series:
      - {series: 'up{job="siftstream", instance="a"}', values: 1x10}
      - {series: siftstream_smpp_unjudged_total, values: 0x5 1x4}
      - {series: siftstream_sms_unrecorded_total, values: 0x5 1x4}
      - {series: 'siftstream_smpp_connection_failures_total{cause="centre_lost"}', values: 0 1x4 6+6x4}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 8m
        exp_samples:
          - {labels: '{alertname="SiftstreamSmppUnjudged"}', value: 1}
          - {labels: '{alertname="SiftstreamSmppConnectionsFailing"}', value: 1}
          - {labels: '{alertname="SiftstreamInlineUnrecorded"}', value: 1}

  - name: a worker stops answering
    interval: 1m
    input_series:
      - {series: 'up{job="siftstream", instance="a"}', values: 1x10}
      - {series: 'up{job="siftstream", instance="b"}', values: 1x5 0x4}
    alert_rule_test:
      - alertname: SiftstreamWorkerDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: warning, job: siftstream, instance: b}
            exp_annotations:
              summary: The worker at b does not answer.
              advice: Read its last log lines and restart it. Others that run its lanes take over its partitions.

  - name: the only worker of a lane leaves service discovery, and then the last worker does
    interval: 1m
    input_series:
      - {series: 'up{job="siftstream", instance="a"}', values: 1x40 stale}
      - {series: 'up{job="siftstream", instance="b"}', values: 1x30 stale}
      - {series: 'siftstream_lane_ready{instance="a", lane="sms"}', values: 1x40 stale}
      - {series: 'siftstream_lane_ready{instance="b", lane="xml"}', values: 1x30 stale}
    promql_expr_test:
      - expr: &firing count by (alertname, lane, instance) (ALERTS{alertstate="firing"})
        eval_time: 38m
        exp_samples:
          - {labels: '{alertname="SiftstreamFewerWorkers"}', value: 1}
          - {labels: '{alertname="SiftstreamLaneDown", lane="xml"}', value: 1}
      - expr: *firing
        eval_time: 45m
        exp_samples:
          - {labels: '{alertname="SiftstreamNoWorker"}', value: 1}
          - {labels: '{alertname="SiftstreamFewerWorkers"}', value: 1}
          - {labels: '{alertname="SiftstreamLaneDown", lane="xml"}', value: 1}
          - {labels: '{alertname="SiftstreamLaneDown", lane="sms"}', value: 1}

  - name: a worker keeps restarting, another has a lane that is not ready, a third cannot read state
    interval: 1m
    input_series:
      - &up {series: 'up{job="siftstream", instance="a"}', values: 1x200}
      - {series: 'process_start_time_seconds{job="siftstream", instance="a"}', values: 0 0 100 100 220 220 340x9}
      - {series: 'siftstream_lane_ready{instance="a", lane="xml"}', values: 1x10}
      - {series: 'siftstream_lane_ready{instance="b", lane="xml"}', values: 0x10}
      - {series: 'siftstream_sms_unreadable_state{instance="c"}', values: 2x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="SiftstreamWorkerRestarting", instance="a"}', value: 1}
          - {labels: '{alertname="SiftstreamLaneNotReady", instance="b", lane="xml"}', value: 1}
          - {labels: '{alertname="SiftstreamSmsStateUnreadable", instance="c"}', value: 1}

  - name: lag is stuck on one worker, while another works off its second stage and a third is idle
    interval: 30s
    input_series:
      - *up
      - {series: 'siftstream_lag_records{instance="a", lane="xml"}', values: 40x20}
      - {series: 'siftstream_records_total{instance="a", lane="xml"}', values: 7x20}
      - {series: 'siftstream_record_age_seconds_count{instance="a", lane="xml"}', values: 7x20}
      - {series: 'siftstream_lag_records{instance="b", lane="xml"}', values: 400-10x20}
      - {series: 'siftstream_records_total{instance="b", lane="xml"}', values: 400x20}
      - {series: 'siftstream_record_age_seconds_count{instance="b", lane="xml"}', values: 0+10x20}
      - {series: 'siftstream_lag_records{instance="c", lane="xml"}', values: 0x20}
      - {series: 'siftstream_records_total{instance="c", lane="xml"}', values: 7x20}
      - {series: 'siftstream_record_age_seconds_count{instance="c", lane="xml"}', values: 7x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="SiftstreamLagWithoutProgress", instance="a", lane="xml"}', value: 1}

  - name: one lane loses ground, while a fast one has under a minute's work waiting
    interval: 1m
    input_series:
      - *up
      - {series: 'siftstream_lag_records{instance="a", lane="docs"}', values: 20000+1000x20}
      - {series: 'siftstream_record_age_seconds_count{instance="a", lane="docs"}', values: 0+6000x20}
      - {series: 'siftstream_lag_records{instance="a", lane="sms"}', values: 20000+1000x20}
      - {series: 'siftstream_record_age_seconds_count{instance="a", lane="sms"}', values: 0+6000000x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="SiftstreamFallingBehind", lane="docs"}', value: 1}

  - name: input expires before a new worker's first scrape, and under an old worker
    interval: 1m
    input_series:
      - *up
      - {series: 'process_start_time_seconds{instance="new"}', values: _x100 5990x99}
      - {series: 'siftstream_expired_records_total{instance="new", lane="sms"}', values: _x100 700x99}
      - {series: 'process_start_time_seconds{instance="old"}', values: 0x199}
      - {series: 'siftstream_expired_records_total{instance="old", lane="xml"}', values: 0x99 5x99}
    promql_expr_test:
      - expr: *firing
        eval_time: 105m
        exp_samples:
          - {labels: '{alertname="SiftstreamInputExpired", lane="sms"}', value: 1}
          - {labels: '{alertname="SiftstreamInputExpired", lane="xml"}', value: 1}
      - expr: *firing
        eval_time: 170m
        exp_samples: []

  - name: input waits with no worker, topics are weak, and writes go unconfirmed
    interval: 1m
    input_series:
      - *up
      - {series: 'siftstream_unattended_records{instance="a", lane="sms"}', values: 0x9 2000x9 0x20}
      - {series: 'siftstream_unattended_records{instance="a", lane="xml"}', values: 0x9 50 0x29}
      - {series: 'siftstream_weak_topics{instance="a"}', values: 0x9 2x9 0x20}
      - {series: 'siftstream_unconfirmed_writes_total{instance="a"}', values: 0x14 3x25}
    promql_expr_test:
      - expr: *firing
        eval_time: 18m
        exp_samples:
          - {labels: '{alertname="SiftstreamLaneUnattended", lane="sms"}', value: 1}
          - {labels: '{alertname="SiftstreamWeakTopics"}', value: 1}
          - {labels: '{alertname="SiftstreamUnconfirmedWrites"}', value: 1}
      - expr: *firing
        eval_time: 30m
        exp_samples: []

  - name: a topic is found recreated before a new worker's first scrape, and truncated under an old one
    interval: 1m
    input_series:
      - *up
      - {series: 'process_start_time_seconds{instance="new"}', values: _x100 5990x99}
      - {series: 'siftstream_topic_resets_total{instance="new", lane="sms", cause="recreated"}', values: _x100 4x99}
      - {series: 'process_start_time_seconds{instance="old"}', values: 0x199}
      - {series: 'siftstream_topic_resets_total{instance="old", lane="xml", cause="truncated"}', values: 0x99 1x99}
    promql_expr_test:
      - expr: *firing
        eval_time: 105m
        exp_samples:
          - {labels: '{alertname="SiftstreamTopicReset", lane="sms"}', value: 1}
          - {labels: '{alertname="SiftstreamTopicReset", lane="xml"}', value: 1}
      - expr: *firing
        eval_time: 170m
        exp_samples: []

  - name: a twentieth of one lane is refused, and a few records of a quiet one
    interval: 1m
    input_series:
      - *up
      - {series: 'siftstream_records_total{instance="a", lane="sms"}', values: 0+1000x20}
      - {series: 'siftstream_dead_letters_total{instance="a", lane="sms", cause="not_json"}', values: 0+20x20}
      - {series: 'siftstream_dead_letters_total{instance="a", lane="sms", cause="too_large"}', values: 0+30x20}
      - {series: 'siftstream_records_total{instance="a", lane="xml"}', values: 0+1x20}
      - {series: 'siftstream_dead_letters_total{instance="a", lane="xml", cause="not_json"}', values: 0x11 3x8}
    alert_rule_test:
      - alertname: SiftstreamDeadLetterRatio
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, lane: sms}
            exp_annotations:
              summary: 5% of sms records become dead letters.
              advice: Read their causes in the console. Mend the producer, or raise the limit and replay them.

  - name: collections fill their budget, and one does not fit after a restart
    interval: 1m
    input_series:
      - *up
      - {series: 'siftstream_collection_bytes{instance="a", lane="docs"}', values: 0+5x20}
      - {series: 'siftstream_collection_bytes{instance="a", lane="xml"}', values: 20x20}
      - {series: 'siftstream_collection_budget_bytes{instance="a"}', values: 100x20}
      - {series: 'siftstream_collections_unloaded{instance="a", lane="docs"}', values: 0x12 1x8}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples: []
      - expr: *firing
        eval_time: 16m
        exp_samples:
          - {labels: '{alertname="SiftstreamCollectionsFilling", instance="a"}', value: 1}
          - {labels: '{alertname="SiftstreamCollectionUnloaded", lane="docs"}', value: 1}

  - name: a periodic result is overdue, and another collection has not changed for hours
    interval: 1m
    input_series:
      - *up
      - {series: 'siftstream_periodic_overdue_seconds{instance="a", lane="graph"}', values: 0+60x20}
      - {series: 'siftstream_periodic_overdue_seconds{instance="a", lane="docs"}', values: 0x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 14m
        exp_samples: []
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="SiftstreamPeriodicRunStale", lane="graph"}', value: 1}

  - name: spam rises from 2% to 20%, among messages classified by HTTP
    interval: 1m
    input_series:
      - *up
      - {series: 'siftstream_sms_verdicts_total{verdict="ham"}', values: 0x200}
      - {series: 'siftstream_sms_verdicts_total{verdict="spam"}', values: 0x200}
      - {series: 'siftstream_sms_classified_total{verdict="ham"}', values: 0+980x170 167400+800x29}
      - {series: 'siftstream_sms_classified_total{verdict="spam"}', values: 0+20x170 3600+200x29}
    promql_expr_test:
      - expr: *firing
        eval_time: 170m
        exp_samples: []
      - &drift
        expr: *firing
        eval_time: 195m
        exp_samples:
          - {labels: '{alertname="SiftstreamSpamRatioDrift"}', value: 1}

  - name: a SIM farm is raised, and then blocked
    interval: 1m
    input_series:
      - *up
      - {series: 'siftstream_sms_open_incidents{kind="sim_farm",instance="a"}', values: 0 0 1 1 0 0}
      - {series: 'siftstream_sms_open_incidents{kind="sim_farm",instance="b"}', values: 0 0 1 1 0 0}
      - {series: 'siftstream_sms_open_incidents{kind="pumping",instance="a"}', values: 0x5}
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples:
          - {labels: '{alertname="SiftstreamIncidentOpen"}', value: 1}
      - expr: *firing
        eval_time: 5m
        exp_samples: []

  - name: the filter stops finding spam, which was 2%
    interval: 1m
    input_series:
      - *up
      - &no_ham_by_http {series: 'siftstream_sms_classified_total{verdict="ham"}', values: 0x200}
      - &no_spam_by_http {series: 'siftstream_sms_classified_total{verdict="spam"}', values: 0x200}
      - {series: 'siftstream_sms_verdicts_total{verdict="ham"}', values: 0+980x200}
      - {series: 'siftstream_sms_verdicts_total{verdict="spam"}', values: 0+20x165 3300x34}
    promql_expr_test:
      - *drift

  - name: spam doubles, and later is most of a trickle
    interval: 1m
    input_series:
      - *up
      - *no_ham_by_http
      - *no_spam_by_http
      - {series: 'siftstream_sms_verdicts_total{verdict="ham"}', values: 0+980x150 147001+1x49}
      - {series: 'siftstream_sms_verdicts_total{verdict="spam"}', values: 0+20x120 2440+40x29 3605+5x49}
    promql_expr_test:
      - expr: max_over_time(ALERTS{alertstate="firing"}[200m])
        eval_time: 200m
        exp_samples: []
