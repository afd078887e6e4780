import { readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { startCluster } from '../../../src/db/cluster/cluster.ts';
import { copyOfDirectory, facts, loadDatabase } from '../../release/fixture.ts';
import { apiAs } from '../../support/api.ts';
import { runCli, startServeProcess } from '../../support/cli.ts';

t.test("serve upgrades the release's data directory, whose saved sign-in and admin token still work", async (t) => {
  const dataDir = copyOfDirectory(t, 'data');
  // A cluster's own files open only under the version of PostgreSQL that made them, so the fixture has none.
  const cluster = await startCluster(dataDir, { durable: false });
  await loadDatabase(cluster.url).finally(cluster.stop);
  const env = { LEASEHOLD_DATA_DIR: dataDir, LEASEHOLD_DAILY_BACKUPS: '0' };
  // Workers would send to the ports on record, which are no longer ours.
  const { url } = await startServeProcess(t, env, ['--no-workers']);
  t.match(readdirSync(join(dataDir, 'backups')), [/\.dump$/]);
  const whoami = async () => JSON.parse((await runCli(t, ['whoami', '--json'], env)).stdout);
  const mayLock = (scopes) => scopes.includes('locks');

  // A sign-in is saved under its server's address, and this server has a new port.
  const login = (name) => join(dataDir, 'logins', encodeURIComponent(name));
  renameSync(login(facts.url), login(url));
  writeFileSync(login('latest'), readFileSync(login('latest'), 'utf8').replace(facts.url, url));
  const user = await whoami();
  t.same([user.name, mayLock(user.scopes)], [facts.accounts.user.name, true]);

  t.match(await runCli(t, ['logout'], env), { code: 0 });
  const admin = await whoami();
  t.same([admin.name, mayLock(admin.scopes)], ['admin', true]);
  const named = await apiAs(url, facts.accounts.namedToken).get('/account');
  t.equal(mayLock(named.scopes), false, 'a token that was issued for less gains nothing');
  t.equal(readFileSync(join(dataDir, 'admin-token'), 'utf8').trim(), facts.adminToken);
});
