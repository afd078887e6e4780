import { join, resolve } from 'node:path';
import { dataDirectory } from '../../settings/data-directory.ts';
import { badSetting, readAddressRanges, readInteger, readOrigin, readText } from '../../settings/environment.ts';
import { DEFAULT_HOST, readSubscriptionSecrets } from '../../settings/settings.ts';

export interface GatewaySettings {
  readonly upstreamUrl: string;
  /** How long a fetch waits for the main server before the snapshot answers it. */
  readonly timeoutMs: number;
  readonly secret: string;
  readonly host: string;
  readonly port: number;
  readonly stateDirectory: string;
  readonly snapshotIntervalMs: number;
  readonly trustedProxies: string[];
}

export function readStateDirectory(env: NodeJS.ProcessEnv): string {
  return resolve(readText(env, 'LEASEHOLD_GATEWAY_DIR') ?? join(dataDirectory(env), 'gateway'));
}

export function readGatewaySettings(env: NodeJS.ProcessEnv): GatewaySettings {
  const upstreamUrl = readOrigin(env, 'LEASEHOLD_GATEWAY_UPSTREAM');
  if (!upstreamUrl)
    throw badSetting('LEASEHOLD_GATEWAY_UPSTREAM', "the main server's URL, such as https://example.com");
  const [secret] = readSubscriptionSecrets(env);
  if (!secret) throw badSetting('SUBSCRIPTION_SYNC_SECRET', 'set, to the secret that the main server has');
  return {
    upstreamUrl,
    timeoutMs: readInteger(env, 'LEASEHOLD_GATEWAY_TIMEOUT_MS', 100, 15_000) ?? 3000,
    secret,
    host: readText(env, 'HOST') ?? DEFAULT_HOST,
    port: readInteger(env, 'PORT', 0, 65535) ?? 7071,
    stateDirectory: readStateDirectory(env),
    snapshotIntervalMs: (readInteger(env, 'LEASEHOLD_GATEWAY_SNAPSHOT_SECONDS', 1, 86_400) ?? 60) * 1000,
    trustedProxies: readAddressRanges(env, 'LEASEHOLD_TRUST_PROXY'),
  };
}
