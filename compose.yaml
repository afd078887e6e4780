# Leasehold behind Caddy, which gets and renews its certificate. Settings go in .env. See docs/production.md.
services:
  leasehold:
    build: .
    restart: unless-stopped
    init: true
    env_file: .env
    environment:
      LEASEHOLD_PUBLIC_URL: https://${LEASEHOLD_DOMAIN:?Put LEASEHOLD_DOMAIN=your.domain.name in .env}
      # Docker gives Caddy an address in one of these. Publish no port here, or other machines in them could name any address.
      LEASEHOLD_TRUST_PROXY: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16
    volumes:
      - data:/var/lib/leasehold
      - backups:/var/lib/leasehold/backups
    # Requests in flight get 20 s, and PostgreSQL stops after them.
    stop_grace_period: 90s
    shm_size: 256mb
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging: { driver: local }

  caddy:
    image: caddy:2
    restart: unless-stopped
    environment:
      LEASEHOLD_DOMAIN: ${LEASEHOLD_DOMAIN}
      LEASEHOLD_UPSTREAM: leasehold:7070
    # IPv4 alone, since Docker would give every IPv6 caller the same address.
    ports: ["0.0.0.0:80:80", "0.0.0.0:443:443"]
    volumes:
      - ./docs/examples/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    logging: { driver: local }

volumes:
  data:
  backups:
  certificates:
