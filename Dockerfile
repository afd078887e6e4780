# Leasehold, with the PostgreSQL that its private cluster runs on. See docs/production.md.
FROM node:24-bookworm-slim AS build
WORKDIR /opt/leasehold
COPY . .
RUN npm ci && npm prune --omit=dev --ignore-scripts && chmod -R a+rX . && chmod +x dist/src/cli/main.js

FROM node:24-bookworm-slim
# The major version is pinned, since a cluster opens only under the one that made it.
RUN apt-get update \
  && apt-get install -y --no-install-recommends postgresql-common \
  && echo 'create_main_cluster = false' >> /etc/postgresql-common/createcluster.conf \
  && apt-get install -y --no-install-recommends postgresql-15 \
  && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/leasehold /opt/leasehold
RUN ln -s /opt/leasehold/dist/src/cli/main.js /usr/local/bin/leasehold \
  && install -d -o node -g node -m 700 /var/lib/leasehold /var/lib/leasehold/backups

USER node
ENV HOST=0.0.0.0 LEASEHOLD_DATA_DIR=/var/lib/leasehold
VOLUME /var/lib/leasehold
EXPOSE 7070
HEALTHCHECK --start-period=60s CMD node -e "fetch('http://127.0.0.1:${PORT:-7070}/readyz').then((answer) => process.exit(answer.ok ? 0 : 1))"
CMD ["leasehold", "serve"]
