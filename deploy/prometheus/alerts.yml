groups:
  - name: siftstream-workers
    rules:
      - record: job:siftstream_workers:sum
        expr: sum(up{job="siftstream"}) or vector(0)

      - alert: SiftstreamNoWorker
        expr: job:siftstream_workers:sum == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: No worker answers, so nothing is being filtered.
          advice: Start the workers and read their last log lines. Input waits in Kafka until its retention ends.

      - alert: SiftstreamWorkerDown
        expr: up{job="siftstream"} == 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: The worker at {{ $labels.instance }} does not answer.
          advice: Read its last log lines and restart it. Others that run its lanes take over its partitions.

      # A stopped container leaves service discovery, and takes its `up` series with it.
      - alert: SiftstreamFewerWorkers
        expr: job:siftstream_workers:sum < quantile_over_time(0.5, job:siftstream_workers:sum[1h])
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Fewer workers answer ({{ $value }}) than for most of the last hour.
          advice: Look for a container that exited or ran out of memory. If you scaled down, this ends within half an hour.

      - alert: SiftstreamWorkerRestarting
        expr: changes(process_start_time_seconds{job="siftstream"}[30m]) >= 3
        labels:
          severity: warning
        annotations:
          summary: The worker at {{ $labels.instance }} restarted {{ $value }} times in half an hour.
          advice: If it runs out of memory, raise its limit or give the largest collection a window.

  - name: siftstream-lanes
    rules:
      # The second term keeps a lane in view after its last worker has gone.
      - alert: SiftstreamLaneDown
        expr: |
          (
            max by (lane) (siftstream_lane_ready)
            or 0 * max by (lane) (last_over_time(siftstream_lane_ready[1d]))
          ) == 0
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: No worker has the {{ $labels.lane }} lane ready.
          advice: A worker's /readyz gives the reason, such as unreachable brokers. If you retired the lane, this ends in a day.

      - alert: SiftstreamLaneNotReady
        expr: siftstream_lane_ready == 0 and on (lane) max by (lane) (siftstream_lane_ready) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The {{ $labels.lane }} lane is not ready at {{ $labels.instance }}.
          advice: That worker's /readyz gives the reason. Its partitions wait until it recovers or you stop it.

      # The first counter moves with a lane's first stage, the second with its last.
      - alert: SiftstreamLagWithoutProgress
        expr: |
          siftstream_lag_records > 0
          and rate(siftstream_records_total[2m]) + rate(siftstream_record_age_seconds_count[2m]) == 0
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: "{{ $value }} {{ $labels.lane }} records wait at {{ $labels.instance }}, and none is being finished."
          advice: Check that worker's /readyz and log, and the brokers. Restarting it loses nothing.

      - record: lane:siftstream_lag_records:sum
        expr: sum by (lane) (siftstream_lag_records)

      - alert: SiftstreamFallingBehind
        expr: |
          lane:siftstream_lag_records:sum > 10000
          and lane:siftstream_lag_records:sum > 60 * sum by (lane) (rate(siftstream_record_age_seconds_count[5m]))
          and deriv(lane:siftstream_lag_records:sum[10m]) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The {{ $labels.lane }} lane is {{ $value | humanize }} records behind, and losing ground.
          advice: Add workers, up to one a partition. One collection stays on one worker, so split a busy one.

      # A worker finds the loss as it starts, before the first scrape, where increase() is blind.
      - alert: SiftstreamInputExpired
        expr: |
          sum by (lane) (
            (siftstream_expired_records_total and on (instance) time() - process_start_time_seconds < 3600)
            or increase(siftstream_expired_records_total[1h])
          ) > 0
        labels:
          severity: critical
        annotations:
          summary: Kafka deleted about {{ $value | humanize }} {{ $labels.lane }} records before they were read.
          advice: The log names the topic and partition. Send them again from their source, and raise the topic's retention.

      - alert: SiftstreamLaneUnattended
        expr: max by (lane) (siftstream_unattended_records) > 0
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: "{{ $value | humanize }} {{ $labels.lane }} records wait, and no worker runs that lane."
          advice: Start a worker with that lane among its --lanes. Input waits in Kafka until its retention ends.

      - alert: SiftstreamTopicReset
        expr: |
          sum by (lane, cause) (
            (siftstream_topic_resets_total and on (instance) time() - process_start_time_seconds < 3600)
            or increase(siftstream_topic_resets_total[1h])
          ) > 0
        labels:
          severity: critical
        annotations:
          summary: A topic of the {{ $labels.lane }} lane was {{ $labels.cause }}, and is read from its start.
          advice: The log names the topic. Send again what it held unread. After a truncation, records may get a second result.

      - alert: SiftstreamWeakTopics
        expr: max(siftstream_weak_topics) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} topics could lose records with one broker."
          advice: The log names them. Add replicas with kafka-reassign-partitions.sh, or raise min.insync.replicas.

      - alert: SiftstreamUnconfirmedWrites
        expr: sum(increase(siftstream_unconfirmed_writes_total[10m])) > 0
        labels:
          severity: critical
        annotations:
          summary: About {{ $value | humanize }} writes for HTTP callers were not confirmed by Kafka.
          advice: Check the brokers and their quotas. A gateway that does not retry, such as Twilio, has lost those messages.

      - alert: SiftstreamDeadLetterRatio
        expr: |
          sum by (lane) (rate(siftstream_dead_letters_total[10m]))
            / sum by (lane) (rate(siftstream_records_total[10m])) > 0.01
          and sum by (lane) (increase(siftstream_dead_letters_total[10m])) >= 10
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of {{ $labels.lane }} records become dead letters."
          advice: Read their causes in the console. Mend the producer, or raise the limit and replay them.

      - alert: SiftstreamCollectionsFilling
        expr: |
          sum by (instance) (siftstream_collection_bytes)
          / max by (instance) (siftstream_collection_budget_bytes) > 0.7
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "Collections fill {{ $value | humanizePercentage }} of their memory on {{ $labels.instance }}."
          advice: Drop a collection, give one a window, or add memory. At 100% new items become dead letters; replay them afterwards.

      - alert: SiftstreamCollectionUnloaded
        expr: sum by (lane) (siftstream_collections_unloaded) > 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: A {{ $labels.lane }} collection does not fit its worker's memory.
          advice: The log and the list of collections name it. Restart the worker with more memory, or drop it; then replay.

      - alert: SiftstreamPeriodicRunStale
        expr: max by (lane) (siftstream_periodic_overdue_seconds) > 900
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: A {{ $labels.lane }} result is {{ $value | humanizeDuration }} overdue.
          advice: The log says why runs fail. If they time out, raise the lane's timeout or give the collection a window.

  - name: siftstream-sms
    rules:
      - record: verdict:siftstream_sms_judged:rate5m
        expr: |
          sum by (verdict) (rate(siftstream_sms_verdicts_total[5m]))
          + sum by (verdict) (rate(siftstream_sms_classified_total[5m]))

      - record: job:siftstream_sms_spam:ratio15m
        expr: |
          sum(sum_over_time(verdict:siftstream_sms_judged:rate5m{verdict="spam"}[15m]))
          / sum(sum_over_time(verdict:siftstream_sms_judged:rate5m[15m]))

      - record: job:siftstream_sms_spam:ratio1d
        expr: |
          sum(sum_over_time(verdict:siftstream_sms_judged:rate5m{verdict="spam"}[1d]))
          / sum(sum_over_time(verdict:siftstream_sms_judged:rate5m[1d]))

      # Odds treat a rise from 1% like one from 40%. The 0.002 keeps a few messages from tripling them.
      - alert: SiftstreamSpamRatioDrift
        expr: |
          job:siftstream_sms_spam:ratio15m
          and abs(
            ln((0.002 + job:siftstream_sms_spam:ratio15m) / (1.002 - job:siftstream_sms_spam:ratio15m))
            - ln((0.002 + job:siftstream_sms_spam:ratio1d) / (1.002 - job:siftstream_sms_spam:ratio1d))
          ) > ln(vector(3))
          and sum(avg_over_time(verdict:siftstream_sms_judged:rate5m[15m])) >= 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Spam is {{ $value | humanizePercentage }} of messages, far from its share over the last day.
          advice: Read recent verdicts and campaigns in the console. If a new model or correction is wrong, undo it.

      - alert: SiftstreamIncidentOpen
        expr: max by (kind) (siftstream_sms_open_incidents) > 0
        labels:
          severity: critical
        annotations:
          summary: "Open incidents of the kind {{ $labels.kind }}: {{ $value }}."
          advice: Read its evidence under Incidents in the console, and block or dismiss it.

      - alert: SiftstreamSmppUnjudged
        expr: increase(siftstream_smpp_unjudged_total[5m]) > 0
        labels:
          severity: critical
        annotations:
          summary: The SMPP proxy at {{ $labels.instance }} passed {{ $value | printf "%.0f" }} messages unjudged in 5 minutes.
          advice: Spam is getting through. The worker's log says whether the filter failed or waits for Kafka.

      - alert: SiftstreamSmppConnectionsFailing
        expr: increase(siftstream_smpp_connection_failures_total[5m]) >= 5
        labels:
          severity: warning
        annotations:
          summary: The SMPP proxy at {{ $labels.instance }} keeps ending connections, for the cause {{ $labels.cause }}.
          advice: The worker's log names the client and the reason. Check that the SMS centre is up and admits the worker's address.

      - alert: SiftstreamInlineUnrecorded
        expr: increase(siftstream_sms_unrecorded_total[5m]) > 0
        labels:
          severity: warning
        annotations:
          summary: The worker at {{ $labels.instance }} could not record {{ $value | printf "%.0f" }} inline verdicts in 5 minutes.
          advice: Bring Kafka back. These messages were judged, but no search will find them.

      - alert: SiftstreamSmsStateUnreadable
        expr: siftstream_sms_unreadable_state > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The worker at {{ $labels.instance }} leaves out {{ $value }} corrections, listings or models.
          advice: Its log says why. If a newer release wrote them, upgrade this worker.
