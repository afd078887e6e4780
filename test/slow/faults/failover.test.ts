/** What a server does when its address leads to the wrong node of a replicated PostgreSQL. */
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { migrate } from '../../../src/db/migrations/migrate.ts';
import { startPostgres, urlThrough } from '../../faults/rig/postgres.ts';
import { startProxy } from '../../faults/rig/proxy.ts';
import { temporaryDirectory } from '../../support/cli.ts';
import { reserver } from '../../support/lab.ts';
import { device, openShop } from '../../support/licensing.ts';
import { startServer } from '../../support/server.ts';
import { until } from '../../support/until.ts';

const postgres = await startPostgres(t, temporaryDirectory(t));
await migrate(urlThrough(postgres.proxy), { serviceStopped: false, backup: { directory: '' } });

const cutAll = ({ links }) => [...links].map((link) => link.cut());

async function seatBehindProxy(t) {
  const proxy = await startProxy(t, () => postgres.primary.address);
  const server = await startServer(t, { database: { url: urlThrough(proxy) } });
  const { customer, authorization_id } = await (await openShop(server.admin)).sell();
  const seat = device(customer, authorization_id);
  const lease = await seat.acquire();
  const checkFence = () => server.admin.send('POST', '/fence/check', { authorization_id, generation: 1 });
  const readiness = async () => (await fetch(`${server.url}/readyz`)).status;
  const renews = () => until(async () => (await seat.tryHeartbeat(lease)).status === 200);
  return { proxy, server, seat, lease, checkFence, readiness, renews };
}

t.test('a server that reconnects to a standby answers nothing from it, and finds its way back', async (t) => {
  const { proxy, seat, lease, checkFence, readiness, renews } = await seatBehindProxy(t);
  await until(
    async () => (await postgres.standby.sql('select from leases where lease_id = $1', [lease.lease_id])).length,
  );
  await postgres.standby.sql('select pg_wal_replay_pause()');
  t.teardown(() => postgres.standby.sql('select pg_wal_replay_resume()'));
  await until(
    async () => (await postgres.standby.sql(`select where pg_get_wal_replay_pause_state() = 'paused'`)).length,
  );
  await seat.release(lease);

  proxy.target = () => postgres.standby.address;
  cutAll(proxy);
  for (let tries = 0; tries < 12; tries++) {
    t.has(await checkFence(), { status: 503 }, 'the standby would call the released generation valid');
  }
  t.has(await seat.tryAcquire(), { status: 503 });
  t.equal(await readiness(), 503);

  // Connections that are open stay where they are, as they do when a name or a virtual address moves.
  proxy.target = () => postgres.primary.address;
  Object.assign(lease, await seat.acquire({ instance_id: 'an-instance-after-the-way-back-0123' }));
  await renews();
  t.has(await checkFence(), { data: { valid: false } });
  t.equal(await readiness(), 200);
});

t.test('a server leaves a node that is made read-only under its open connections', async (t) => {
  const { proxy, seat, lease, readiness, renews } = await seatBehindProxy(t);
  const setReadOnly = async (value) => {
    await postgres.primary.sql(`alter system set default_transaction_read_only = ${value}`);
    await postgres.primary.sql('select pg_reload_conf()');
  };
  const used = new Set();
  proxy.intercept = (link, bytes) => void (bytes.includes(seat.authorization_id) && used.add(link));
  await setReadOnly('on');
  t.teardown(() => setReadOnly('off'));
  await until(async () => (await seat.tryHeartbeat(lease)).status === 503);
  await until(() => [...used].some((link) => !proxy.links.has(link)), 5000);
  await until(async () => (await readiness()) === 503);
  await setReadOnly('off');
  t.ok(await renews());
});

t.test('after a crash, a write that the standby lacks is not acknowledged to a retry', async (t) => {
  const { server } = await seatBehindProxy(t);
  const admin = reserver(server.admin);
  await admin.post('/admin/spaces', { prefix: 'lab/' });
  const body = { requests: [{ op: 'acquire', keys: ['lab/dut'] }] };
  const acquire = () => admin.send('POST', '/runs', body, { headers: { 'idempotency-key': 'one-run' } });

  await postgres.standby.crash();
  const first = acquire();
  await until(async () => {
    const holders = `select from pg_locks join pg_stat_activity using (pid) where relation = 'runs'::regclass and wait_event = 'SyncRep'`;
    return (await postgres.primary.sql(holders)).length;
  });
  await postgres.primary.crash();
  t.has(await first, { status: 503 });
  await postgres.primary.start();
  t.equal((await postgres.primary.sql('select from runs')).length, 1, 'the primary now shows the run as committed');

  let standbyIsBack = false;
  const retry = until(async () => (await acquire()).status === 200).then(() => standbyIsBack);
  // Long enough for a server that does not wait to answer. One that waits passes however long this takes.
  await Promise.race([retry, sleep(1500)]);
  standbyIsBack = true;
  await postgres.standby.start();
  t.ok(await retry, 'the retry is answered only once the standby is back');
});
