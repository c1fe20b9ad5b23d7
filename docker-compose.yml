# Run deploy/make-env once, then `docker compose up --wait`. See docs/deployment.md.
name: siftstream

x-service: &service
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

x-health: &health
  interval: 10s
  timeout: 5s
  retries: 6
  start_period: 5m

x-worker: &worker
  <<: *service
  build: .
  init: true
  read_only: true
  tmpfs: [/tmp]
  env_file:
    - path: .env
      required: false
  environment: &environment
    SIFTSTREAM_BROKERS: kafka:19092
    SIFTSTREAM_TOKEN: ${SIFTSTREAM_TOKEN:?run deploy/make-env}
    # It is in .env, but workers have no use for it.
    GRAFANA_PASSWORD: ""
  depends_on:
    kafka:
      condition: service_healthy
  # A worker needs up to 20 s to drain its SMPP proxy, and 25 s to commit the batches in hand.
  stop_grace_period: 55s
  healthcheck:
    <<: *health
    test:
      - CMD
      - python
      - -c
      - >-
        import http.client, sys;
        worker = http.client.HTTPConnection("127.0.0.1", 6066);
        worker.request("GET", "/readyz");
        sys.exit(worker.getresponse().status != 200)

services:
  # A worker like the others. It alone has a published port, so that the others can be scaled.
  front:
    <<: *worker
    ports: ["127.0.0.1:6066:6066", "127.0.0.1:2775:2775"]
    environment:
      <<: *environment
      # The SMPP proxy runs here once .env names its SMS centre.
      SIFTSTREAM_SMPP_HOST: 0.0.0.0
      SIFTSTREAM_SMPP_PORT: ${SMPP_CENTRE:+2775}
      SIFTSTREAM_SMPP_UPSTREAM: ${SMPP_CENTRE:-}

  worker: *worker

  kafka:
    <<: *service
    # Not 4.3: see "What it rests on" in docs/guarantees.md.
    image: apache/kafka:4.1.2
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    stop_grace_period: 60s
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: COMPOSE
      KAFKA_LISTENERS: COMPOSE://:19092,HOST://:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: COMPOSE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: COMPOSE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      # A producer that comes first must not create a topic with the broker's defaults.
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      # There is one copy of the data, so each write is synced to disk.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: 1
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: 4
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_NUM_PARTITIONS: 4
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      # Ten years, so that the lag of a lane that is off stays known.
      KAFKA_OFFSETS_RETENTION_MINUTES: 5256000
      KAFKA_TRANSACTION_ABORT_TIMED_OUT_TRANSACTION_CLEANUP_INTERVAL_MS: 1000
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_GROUP_COORDINATOR_APPEND_LINGER_MS: 0
    healthcheck:
      <<: *health
      # Kafka opens the port once it can serve.
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/19092"]

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]

  grafana:
    <<: *service
    image: grafana/grafana:12.2.1
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run deploy/make-env}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/siftstream.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]

volumes:
  kafka:
  prometheus:
  grafana:
