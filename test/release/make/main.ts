/**
 * Writes test/release/0.1.0/ by using that release, from git's history, as its users would. Every secret in it is made
 * here and guards nothing. Run it again only to add a kind of data.
 */
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { makeAccounts } from './accounts.ts';
import { makeFeeds } from './feeds.ts';
import { makeLab } from './lab.ts';
import { makeClientStore, makeLicences, openShop } from './licences.ts';
import { makePastRecovery } from './recovery.ts';
import { checkOutRelease } from './release.ts';
import { openSite } from './site.ts';
import { makeWork } from './work.ts';

const FIXTURE = fileURLToPath(new URL('../0.1.0', import.meta.url));

/** As plain statements, which any version of PostgreSQL loads with no psql. */
async function dumpDatabase({ release, dataDir }) {
  const cluster = await release.reachCluster(dataDir);
  const flags = [`--dbname=${cluster.url}`, '--rows-per-insert=100', '--no-owner', '--no-acl'];
  const sql = execFileSync(join(release.newestPostgres().directory, 'pg_dump'), flags, { maxBuffer: 2 ** 26 });
  await cluster.stop();
  return sql.toString().replace(/^(\\(un)?restrict .*|SET transaction_timeout .*)\n/gm, '');
}

async function make(t, release, out) {
  const site = await openSite(t, release);
  const recovery = await makePastRecovery(site);
  const shop = await openShop(site);
  const lab = await makeLab(site);
  const facts = {
    url: site.url,
    adminToken: site.admin.token,
    recovery,
    accounts: await makeAccounts(site, shop),
    licences: await makeLicences(site, shop),
    client: await makeClientStore(site, shop, join(out, 'client')),
    feeds: await makeFeeds(site, join(out, 'gateway')),
    work: await makeWork(site, shop),
    lab: await lab.queue(),
    repeats: site.repeats,
  };
  await site.stop();
  writeFileSync(join(out, 'facts.json.gz'), gzipSync(JSON.stringify({ stoppedAt: new Date(), ...facts }, null, 2)));
  writeFileSync(join(out, 'database.sql.gz'), gzipSync(await dumpDatabase(site)));
  cpSync(await site.cli('backup'), join(out, 'backup.dump'));
  for (const name of ['admin-token', 'server-url', 'logins']) {
    cpSync(join(site.dataDir, name), join(out, 'data', name), { recursive: true });
  }
}

const scratch = mkdtempSync(join(tmpdir(), 'leasehold-release-'));
process.once('exit', () => rmSync(scratch, { recursive: true }));
const release = await checkOutRelease(scratch);
release.tap.setTimeout(0);
release.tap.test('the fixture is made', async (t) => {
  const out = join(scratch, 'fixture');
  mkdirSync(out);
  await make(t, release, out);
  rmSync(FIXTURE, { recursive: true, force: true });
  cpSync(out, FIXTURE, { recursive: true });
});
