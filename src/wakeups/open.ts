import type { Logger } from 'pino';
import type { Database } from '../db/database.ts';
import type { Settings } from '../settings/settings.ts';
import { PostgresRelay } from './postgres-relay.ts';
import { Wakeups } from './wakeups.ts';

const NOTIFY_PAUSE_MS = 25;
const NOTIFY_PAUSE_BESIDE_REDIS_MS = 250;

/** Every topic goes through PostgreSQL even beside Redis, so nobody has to find out who can still reach Redis. */
export async function openWakeups(
  { redisUrl }: Pick<Settings, 'redisUrl'>,
  { url }: Pick<Database, 'url'>,
  log: Logger,
): Promise<Wakeups> {
  const wakeups = new Wakeups();
  const { wake } = wakeups;
  if (redisUrl) {
    const { openRedisRelay } = await import('./redis-relay.ts');
    wakeups.relayThrough(openRedisRelay(redisUrl, wake, log));
  }
  const pauseMs = redisUrl ? NOTIFY_PAUSE_BESIDE_REDIS_MS : NOTIFY_PAUSE_MS;
  const postgres = new PostgresRelay({ url, pauseMs, wake, log });
  await postgres.open();
  wakeups.relayThrough(postgres);
  return wakeups;
}
