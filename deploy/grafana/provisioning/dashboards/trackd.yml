apiVersion: 1
providers:
  - name: trackd
    type: file
    options:
      path: /etc/grafana/dashboards
