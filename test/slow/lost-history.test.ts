import t from 'tap';
import { recover } from '../../src/recovery/recover.ts';
import { apiAs } from '../support/api.ts';
import { temporaryDirectory } from '../support/cli.ts';
import { device, openShop } from '../support/licensing.ts';
import { startOwnPostgres } from '../support/own-postgres.ts';
import { commandSettings, endHold } from '../support/recovery.ts';
import { startServer } from '../support/server.ts';
import { until } from '../support/until.ts';

const postgres = await startOwnPostgres(t);
let running = 'primary';

async function switchTo(name) {
  await postgres.stop();
  await postgres.start(name);
  running = name;
}

/** A server, and two sold seats: one that is held, and one that is free. */
async function site(t, env = {}) {
  await endHold(postgres);
  await postgres.sql('delete from incidents');
  const options = { database: postgres, env: { LEASEHOLD_DATA_DIR: temporaryDirectory(t), ...env }, workers: false };
  let server = await startServer(t, options);
  const shop = await openShop(server.admin);
  const [held, free] = [await shop.sell(), await shop.sell()];
  const on = ({ customer, authorization_id }) =>
    device(apiAs(server.url, customer.token), authorization_id, 'the-one-device-of-a-seat');
  const known = await on(held).acquire();
  const answered = (send) =>
    until(async () => {
      const answer = await send();
      return answer.status < 500 && answer;
    });
  const incidents = async () =>
    (await postgres.sql('select kind from incidents order by position')).map(({ kind }) => kind);
  return {
    options,
    incidents,
    logged: () => server.logLines.join(''),
    stop: () => server.stop(),
    start: async () => (server = await startServer(t, options)),
    acquire: () => on(free).acquire(),
    tryAcquire: () => answered(() => on(free).tryAcquire()),
    async expectRecovered(kind, lost) {
      const refusal = await this.tryAcquire();
      t.has(refusal, { error: 'lease_conflict', reason: 'recovery' });
      t.ok(refusal.retry_after >= lost.expires_at, 'the hold outlasts the forgotten lease');
      t.has(await answered(() => on(held).tryHeartbeat(known)), { data: { generation: known.generation } });
      t.has(await answered(() => on(free).tryHeartbeat(lost)), { error: 'lease_stale' });
      await endHold(postgres);
      t.ok((await this.tryAcquire()).data.generation > lost.generation);
      t.same(await incidents(), [kind]);
    },
  };
}

t.test('a lagging standby that is promoted under two running servers is recovered once', async (t) => {
  const here = await site(t);
  const other = await startServer(t, { database: postgres });
  await postgres.baseBackup('lagging');
  const lost = await here.acquire();
  await postgres.stop();
  await postgres.makeStandby('lagging');
  await switchTo('lagging');
  await t.rejects(recover(postgres.url, commandSettings(t, postgres)), /still a standby/);
  await postgres.sql('select pg_promote()');
  await until(async () => (await fetch(`${other.url}/readyz`)).ok);
  await here.expectRecovered('failover', lost);
  t.match(here.logged() + other.logLines.join(''), /A standby was promoted/);
  const metrics = await fetch(`${other.url}/metrics`, { headers: { authorization: `Bearer ${other.admin.token}` } });
  t.match(await metrics.text(), 'leasehold_incidents_total{kind="failover"} 1');
});

t.test('a promotion is noticed by a server that has never seen the database', async (t) => {
  const here = await site(t);
  await postgres.baseBackup('unseen');
  const lost = await here.acquire();
  await here.stop();
  await postgres.makeStandby('unseen');
  await switchTo('unseen');
  await postgres.sql('select pg_promote()');
  here.options.env.LEASEHOLD_DATA_DIR = temporaryDirectory(t);
  await here.start();
  await here.expectRecovered('failover', lost);
});

for (const [name, isStopped] of Object.entries({ running: false, stopped: true })) {
  t.test(`files that are copied back under a ${name} server are noticed`, async (t) => {
    const here = await site(t);
    await postgres.baseBackup(name);
    const lost = await here.acquire();
    if (isStopped) await here.stop();
    await switchTo(name);
    if (isStopped) await here.start();
    await here.expectRecovered('rollback', lost);
  });
}

t.test('a crash loses nothing, and holds nothing', async (t) => {
  const here = await site(t);
  await switchTo(running);
  t.has(await here.tryAcquire(), { status: 200 });
  t.same(await here.incidents(), []);
});

t.test('LEASEHOLD_FAILOVER=lossless skips the hold, unless a server knows better', async (t) => {
  const here = await site(t, { LEASEHOLD_FAILOVER: 'lossless' });
  await postgres.stop();
  await postgres.makeStandby(running);
  await postgres.start(running);
  await postgres.sql('select pg_promote()');
  t.has(await here.tryAcquire(), { status: 200 });
  t.same(await here.incidents(), ['lossless_failover']);
  await here.stop();

  const again = await site(t, { LEASEHOLD_FAILOVER: 'lossless' });
  await postgres.baseBackup('not-lossless');
  const lost = await again.acquire();
  await again.stop();
  await (await again.start()).stop();
  await postgres.makeStandby('not-lossless');
  await switchTo('not-lossless');
  await postgres.sql('select pg_promote()');
  await again.start();
  await again.expectRecovered('failover', lost);
});

t.test('a floor that was set under a fast clock is passed by the next one', async (t) => {
  const here = await site(t);
  await postgres.baseBackup('before-fast');
  postgres.setClock(6 * 3600);
  await postgres.baseBackup('fast');
  await postgres.makeStandby('fast');
  await switchTo('fast');
  await postgres.sql('select pg_promote()');
  await here.tryAcquire();
  await endHold(postgres);
  const lost = (await here.tryAcquire()).data;
  t.ok(lost.generation > (Date.now() + 3600_000) * 1000);
  await here.stop();
  postgres.setClock(0);
  await switchTo('before-fast');
  await here.start();
  await endHold(postgres);
  t.ok((await here.acquire()).generation > lost.generation);
});

t.test('pg_upgrade needs no command and no hold', async (t) => {
  const here = await site(t);
  await here.stop();
  await postgres.stop('SIGINT');
  await postgres.create('upgraded');
  await postgres.upgrade(running, 'upgraded');
  await postgres.start('upgraded');
  await here.start();
  t.has(await here.tryAcquire(), { status: 200 });
  t.same(await here.incidents(), ['upgrade']);
});
