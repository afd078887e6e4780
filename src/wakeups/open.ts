import type { Logger } from 'pino';
import type { Database } from '../db/database.ts';
import type { Settings } from '../settings.ts';
import { Wakeups } from './wakeups.ts';

export async function openWakeups(_settings: Settings, _db: Database, _log: Logger): Promise<Wakeups> {
  return new Wakeups();
}
