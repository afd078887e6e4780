import { execFile } from 'node:child_process';
import { rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import t from 'tap';
import { newestPostgres } from '../../src/db/cluster/binaries.ts';
import { startCluster } from '../../src/db/cluster/cluster.ts';
import { withClient } from '../../src/db/migrations/migrate.ts';
import { recover } from '../../src/recovery/recover.ts';
import { apiAs } from '../support/api.ts';
import { temporaryDirectory } from '../support/cli.ts';
import { useOwnCluster } from '../support/database.ts';
import { device, licensedPair } from '../support/licensing.ts';
import { startServer } from '../support/server.ts';

const run = promisify(execFile);

// A standby refuses a primary whose limits are above its own, so these are PostgreSQL's defaults.
useOwnCluster(t, { wal_level: 'replica', max_wal_senders: 10, max_connections: 100, full_page_writes: 'on' });

/** A hot standby that receives nothing after its base backup. Resolves to the URL of its copy of the database. */
async function cutOffStandby(t, { url, name }) {
  const dataDir = temporaryDirectory(t);
  const path = join(dataDir, 'postgres');
  const flags = [`--dbname=${url}`, `--pgdata=${path}`, '--checkpoint=fast', '--no-sync'];
  await run(join(newestPostgres().directory, 'pg_basebackup'), flags);
  writeFileSync(join(path, 'standby.signal'), '');
  rmSync(join(path, '.s.PGSQL.5432.lock'));
  const { uid, gid } = statSync(decodeURIComponent(new URL(url).hostname));
  await run('chown', ['-R', `${uid}:${gid}`, path]);
  const standby = await startCluster(dataDir);
  t.teardown(standby.stop);
  return standby.url.replace(/postgres$/, name);
}

t.test('a standby that missed a grant gives the seat out only after that window, under a higher token', async (t) => {
  const { server, database, customer, authorization_id, laptop } = await licensedPair(t);
  const url = await cutOffStandby(t, database);
  const sql = (text, values?) => withClient(url, (client) => client.query(text, values));
  const lost = await laptop.acquire();
  await server.stop();

  await t.rejects(recover(url, 120), /still a standby/);
  await sql('select pg_promote()');
  t.has((await sql('select generation from leases')).rows, [{ generation: '0' }]);
  await recover(url, 120);

  const promoted = await startServer(t, { database: { url } });
  const desktop = device(apiAs(promoted.url, customer.token), authorization_id);
  t.has(await desktop.tryAcquire(), { error: 'lease_conflict', retry_after: lost.expires_at });
  await sql('update test_clock set at = $1', [lost.expires_at]);
  t.ok((await desktop.acquire()).generation > lost.generation);
});
