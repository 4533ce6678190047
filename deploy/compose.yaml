# One server:      docker compose up -d
# Three replicas:  docker compose --profile cluster up -d
#
# `./run image` makes the image first. docs/deployment.md tells the rest.

x-confined: &confined
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-image: &image
  <<: *confined
  image: ${TRACKD_IMAGE:-trackd}

x-after-secrets: &after-secrets
  secrets: {condition: service_completed_successfully}

# There is no TLS, so the ports are for this machine unless TRACKD_BIND says otherwise.
x-ports: &ports
  - ${TRACKD_BIND:-127.0.0.1}:7450:7450
  - ${TRACKD_BIND:-127.0.0.1}:7451:7451

x-settings: &settings
  TRACKD_ADMIN_TOKEN_FILE: /run/admin/token
  # Prometheus scrapes by the first four names.
  TRACKD_HTTP_HOSTS: trackd,trackd-1,trackd-2,trackd-3,${TRACKD_HTTP_HOSTS:-localhost}

x-replica: &replica
  <<: *image
  profiles: [cluster]
  restart: unless-stopped
  command: [sh, -c, "PGPASSWORD=$$(cat /run/database/password) exec trackd"]
  environment:
    <<: *settings
    TRACKD_STORE: postgresql://trackd@postgres/trackd
  # /data holds only uploads under way.
  volumes: [/data, "admin-secret:/run/admin:ro", "database-secret:/run/database:ro"]
  depends_on:
    postgres: {condition: service_healthy}

x-prometheus: &prometheus
  <<: *confined
  image: prom/prometheus:v3.5.0
  restart: unless-stopped
  ports: ["127.0.0.1:9090:9090"]
  depends_on:
    setup: {condition: service_completed_successfully}

services:
  # Each secret has a volume, which only the services that need it mount. They belong to root.
  secrets:
    <<: *image
    user: "0:0"
    working_dir: /
    network_mode: none
    healthcheck: {disable: true}
    command: [sh, /make-secrets, /run/admin/token, /run/database/password, /run/grafana/password]
    volumes:
      - ./compose/make-secrets:/make-secrets:ro
      - admin-secret:/run/admin
      - database-secret:/run/database
      - grafana-secret:/run/grafana

  trackd:
    <<: *image
    profiles: [single]
    restart: unless-stopped
    environment: *settings
    ports: *ports
    volumes: ["data:/data", "admin-secret:/run/admin:ro"]
    depends_on: *after-secrets

  setup:
    <<: *image
    user: "0:0"
    working_dir: /tmp
    healthcheck: {disable: true}
    command: [sh, /set-up]
    environment:
      TRACKD_SERVER: trackd:7450
    volumes:
      - ./compose/set-up:/set-up:ro
      - admin-secret:/run/admin:ro
      - bots-secret:/run/bots
      - prometheus-secret:/run/prometheus
    depends_on: *after-secrets

  bots:
    <<: *image
    restart: unless-stopped
    healthcheck: {disable: true}
    command:
      - sh
      - -c
      - TRACKD_TOKEN=$$(cat /run/bots/token) exec trackbot demo --cars 6 --skill 0.7,1 --laps 0
    environment:
      TRACKD_SERVER: trackd:7450
    volumes: ["bots-secret:/run/bots:ro"]
    depends_on:
      setup: {condition: service_completed_successfully}

  prometheus:
    <<: *prometheus
    profiles: [single]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - ./prometheus/single.yml:/etc/targets.yml:ro
      - prometheus-secret:/run/prometheus:ro
      - metrics:/prometheus

  grafana:
    <<: *confined
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /run/grafana/password
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/trackd.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/trackd.json:/etc/grafana/dashboards/trackd.json:ro
      - grafana-secret:/run/grafana:ro
      - grafana:/var/lib/grafana
    depends_on: *after-secrets

  postgres:
    image: postgres:17
    profiles: [cluster]
    restart: unless-stopped
    environment:
      POSTGRES_USER: trackd
      POSTGRES_PASSWORD_FILE: /run/database/password
    # Over TCP, which stays closed until the first start has made the database.
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, trackd]
      interval: 2s
      start_period: 5m
    volumes: ["database:/var/lib/postgresql/data", "database-secret:/run/database:ro"]
    depends_on: *after-secrets

  trackd-1: *replica
  trackd-2: *replica
  trackd-3: *replica

  nginx:
    <<: *confined
    image: nginx:1.28
    profiles: [cluster]
    restart: unless-stopped
    user: "101:101"
    ports: *ports
    networks:
      default:
        aliases: [trackd]
    volumes: ["./nginx.conf:/etc/nginx/nginx.conf:ro"]
    depends_on:
      trackd-1: {condition: service_healthy}
      trackd-2: {condition: service_healthy}
      trackd-3: {condition: service_healthy}

  cluster-prometheus:
    <<: *prometheus
    profiles: [cluster]
    networks:
      default:
        aliases: [prometheus]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - ./prometheus/cluster.yml:/etc/targets.yml:ro
      - prometheus-secret:/run/prometheus:ro
      - metrics:/prometheus

volumes:
  data:
  database:
  metrics:
  grafana:
  admin-secret:
  bots-secret:
  database-secret:
  grafana-secret:
  prometheus-secret:
