/** Every environment variable that is a setting. Only these can be read, and docs/settings.md is made from them. */
export type Variables = Readonly<Record<string, readonly [byDefault: string, meaning: string]>>;

export const SERVER_VARIABLES = {
  HOST: ['127.0.0.1', 'The address to listen on'],
  PORT: ['7070', 'The port to listen on. With 0, any free one'],
  LEASEHOLD_PUBLIC_URL: [
    '`http://HOST:PORT`',
    'The address that users reach, with no path. It is the OAuth issuer and the base of links',
  ],
  DATABASE_URL: [
    'the private cluster',
    'A UTF8 database on PostgreSQL 15 or newer. Set it up once with `leasehold migrate --apply`',
  ],
  LEASEHOLD_FAILOVER: [
    '`lossy`',
    'Set it to `lossless` if a promoted standby always has every commit. Then no grant waits after a failover',
  ],
  SMTP_URL: ['none', 'The `smtp://` or `smtps://` server that sends mail. It needs `LEASEHOLD_MAIL_FROM`'],
  LEASEHOLD_MAIL_FROM: ['none', 'The sender of mail, such as `Example <licences@example.com>`. It needs `SMTP_URL`'],
  REDIS_URL: ['none', 'A Redis through which servers wake each other at once. Nothing depends on it'],
  LEASEHOLD_DATA_DIR: [
    "the user's data directory, or `/var/lib/leasehold` for root",
    "The folder for the private cluster, backups and the command line's tokens",
  ],
  LEASEHOLD_DAILY_BACKUPS: [
    '7',
    'How many daily backups of the private cluster to keep. With 0, none is made or deleted',
  ],
  LEASEHOLD_ADMIN_TOKEN: ['none', 'While it is set, it works as a token of the user `admin`. 32 characters or more'],
  LEASEHOLD_TRUST_PROXY: ['none', 'Comma-separated addresses or CIDR ranges whose `X-Forwarded-For` is believed'],
  LICENSE_LEASE_TTL_SECONDS: ['120', "How long a seat's lease lasts, from 60 to 600"],
  LICENSE_LEASE_HEARTBEAT_SECONDS: [
    'a quarter of the TTL, at most 30',
    'How often programs renew their seats: at least 5, and below half the TTL',
  ],
  SUBSCRIPTION_SYNC_SECRET: ['none', 'The secret that subscription gateways share with the server'],
  SUBSCRIPTION_SYNC_SECRET_PREVIOUS: ['none', 'The former secret, which is accepted too while you change over'],
} as const satisfies Variables;

export const GATEWAY_VARIABLES = {
  LEASEHOLD_GATEWAY_UPSTREAM: [
    'required',
    "The main server's URL. Use HTTPS between machines, since keys and documents travel over it",
  ],
  SUBSCRIPTION_SYNC_SECRET: ['required', "The main server's secret"],
  HOST: SERVER_VARIABLES.HOST,
  PORT: ['7071', SERVER_VARIABLES.PORT[1]],
  LEASEHOLD_GATEWAY_DIR: [
    '`gateway/` in the data directory',
    'The folder for the snapshot and the saved events. Give each gateway its own',
  ],
  LEASEHOLD_GATEWAY_TIMEOUT_MS: ['3000', 'How long a fetch waits for the main server, from 100 to 15,000'],
  LEASEHOLD_GATEWAY_SNAPSHOT_SECONDS: ['60', 'The time between snapshots, from 1 to 86,400'],
  LEASEHOLD_TRUST_PROXY: SERVER_VARIABLES.LEASEHOLD_TRUST_PROXY,
} as const satisfies Variables;

export const CLI_VARIABLES = {
  LEASEHOLD_URL: [
    'the server last signed in to, unless `LEASEHOLD_TOKEN` is set, and otherwise the local one',
    'The server to call',
  ],
  LEASEHOLD_TOKEN: [
    'the sign-in saved for that server, or the admin token in the data directory for the local one',
    'The token to send',
  ],
  LEASEHOLD_DATA_DIR: SERVER_VARIABLES.LEASEHOLD_DATA_DIR,
  LEASEHOLD_EXECUTOR_SECRET: ['none', "The executor's secret, which `leasehold executor serve` needs"],
  HTTPS_PROXY: [
    'none',
    'The HTTP proxy through which to reach an `https://` server, with `user:password@` if it needs that. An `http://` server is always reached directly. `https_proxy` goes first',
  ],
  NO_PROXY: ['none', 'Comma-separated host names that are reached without the proxy, each with its subdomains, or `*`'],
  NODE_EXTRA_CA_CERTS: ['none', "A file of further certificate authorities to trust, such as your company's"],
} as const satisfies Variables;

export type Variable = keyof typeof SERVER_VARIABLES | keyof typeof GATEWAY_VARIABLES | keyof typeof CLI_VARIABLES;
