ARG NODE_VERSION=22

# This image has the compiler that SQLite's binding needs when its binary cannot be downloaded.
FROM node:${NODE_VERSION}-bookworm AS build
WORKDIR /opt/baton
COPY . .
RUN npm ci && npm prune --omit=dev --ignore-scripts

FROM node:${NODE_VERSION}-bookworm-slim
# tini reaps the processes that a workflow's commands leave behind.
RUN apt-get update && apt-get install --yes --no-install-recommends tini && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/baton/package.json /opt/baton/oclif.manifest.json /opt/baton/LICENSE /opt/baton/
COPY --from=build /opt/baton/node_modules /opt/baton/node_modules
COPY --from=build /opt/baton/bin /opt/baton/bin
COPY --from=build /opt/baton/dist /opt/baton/dist
RUN ln -s /opt/baton/bin/run.js /usr/local/bin/baton && install -d -m 700 -o node -g node /data /data/packages

ENV BATON_HOME=/data N8N_LISTEN_ADDRESS=0.0.0.0 QUEUE_HEALTH_CHECK_ACTIVE=true
# The user "node", by its number, which is how Kubernetes can tell that it is not root.
USER 1000:1000
WORKDIR /home/node
VOLUME /data
EXPOSE 5678
HEALTHCHECK --interval=30s --timeout=10s --start-period=30s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.N8N_PORT || 5678}/${process.env.N8N_ENDPOINT_HEALTH || 'healthz'}/readiness`).then(({ok}) => process.exit(ok ? 0 : 1), () => process.exit(1))"]
ENTRYPOINT ["tini", "--", "baton"]
CMD ["hypervisor"]
