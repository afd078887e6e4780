import { existsSync } from 'node:fs';
import { type Command, InvalidArgumentError } from 'commander';
import type { Incident } from '../../recovery/incidents.ts';
import { dataPaths } from '../../settings/data-directory.ts';
import { LONGEST_TTL_SECONDS, readSettings, SHORTEST_TTL_SECONDS } from '../../settings/settings.ts';

interface MigrateFlags {
  readonly apply?: boolean;
  readonly serviceStopped?: boolean;
  readonly backup?: string;
}

interface RecoverFlags {
  readonly from?: string;
  readonly longestTtl?: number;
}

/** Runs `work` on DATABASE_URL, or else on the private cluster. */
async function withDatabaseUrl<Result>(
  work: (url: string, backupDirectory: string) => Promise<Result>,
): Promise<Result> {
  const { databaseUrl, dataDir } = readSettings(process.env);
  const { backups } = dataPaths(dataDir);
  if (databaseUrl) return work(databaseUrl, backups);
  const { joinOrStartCluster } = await import('../../db/cluster/cluster.ts');
  const cluster = await joinOrStartCluster(dataDir);
  return work(cluster.url, backups).finally(cluster.stop);
}

/** The same, for a command that has no use for a new, empty cluster. */
export const withExistingDatabase: typeof withDatabaseUrl = (work) => {
  const { databaseUrl, dataDir } = readSettings(process.env);
  if (databaseUrl || existsSync(dataPaths(dataDir).cluster)) return withDatabaseUrl(work);
  throw new Error(`${dataDir} holds no database. Set LEASEHOLD_DATA_DIR or DATABASE_URL as the server has it.`);
};

async function runMigrate(
  url: string,
  directory: string,
  { apply, serviceStopped = false, backup }: MigrateFlags,
): Promise<string[]> {
  const { migrate, rehearse } = await import('../../db/migrations/migrate.ts');
  const report = apply
    ? await migrate(url, { serviceStopped, backup: backup ? { existingFile: backup } : { directory } })
    : { applied: await rehearse(url), backup: undefined };
  if (report.applied.length === 0) return ['The database is up to date. Nothing was changed.'];
  return [
    ...report.applied.map((name) => `${apply ? 'applied' : 'rehearsed'}: ${name}`),
    ...(report.backup ? [`backup: ${report.backup}`] : []),
    'integrity: ok',
    ...(apply ? [] : ['That was a rehearsal on a scratch copy. Add --apply to change the database.']),
  ];
}

function parseTtl(text: string): number {
  const seconds = Number(text);
  if (Number.isInteger(seconds) && seconds >= SHORTEST_TTL_SECONDS && seconds <= LONGEST_TTL_SECONDS) return seconds;
  throw new InvalidArgumentError(`Give a whole number from ${SHORTEST_TTL_SECONDS} to ${LONGEST_TTL_SECONDS}.`);
}

type Recovery = Incident & { replaced?: string };

async function runRecover({ from, longestTtl }: RecoverFlags): Promise<Recovery> {
  const { recover, restore, restorePrivateCluster } = await import('../../recovery/recover.ts');
  const settings = readSettings(process.env);
  if (from === undefined) return withExistingDatabase((url) => recover(url, settings, longestTtl));
  if (settings.databaseUrl) return restore(settings.databaseUrl, from, settings, longestTtl);
  return restorePrivateCluster(from, settings, longestTtl);
}

function describeRecovery({ held_until, jobs_in_doubt, replaced }: Recovery): string[] {
  return [
    ...(replaced ? [`The cluster that was here is kept in ${replaced}`] : []),
    'fencing tokens raised, and holders on record keep running',
    `no seat, lock or key is granted before: ${held_until}`,
    `jobs in doubt: ${jobs_in_doubt}${jobs_in_doubt > 0 ? ' (see: leasehold job list --unfinished)' : ''}`,
    'Leasehold can be started now. Repeat any revocation or refund that the data is too old to hold.',
  ];
}

export function addDatabaseCommands(program: Command): void {
  program
    .command('migrate')
    .description('rehearse the pending migrations on a scratch copy, or apply them')
    .option('--apply', 'change the database')
    .option('--service-stopped', 'confirm that no Leasehold process is running')
    .option('--backup <file>', 'rely on this backup instead of writing one')
    .action((flags: MigrateFlags) =>
      withDatabaseUrl(async (url, directory) => console.log((await runMigrate(url, directory, flags)).join('\n'))),
    );

  program
    .command('backup')
    .description('dump the database, live or stopped, and print the path of the file')
    .argument('[directory]', 'where to write it (default: backups/ in the data directory)')
    .action(async (directory?: string) => {
      const { writeBackup } = await import('../../db/backup.ts');
      console.log(await withExistingDatabase((url, usual) => writeBackup(url, directory ?? usual)));
    });

  program
    .command('recover')
    .summary('restore a backup, or make a restored database safe to serve')
    .description(
      'Restore a backup, or make a restored database safe to serve. It is harmless to run it twice. It refuses while a ' +
        'Leasehold process is connected, but cannot see one that serves the old database, so stop that yourself.',
    )
    .option('--from <file>', 'first restore this backup, into the private cluster or an empty DATABASE_URL')
    .option('--longest-ttl <seconds>', 'a LICENSE_LEASE_TTL_SECONDS that a server was given after the backup', parseTtl)
    .action(async (flags: RecoverFlags) => console.log(describeRecovery(await runRecover(flags)).join('\n')));
}
