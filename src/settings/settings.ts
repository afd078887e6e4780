import { dataDirectory } from './data-directory.ts';
import {
  readAddressRanges,
  readChoice,
  readInteger,
  readOrigin,
  readSecret,
  readText,
  readUrl,
} from './environment.ts';
import { type MailSettings, readMailSettings } from './mail.ts';

export interface LeaseSettings {
  readonly ttlSeconds: number;
  readonly heartbeatSeconds: number;
}

export interface Settings {
  readonly host: string;
  readonly port: number;
  readonly publicUrl: string | undefined;
  readonly databaseUrl: string | undefined;
  /** The operator promotes only standbys that have every commit. */
  readonly losslessFailover: boolean;
  readonly redisUrl: string | undefined;
  readonly dataDir: string;
  /** How many daily backups of the private cluster are kept. With 0, none is made. */
  readonly dailyBackups: number;
  readonly adminToken: string | undefined;
  readonly trustedProxies: string[];
  readonly lease: LeaseSettings;
  /** Undefined where no mail is sent. */
  readonly mail: MailSettings | undefined;
  /** The present secret, then the previous one. */
  readonly subscriptionSecrets: string[];
}

export const DEFAULT_HOST = '127.0.0.1';
export const DEFAULT_PORT = 7070;
export const SHORTEST_TTL_SECONDS = 60;
export const LONGEST_TTL_SECONDS = 600;

function readLeaseSettings(env: NodeJS.ProcessEnv): LeaseSettings {
  const ttlSeconds = readInteger(env, 'LICENSE_LEASE_TTL_SECONDS', SHORTEST_TTL_SECONDS, LONGEST_TTL_SECONDS) ?? 120;
  // Strictly below half the TTL, so that a lease outlives one lost heartbeat.
  const slowestHeartbeat = Math.ceil(ttlSeconds / 2) - 1;
  const heartbeatSeconds =
    readInteger(env, 'LICENSE_LEASE_HEARTBEAT_SECONDS', 5, slowestHeartbeat) ??
    Math.min(30, Math.floor(ttlSeconds / 4));
  return { ttlSeconds, heartbeatSeconds };
}

export function readSubscriptionSecrets(env: NodeJS.ProcessEnv): string[] {
  const present = readText(env, 'SUBSCRIPTION_SYNC_SECRET');
  const previous = readText(env, 'SUBSCRIPTION_SYNC_SECRET_PREVIOUS');
  return present ? [present, ...(previous ? [previous] : [])] : [];
}

export function readSettings(env: NodeJS.ProcessEnv): Settings {
  return {
    host: readText(env, 'HOST') ?? DEFAULT_HOST,
    port: readInteger(env, 'PORT', 0, 65535) ?? DEFAULT_PORT,
    publicUrl: readOrigin(env, 'LEASEHOLD_PUBLIC_URL'),
    databaseUrl: readUrl(env, 'DATABASE_URL', ['postgres', 'postgresql']),
    losslessFailover: readChoice(env, 'LEASEHOLD_FAILOVER', ['lossy', 'lossless']) === 'lossless',
    redisUrl: readUrl(env, 'REDIS_URL', ['redis', 'rediss']),
    dataDir: dataDirectory(env),
    dailyBackups: readInteger(env, 'LEASEHOLD_DAILY_BACKUPS', 0, 10_000) ?? 7,
    adminToken: readSecret(env, 'LEASEHOLD_ADMIN_TOKEN'),
    trustedProxies: readAddressRanges(env, 'LEASEHOLD_TRUST_PROXY'),
    lease: readLeaseSettings(env),
    mail: readMailSettings(env),
    subscriptionSecrets: readSubscriptionSecrets(env),
  };
}

export function httpUrl(host: string, port: number): string {
  return `http://${host.includes(':') ? `[${host}]` : host}:${port}`;
}
