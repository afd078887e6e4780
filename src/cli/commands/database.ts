import type { Command } from 'commander';
import { dataPaths } from '../../data-directory.ts';
import { readSettings } from '../../settings.ts';

interface MigrateFlags {
  readonly apply?: boolean;
  readonly serviceStopped?: boolean;
  readonly backup?: string;
}

/** Runs `work` on DATABASE_URL, or else on the private cluster. */
export async function withDatabaseUrl(work: (url: string, backupDirectory: string) => Promise<void>): Promise<void> {
  const { databaseUrl, dataDir } = readSettings(process.env);
  const { backups } = dataPaths(dataDir);
  if (databaseUrl) return work(databaseUrl, backups);
  const { reachCluster } = await import('../../db/cluster/cluster.ts');
  const cluster = await reachCluster(dataDir);
  await work(cluster.url, backups).finally(cluster.stop);
}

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
}
