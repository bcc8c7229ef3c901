# A main and two workers, on PostgreSQL and Redis. See docs/deployment.md.
name: baton

x-baton: &baton
  build: .
  restart: unless-stopped
  stop_grace_period: 40s
  environment:
    EXECUTIONS_MODE: queue
    DB_TYPE: postgresdb
    DB_POSTGRESDB_HOST: postgres
    DB_POSTGRESDB_DATABASE: baton
    DB_POSTGRESDB_USER: baton
    DB_POSTGRESDB_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    QUEUE_BULL_REDIS_HOST: redis
    N8N_ENCRYPTION_KEY: ${N8N_ENCRYPTION_KEY:?set it in .env}
    BATON_API_KEY: ${BATON_API_KEY:?set it in .env}
    WEBHOOK_URL: ${WEBHOOK_URL:-http://localhost:5678}
  volumes:
    - packages:/data/packages
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  main:
    <<: *baton
    command: [start]
    ports:
      - 127.0.0.1:5678:5678

  worker:
    <<: *baton
    command: [worker]
    deploy:
      replicas: 2

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_DB: baton
      POSTGRES_USER: baton
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new database listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=baton]
      interval: 5s
      retries: 12

  redis:
    image: redis:7
    restart: unless-stopped
    # It holds nothing that cannot be made again.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
      retries: 12

volumes:
  packages:
  postgres:
