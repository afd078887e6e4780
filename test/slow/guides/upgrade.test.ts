/** Follows the changelog on a running installation of release 0.1.0, which is built from git's history. */
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import t from 'tap';
import { buildRelease, hasRelease } from '../../release/make/release.ts';
import { fetchFeed, SECRET, subscribe } from '../../subscriptions/feeds.ts';
import { gatewayEnv, startGatewayProcess } from '../../subscriptions/gateways.ts';
import { apiAs } from '../../support/api.ts';
import { startCli, startServeProcess, temporaryDirectory } from '../../support/cli.ts';
import { emptyDatabase } from '../../support/database.ts';
import { approve, PASSWORD } from '../../support/form-browser.ts';
import { openGuide } from '../../support/guide.ts';
import { openShop } from '../../support/licensing.ts';
import { mismatches } from '../../support/mismatches.ts';
import { ADMIN_TOKEN } from '../../support/server.ts';
import { until } from '../../support/until.ts';

t.setTimeout(900_000);
const skip = !hasRelease() && 'this clone lacks the commit of release 0.1.0: run "git fetch --unshallow"';
const root = temporaryDirectory(t);
if (!skip) buildRelease(root);
const old = { main: join(root, 'dist/src/cli/main.js') };

/** Resolves to what holds one customer's seat on a new computer, with the release's client.
 * `generations` lists each start of the work. */
async function installPrograms(t, admin) {
  const { LicenseClient, FileStore } = await import(pathToFileURL(join(root, 'dist/src/client/index.js')).href);
  const shop = await openShop(admin);
  const customer = { name: 'ada', password: PASSWORD };
  await admin.post('/admin/users', { ...customer, role: 'customer' });
  const proofKeys = (await admin.get('/admin/proof-keys')).keys.map(({ public_key }) => public_key);
  const openBrowser = async (address) => void (await fetch((await approve(address, customer)).leftFor));

  return async function hold(options = {}) {
    const store = new FileStore(temporaryDirectory(t));
    const client = new LicenseClient({ url: admin.url, clientId: shop.client_id, store, proofKeys });
    await client.ensureSignedIn({ openBrowser });
    const license = (await client.findLicense()) ?? (await client.activate(await shop.issueCode()));
    const generations = [];
    const work = (signal, { generation }) => generations.push(generation) && once(signal, 'abort');
    const seat = client.holdSeat(license, { work, ...options });
    t.teardown(() => seat.close());
    await until(() => seat.status.state === 'held');
    return { seat, generations, authorization_id: license.authorization_id };
  };
}

async function upgrade(t, databaseEnv) {
  const env = {
    LEASEHOLD_DATA_DIR: temporaryDirectory(t),
    LEASEHOLD_ADMIN_TOKEN: ADMIN_TOKEN,
    LICENSE_LEASE_HEARTBEAT_SECONDS: '5',
    SUBSCRIPTION_SYNC_SECRET: SECRET,
    ...databaseEnv,
  };
  if (env.DATABASE_URL) await startCli(t, ['migrate', '--apply'], env, old).exited;
  const server = await startServeProcess(t, env, [], old);
  const { url } = server;
  const guide = await openGuide(t, 'CHANGELOG.md', { server: null, env: { ...env, PORT: new URL(url).port } });
  const admin = apiAs(url, ADMIN_TOKEN);

  const hold = await installPrograms(t, admin);
  const laptop = await hold();

  await admin.put('/admin/inventory', { source: 'beds: { rack-1: { devices: { dut: {} } } }' });
  const run = (...args) =>
    startCli(t, ['run', '--bed', 'rack-1', ...args], { LEASEHOLD_URL: url, LEASEHOLD_TOKEN: ADMIN_TOKEN }, old);
  const done = join(temporaryDirectory(t), 'done');
  const holder = run('--', 'sh', '-c', `echo started; until [ -e ${done} ]; do sleep 0.2; done`);
  await holder.printed(/started/);
  const waiter = run('--wait', '--', 'echo', 'my turn');
  await waiter.printed(/wait/i);

  const kiosk = await subscribe(admin, { label: 'kiosk' });
  const gateway = await startGatewayProcess(t, gatewayEnv(t, url), old);
  await gateway.hasSnapshot();

  t.match(await guide.runNextBlock(), /^rehearsed: .*^integrity: ok/ms);
  server.child.kill('SIGTERM');
  await server.exited;
  const stoppedAt = Date.now();
  t.has(await fetchFeed(gateway.url, kiosk.key), { status: 200 }, 'the gateway serves while the server is down');
  const [, backup] = /^backup: (.*)\nintegrity: ok/m.exec(await guide.runNextBlock());
  await guide.runToEnd();
  await guide.printed(/serving on/, { seconds: 60 });
  t.comment(`The server was down for ${Date.now() - stoppedAt} ms`);

  const deadline = async () => (await admin.get(`/admin/authorizations/${laptop.authorization_id}`)).held_until;
  const before = await deadline();
  await until(async () => (await deadline()) > before);
  t.same([laptop.seat.check(), laptop.generations], [true, [1]], 'the program renews its seat, and never paused');
  const desktop = await hold({ takeOver: true });
  t.has(await laptop.seat.ended, { code: 'lease_revoked' }, 'another signs in and takes over');
  t.same(desktop.generations, [2]);

  t.same([holder.child.exitCode, waiter.output.stdout], [null, ''], 'the run still holds its bed');
  writeFileSync(done, '');
  t.has(await holder.exited, { code: 0 });
  t.has(await waiter.exited, { code: 0, stdout: 'my turn\n' }, 'and its waiter gets it next');

  await gateway.drained();
  t.has(await fetchFeed(gateway.url, kiosk.key), { status: 200 });
  await until(async () => (await kiosk.records()).length === 2);
  t.same(await mismatches(admin), []);

  const back = await startCli(t, ['recover', '--from', backup], {}, old).exited;
  t.match(back, { code: 0, stdout: 'can be started' }, 'the release can restore the backup');
}

t.test('on the private cluster', { skip }, (t) => upgrade(t, {}));
t.test('on a DATABASE_URL', { skip }, async (t) => upgrade(t, { DATABASE_URL: (await emptyDatabase(t)).url }));
