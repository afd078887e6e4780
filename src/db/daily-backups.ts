/**
 * The private cluster's own backups, one for each day (in UTC) on which it runs.
 *
 * The promise: a file is deleted only if it has the name that this gives, and only once a newer backup is on disk.
 */
import { mkdir, readdir, rm, statfs } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { Gauge, type Registry } from 'prom-client';
import { writeBackup } from './backup.ts';
import { withClient } from './connections/client.ts';

const PREFIX = 'daily';
const NAME = new RegExp(`^${PREFIX}-\\d{4}-\\d\\d-\\d\\dT\\d\\d-\\d\\d-\\d\\d-\\d{3}Z\\.dump(\\.partial)?$`);
const CHECK_MS = 3_600_000;
const FAILING = 'leasehold_backup_failing';

interface DailyBackups {
  readonly url: string;
  readonly directory: string;
  readonly kept: number;
  readonly log: Logger;
}

/** The backups usually share the database's disk, and filling that would stop every commit. */
async function requireRoom(url: string, directory: string): Promise<void> {
  const { rows } = await withClient(url, (client) =>
    client.query('select pg_database_size(current_database()) as size'),
  );
  const { bavail, bsize } = await statfs(directory);
  if (bavail * bsize < Number(rows[0].size))
    throw new Error(`${directory} has less free space than the database takes.`);
}

export async function backUpIfDue({ url, directory, kept, log }: DailyBackups, signal?: AbortSignal): Promise<void> {
  const remove = (names: string[]): Promise<unknown> => Promise.all(names.map((name) => rm(join(directory, name))));
  await mkdir(directory, { recursive: true, mode: 0o700 });
  const names = (await readdir(directory)).filter((name) => NAME.test(name));
  // What a killed server left unfinished.
  await remove(names.filter((name) => name.endsWith('.partial')));
  const newestFirst = names
    .filter((name) => name.endsWith('.dump'))
    .sort()
    .reverse();
  const today = new Date().toISOString().slice(0, 10);
  if (newestFirst.some((name) => name.includes(today))) return;

  await requireRoom(url, directory);
  const backup = await writeBackup(url, directory, { prefix: PREFIX, signal });
  const removed = newestFirst.slice(kept - 1);
  await remove(removed);
  log.info({ backup, removed }, 'The daily backup was written');
}

export function backupFailingGauge(metrics: Registry): Gauge {
  return new Gauge({
    name: FAILING,
    help: '1 from a daily backup that failed until the next that succeeds',
    registers: [metrics],
  });
}

/** Returns the function that stops it. A new database has nothing to lose yet, and waits for the next check. */
export function startDailyBackups(backups: DailyBackups, metrics: Registry, isNew: boolean): () => Promise<void> {
  const failing = backupFailingGauge(metrics);
  const stopping = new AbortController();
  const { signal } = stopping;
  const running = (async (): Promise<void> => {
    for (let pause = isNew ? CHECK_MS : 0; await sleep(pause, true, { signal }).catch(() => false); pause = CHECK_MS) {
      try {
        await backUpIfDue(backups, signal);
        failing.set(0);
      } catch (err) {
        if (signal.aborted) return;
        failing.set(1);
        backups.log.error({ err }, 'The daily backup failed, and will be tried again in an hour');
      }
    }
  })();
  return () => {
    stopping.abort();
    return running;
  };
}

/** False too in a process that makes no daily backups. */
export async function isBackupFailing(metrics: Registry): Promise<boolean> {
  const gauge = await metrics.getSingleMetric(FAILING)?.get();
  return gauge?.values[0]?.value === 1;
}
