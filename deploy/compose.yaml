# Connected, on one machine. Copy example.env to .env first: see docs/deploying.md.
name: dolbom

x-kept: &kept
  restart: unless-stopped
  logging: { driver: local }  # which rotates

services:
  dolbom:
    <<: *kept
    build: { context: .., dockerfile: deploy/Dockerfile }
    init: true
    stop_grace_period: 1m
    env_file: [{ path: dolbom.env, required: false }]
    environment:
      DOLBOM_URL: https://${DOMAIN:?}
      DOLBOM_PROXY: 172.30.57.2
      DOLBOM_DATABASE_URL: postgresql://dolbom:${DATABASE_PASSWORD:?}@postgres/dolbom
      DOLBOM_MQTT_URL: mqtt://dolbom:${MQTT_PASSWORD:?}@mosquitto
      DOLBOM_BACKUP_FOLDER: /backups
    volumes: [data:/data, backups:/backups, cache:/home/dolbom/.cache]
    depends_on:
      postgres: { condition: service_healthy }
      mosquitto: { condition: service_started }

  postgres:
    <<: *kept
    image: postgres:17
    # Its errors would quote residents' rows.
    command: [postgres, -c, log_error_verbosity=terse, -c, log_min_error_statement=panic]
    environment:
      POSTGRES_USER: dolbom
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, dolbom]
      interval: 5s
      retries: 24

  mosquitto:
    <<: *kept
    image: eclipse-mosquitto:2.0
    environment:
      MQTT_PASSWORD: ${MQTT_PASSWORD:?}
    command:
      - sh
      - -ec
      - |
        umask 077
        touch /mosquitto/data/passwords
        mosquitto_passwd -b /mosquitto/data/passwords dolbom "$$MQTT_PASSWORD"
        chown -R mosquitto:mosquitto /mosquitto/data
        exec mosquitto -c /mosquitto/config/mosquitto.conf
    volumes:
      - ./mosquitto.conf:/mosquitto/config/mosquitto.conf:ro
      - ./mosquitto.acl:/mosquitto/config/mosquitto.acl:ro
      - mosquitto:/mosquitto/data

  caddy:
    <<: *kept
    image: caddy:2
    environment:
      DOMAIN: ${DOMAIN:?}
    ports: ["80:80", "443:443"]
    volumes: [./Caddyfile:/etc/caddy/Caddyfile:ro, caddy:/data]
    networks:
      default: { ipv4_address: 172.30.57.2 }

networks:
  default:
    ipam:
      config: [{ subnet: 172.30.57.0/24, ip_range: 172.30.57.128/25 }]

volumes: { data: {}, backups: {}, cache: {}, postgres: {}, mosquitto: {}, caddy: {} }
