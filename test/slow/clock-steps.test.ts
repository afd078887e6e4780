import t from 'tap';
import { withClient } from '../../src/db/connections/client.ts';
import { correctStep } from '../../src/recovery/clock-step.ts';
import { takeReading } from '../../src/recovery/clock-watch.ts';
import { attempt, holding } from '../locks/calls.ts';
import { consoleAs } from '../support/console.ts';
import { mismatches, newMember, reserver, unavailable } from '../support/lab.ts';
import { device, openShop } from '../support/licensing.ts';
import { startOwnPostgres } from '../support/own-postgres.ts';
import { startServer } from '../support/server.ts';
import { until } from '../support/until.ts';

const DAY = 86_400;
const postgres = await startOwnPostgres(t);
const [server, other] = [await startServer(t, { database: postgres }), await startServer(t, { database: postgres })];
const shop = await openShop(server.admin, { max_devices: 2, max_borrow_seconds: DAY });
await server.admin.post('/admin/spaces', { prefix: 'timed/', max_ttl_seconds: 200 });
const [alice, bob] = [await newMember(server.admin, 'alice'), await newMember(server.admin, 'bob')];

const steps = async () => (await server.admin.get('/admin/incidents')).incidents.map((each) => each.step_seconds);

/** `secondsLeft` is how long a rival is told to wait. */
async function heldSeat(fields?) {
  const { customer, authorization_id } = await shop.sell();
  const [holder, rival] = [1, 2].map(() => device(customer, authorization_id));
  const lease = await holder.acquire(fields);
  const grantedAt = performance.now();
  return {
    heartbeat: () => holder.tryHeartbeat(lease),
    /** How much longer than its holder counts on a rival is told to wait. */
    async surplusSeconds() {
      const { retry_after, server_time } = await rival.tryAcquire();
      const leftMs = Date.parse(lease.expires_at) - Date.parse(lease.server_time) - (performance.now() - grantedAt);
      return (Date.parse(retry_after) - Date.parse(server_time) - leftMs) / 1000;
    },
  };
}

async function heldLock(name) {
  const holder = await holding(server.admin, name, { ttl_seconds: 120 });
  const grantedAt = performance.now();
  return {
    renew: holder.renew,
    async surplusSeconds() {
      const { retry_after, server_time } = await attempt(other.admin, name).acquire();
      return (Date.parse(retry_after) - Date.parse(server_time) + performance.now() - grantedAt) / 1000 - 120;
    },
  };
}

async function expectTimeKept(t, seats) {
  for (const [name, seat] of Object.entries(seats)) {
    const surplus = await seat.surplusSeconds();
    t.ok(surplus > -1 && surplus < 10, `${name} has the time that its holder counts on`, { surplus });
  }
}

const before = {
  'a lock': await heldLock('old'),
  'a seat': await heldSeat(),
  'a loan': await heldSeat({ borrow_seconds: DAY }),
};
const key = await alice.acquire('timed/key');
const waiter = await bob.acquire('timed/key', { wait_seconds: 150 });

t.test('a step ahead opens no second window, and lapses no waiter', async (t) => {
  postgres.setClock(6 * 3600);
  await expectTimeKept(t, before);
  t.match(await reserver(other.admin).tryAcquire('timed/key'), unavailable('held'));
  t.has(await bob.poll(waiter), { status: 'waiting' });
  t.same(await mismatches(server.admin), []);
  t.same(
    (await steps()).map((seconds) => Math.round(seconds / 60)),
    [360],
    'two servers correct it once',
  );
});

t.test('a step back locks nobody out', async (t) => {
  const meanwhile = {
    'a new lock': await heldLock('new'),
    'a new seat': await heldSeat(),
    'a new loan': await heldSeat({ borrow_seconds: DAY }),
  };
  postgres.setClock(0);
  await expectTimeKept(t, { ...before, ...meanwhile });
  t.has(await before['a seat'].heartbeat(), { status: 200 });
  t.ok((await before['a lock'].renew()).token);
  const [{ until: keyEnd }] = (await alice.leases('timed/')).leases;
  t.ok(Date.parse(keyEnd) - Date.now() < 210_000);
  t.has(await bob.poll(waiter), { status: 'waiting' });
  await alice.release(key, 'timed/key');
  t.has(await bob.wait(waiter), { status: 'done' });
  t.same(await mismatches(server.admin), []);
});

t.test('a step is corrected while nobody calls, and is logged and shown', async (t) => {
  postgres.setClock(-300);
  await until(async () => (await postgres.sql('select from incidents')).length === 3);
  await until(
    () => [...server.logLines, ...other.logLines].filter((line) => line.includes('was stepped')).length === 3,
  );
  t.match(await (await consoleAs(server)).words('/console/overview'), /clock was stepped It went .* back/);
});

t.test('a step that is undone while its correction waits for a lock moves nothing', async (t) => {
  const seat = await heldSeat();
  await withClient(postgres.url, async (client) => {
    await client.query('begin; lock table leases in row share mode');
    postgres.setClock(-6 * 3600);
    await until(
      async () => (await postgres.sql(`select from pg_locks where not granted and relation = 'leases'::regclass`))[0],
    );
    postgres.setClock(-300);
  });
  await expectTimeKept(t, { seat });
  t.has(await seat.heartbeat(), { status: 200 });
});

t.test('a mark that waits for a correction does not bring the old time back', async (t) => {
  const seat = await heldSeat();
  const read = async () => (await postgres.sql('select marks, served_ms from continuity, uptime'))[0];
  const [stepsBefore, before] = [await steps(), await read()];
  await withClient(postgres.url, async (client) => {
    await client.query('begin; select from continuity, uptime for update');
    const waiting = `select from pg_stat_activity where wait_event_type = 'Lock'`;
    await until(async () => (await postgres.sql(waiting)).length >= 4);
    postgres.setClock(-3900);
    const sql = { query: async (statement, values) => (await client.query(statement, values)).rows };
    await correctStep(sql, -3_600_000, await takeReading(sql));
    await client.query('commit');
  });
  await until(async () => (await read()).marks > Number(before.marks) + 4);
  t.same(await steps(), [-3600, ...stepsBefore], 'the step is corrected once');
  t.ok(Math.abs((await read()).served_ms - before.served_ms) < 60_000, "waiters' time does not jump");
  await expectTimeKept(t, { seat });
});

t.test('a step back while no server runs leaves a seat locked for one TTL at most', async (t) => {
  const { customer, authorization_id } = await shop.sell();
  await device(customer, authorization_id).acquire();
  await Promise.all([server.stop(), other.stop()]);
  postgres.setClock(-6 * 3600);
  const { admin } = await startServer(t, { database: postgres });
  const { held_until } = await admin.get(`/admin/authorizations/${authorization_id}`);
  const seconds = (Date.parse(held_until) - Date.now()) / 1000 + 6 * 3600;
  t.ok(seconds > 100 && seconds <= 120, 'it ends with its TTL', { seconds });
});
