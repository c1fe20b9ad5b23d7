apiVersion: 1
providers:
  - name: siftstream
    type: file
    options:
      path: /etc/grafana/dashboards
