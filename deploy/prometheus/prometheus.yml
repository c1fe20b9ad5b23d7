global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  # The alerts and the dashboard know workers by this job name.
  - job_name: siftstream
    # Each name resolves to all of a Compose service's containers.
    dns_sd_configs:
      - names: [front, worker]
        type: A
        port: 6066
        refresh_interval: 15s
