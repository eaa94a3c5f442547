# One queue manager, which /etc/mqm/*.mqsc configures at each start: docker compose up
services:
  quaymaster:
    build: { context: ../.., dockerfile: Containerfile }
    image: quaymaster
    restart: unless-stopped
    environment:
      MQ_QMGR_NAME: QM1
      MQ_DEV: "false"
      MQ_ENABLE_EMBEDDED_WEB_SERVER: "true"
      MQ_ENABLE_METRICS: "true"
    ports:
      - 1414:1414
      - 127.0.0.1:9443:9443
      - 127.0.0.1:9157:9157
    volumes:
      - data:/mnt/mqm
      - ./20-config.mqsc:/etc/mqm/20-config.mqsc:ro
      # The channel needs TLS: put tls.key and tls.crt in pki/keys/server, readable by user id 1001.
      - ./pki:/etc/mqm/pki:ro
    read_only: true
    cap_drop: [ALL]
    stop_grace_period: 30s

volumes:
  data:
