global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # Each replica counts for itself, so they are scraped one by one and not through the proxy.
  - job_name: trackd
    authorization:
      credentials_file: /run/prometheus/token
    file_sd_configs:
      - files: [/etc/targets.yml]
