/** One fault at a time between a server and its database. */
import { join } from 'node:path';
import pg from 'pg';
import t from 'tap';
import { Database } from '../../../src/db/database.ts';
import { isOutage } from '../../../src/db/faults.ts';
import { createLog } from '../../../src/runtime/log.ts';
import { startBoss } from '../../../src/tasks/pg-boss.ts';
import { urlThrough } from '../../faults/rig/postgres.ts';
import { asksToCommit, startProxy, strikeNext } from '../../faults/rig/proxy.ts';
import { apiAs } from '../../support/api.ts';
import { startServeProcess, temporaryDirectory } from '../../support/cli.ts';
import { migratedDatabase } from '../../support/database.ts';
import { device, openShop } from '../../support/licensing.ts';
import { startServer } from '../../support/server.ts';
import { until } from '../../support/until.ts';

async function proxiedDatabase(t) {
  const database = await migratedDatabase(t);
  const path = join(decodeURIComponent(new URL(database.url).hostname), '.s.PGSQL.5432');
  const proxy = await startProxy(t, () => ({ path }));
  return { database, proxy, url: urlThrough(proxy, database.name) };
}

async function twoSeats({ admin }) {
  const shop = await openShop(admin);
  const sales = [await shop.sell(), await shop.sell()];
  return sales.map(({ customer, authorization_id }) => ({ customer, ...device(customer, authorization_id) }));
}

const commitOf = (seat) => (bytes) => asksToCommit(bytes) && bytes.includes(seat.authorization_id);

t.test('a frozen server delays the seats that it had locked by at most 5 s, and the others not at all', async (t) => {
  const { database, proxy, url } = await proxiedDatabase(t);
  const healthy = await startServer(t, { database });
  const frozen = await startServeProcess(t, { DATABASE_URL: url }, ['--no-workers']);
  const [locked, other] = await twoSeats(healthy);
  const [lockedLease, otherLease] = [await locked.acquire(), await other.acquire()];
  const atFrozen = device(apiAs(frozen.url, locked.customer.token), locked.authorization_id, locked.device_id);

  // It is stopped just before the statement that locks the seat reaches the database.
  const stopped = new Promise((resolve) => {
    proxy.intercept = (_link, bytes) => {
      if (bytes.includes(locked.authorization_id)) resolve(frozen.child.kill('SIGSTOP'));
    };
  });
  const interrupted = atFrozen.tryHeartbeat(lockedLease);
  await stopped;
  proxy.intercept = undefined;
  const lockers = 'select from leases join pg_stat_activity on backend_xid = xmax where key = $1';
  const isLocked = async () => (await database.sql(lockers, [locked.authorization_id])).length > 0;
  await until(isLocked);

  const delayed = locked.tryHeartbeat(lockedLease);
  await other.heartbeat(otherLease);
  t.ok(await isLocked(), 'the other seat is answered while the lock still stands');
  t.has(await delayed, { status: 200 }, 'the locked seat is answered while the server is still frozen');

  const [limit] = await healthy.app.services.batchDb.query(
    `select setting::int as ms from pg_settings where name = 'idle_in_transaction_session_timeout'`,
  );
  t.ok(limit.ms > 0 && limit.ms < 5000, 'the database ends its transaction within 5 s');

  frozen.child.kill('SIGCONT');
  t.has(await interrupted, { status: 503 }, 'once thawed, it acknowledges nothing');
  t.has(await atFrozen.tryHeartbeat(lockedLease), { status: 200 }, 'and it serves again');
});

t.test("a hung connection does not stop a server's seats", async (t) => {
  const { proxy, url } = await proxiedDatabase(t);
  const server = await startServer(t, { database: { url } });
  const [caught, other] = await twoSeats(server);
  const lease = await caught.acquire();

  const hung = strikeNext(proxy, commitOf(caught), (link) => link.hang());
  const answered = [];
  const stuck = caught.tryHeartbeat(lease).finally(() => answered.push('stuck'));
  const link = await hung;
  await other.acquire().then(() => answered.push('other seat'));
  await caught.heartbeat(lease).then(() => answered.push('same seat'));
  link.cut();
  t.has(await stuck, { status: 503 });
  t.same(answered, ['other seat', 'same seat', 'stuck']);
});

t.test('a request that is given a connection which has hung is served on another', async (t) => {
  const { proxy, url } = await proxiedDatabase(t);
  const db = new Database({ url, connections: 1, log: createLog({ write() {} }) });
  await db.query('create table written (n int)');
  for (const link of proxy.links) link.hang();
  await db.transaction((tx) => tx.query('insert into written values (1)'));
  t.same(await db.query('table written'), [{ n: 1 }]);
  await db.close();
});

t.test('a connection that is cut while the job queue sets it up does not end the process', async (t) => {
  const { proxy, url } = await proxiedDatabase(t);
  const isSetUp = (bytes) => bytes.includes('synchronous_commit');
  const cut = strikeNext(proxy, isSetUp, (link) => link.cut());
  const boss = await startBoss(url, createLog({ write() {} }), false);
  await cut;
  t.ok(await boss.isInstalled());
  await boss.stop();
});

t.test('a connection that is cut at COMMIT is a 503, and the retry gets the one lease', async (t) => {
  const { database, proxy, url } = await proxiedDatabase(t);
  const [early, late] = await twoSeats(await startServer(t, { database: { url } }));
  const cuts = [
    [early, (link, bytes) => link.cutBeforeCommit(bytes), 0],
    [late, (link, bytes) => link.cutAfterCommit(bytes, () => {}), 1],
  ];
  for (const [seat, cut, generation] of cuts) {
    const attempt = { instance_id: 'the-same-instance-on-both-of-the-tries' };
    strikeNext(proxy, commitOf(seat), cut);
    t.has(await seat.tryAcquire(attempt), { status: 503 });
    t.same(await database.sql('select generation::int from leases where key = $1', [seat.authorization_id]), [
      { generation },
    ]);
    t.has(await seat.acquire(attempt), { generation: 1 });
  }
});

t.test(
  'while the database is away every kind of route answers 503 with Retry-After, and then serves again',
  async (t) => {
    const { database, proxy, url } = await proxiedDatabase(t);
    const server = await startServer(t, { database: { url }, workers: false });
    const [seat] = await twoSeats(server);
    const lease = await seat.acquire();
    const form = { method: 'POST', body: new URLSearchParams({ grant_type: 'refresh_token', client_id: 'x' }) };
    const plain = (path, options?) =>
      fetch(`${server.url}${path}`, options).then(({ status, headers }) => ({
        status,
        headers: Object.fromEntries(headers),
      }));
    const { target } = proxy;
    const outages = {
      'connections are cut': [() => (proxy.target = () => undefined), () => (proxy.target = target)],
      'it is read-only': ['on', 'off'].map(
        (value) => () => database.sql(`alter database ${database.name} set default_transaction_read_only = ${value}`),
      ),
    };
    for (const [name, [begin, end]] of Object.entries(outages)) {
      await begin();
      for (const link of proxy.links) link.cut();
      const answers = await Promise.all([
        seat.tryHeartbeat(lease),
        server.admin.send('GET', '/admin/users'),
        plain('/oauth/token', form),
        plain(`/sub/v2/${'k'.repeat(43)}`),
        plain('/console', { headers: { cookie: 'leasehold_sign_in=x' } }),
      ]);
      t.has(answers, Array(5).fill({ status: 503, headers: { 'retry-after': '1' } }), name);
      t.has(answers[0], { error: 'overloaded', reason: 'database_unavailable' });
      await end();
      t.has(await seat.tryHeartbeat(lease), { status: 200 });
    }
    t.match(server.logLines.join(''), 'The database is unavailable');
  },
);

t.test('a database that nothing listens for is an outage, and a fault in a statement is not', async (t) => {
  const { url } = await migratedDatabase(t);
  const nowhere = `postgresql://${encodeURIComponent(temporaryDirectory(t))}/leasehold`;
  const faults = [nowhere, url].map(async (connectionString) => {
    const pool = new pg.Pool({ connectionString });
    return isOutage(
      await pool
        .query('select 1 / 0')
        .catch((error) => error)
        .finally(() => pool.end()),
    );
  });
  t.same(await Promise.all(faults), [true, false]);
});
