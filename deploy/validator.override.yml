# Puts eirel-judge in place of the validator's Eiretes sidecar. Needs Compose 2.24.4 or newer.
#   docker compose -f docker-compose.validator.yml -f validator.override.yml up -d
services:
  eiretes-judge:
    image: eirel-judge:local
    # The image is built here. Nothing may replace it with a stranger's of the same name.
    pull_policy: never
    labels:
      com.centurylinklabs.watchtower.enable: "false"
    # Without a volume, each update would discard the ledger and every label.
    volumes:
      - eirel-judge-data:/data
    # Replaces the validator's own entry, which publishes the port on every interface.
    ports: !override
      - "127.0.0.1:${EIRETES_JUDGE_HOST_PORT:-18095}:8095"
    # Only a ceiling: the service exits once its calls in flight have ended, within the judge's timeout and 15 s.
    stop_grace_period: 3600s

volumes:
  eirel-judge-data:
