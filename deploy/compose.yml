# PostgreSQL, Redis, the web server, a worker and beat. docs/deployment.md says what goes in deploy/.env.
name: eirel-judge

x-app: &app
  image: eirel-judge:local
  pull_policy: never
  restart: unless-stopped
  # Only a ceiling: the service exits once its calls in flight have ended, within the judge's timeout and 15 s.
  stop_grace_period: 3600s
  env_file: .env
  environment:
    EIREL_DATABASE_URL: postgresql://eirel:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/eirel
    EIREL_REDIS_URL: redis://redis:6379/0
    # A published port can make every caller look like Docker's gateway, so all of them need a token.
    EIREL_OPEN_NETWORKS: ${EIREL_OPEN_NETWORKS:-none}
  volumes:
    - data:/data
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  web:
    <<: *app
    command: [eirel-judge, serve, --web-only]
    ports:
      - 127.0.0.1:8095:8095

  worker:
    <<: *app
    command: [eirel-judge, worker]
    healthcheck: {disable: true}

  beat:
    <<: *app
    command: [eirel-judge, beat]
    healthcheck: {disable: true}

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: eirel
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=eirel]
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    restart: unless-stopped
    # It carries only wake-ups, so it has nothing to save.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s

volumes:
  data:
  postgres:
