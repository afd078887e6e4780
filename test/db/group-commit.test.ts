import { randomUUID } from 'node:crypto';
import pg from 'pg';
import { Registry } from 'prom-client';
import t from 'tap';
import { Overloaded } from '../../src/basics/refusals.ts';
import { hashSecret } from '../../src/basics/secrets.ts';
import { MAX_BATCH, MAX_PENDING } from '../../src/db/batcher.ts';
import { Database } from '../../src/db/database.ts';
import { lockLeases } from '../../src/leases/rows.ts';
import { serveSeatBatch } from '../../src/licensing/seats/batch.ts';
import { seatBatcher } from '../../src/licensing/seats/batcher.ts';
import { RefusalLog } from '../../src/licensing/seats/refusal-log.ts';
import { seatRequest } from '../../src/licensing/seats/requests.ts';
import { device, licensedPair } from '../support/licensing.ts';
import { lockWaiters } from '../support/locks.ts';
import { until } from '../support/until.ts';

const callOf = ({ token }) => ({ tokenHash: hashSecret(token), access: { scopes: [] } });
const attempt = ({ authorization_id, device_id }, fields = {}) => ({
  kind: 'acquire',
  body: { authorization_id, device_id, instance_id: randomUUID(), ...fields },
});

/** Requests that are submitted in one turn of the event loop share a batch. */
function batcherOf(server) {
  const metrics = new Registry();
  const submit = seatBatcher({ ...server.app.services, metrics }, new RefusalLog(server.app.services));
  const batches = async () => Number(/batch_size_count (\d+)/.exec(await metrics.metrics())[1]);
  return { submit, batches };
}

async function sellSeats(shop, count) {
  const sales = await Promise.all(Array.from({ length: count }, () => shop.sell()));
  return sales.map(({ customer, authorization_id }) => ({ customer, ...device(customer, authorization_id) }));
}

t.test('one request takes one transaction, and a thousand take eight', async (t) => {
  const { server, customer, laptop } = await licensedPair(t);
  const { submit, batches } = batcherOf(server);
  const first = attempt(laptop);
  const lease = await submit(callOf(customer), first);
  t.equal(await batches(), 1);
  const heartbeat = (generation) => ({ kind: 'heartbeat', body: { ...first.body, ...lease, generation } });
  const answers = await Promise.all(Array.from({ length: 1000 }, (_, n) => submit(callOf(customer), heartbeat(n % 2))));
  t.ok(answers.every((answer, n) => (n % 2 ? answer.lease_id === lease.lease_id : answer.error === 'lease_stale')));
  t.equal(await batches(), 1 + 8);
});

t.test('requests for one seat in one batch see the grants, tombstones and bindings before them', async (t) => {
  const { server, customer, laptop, desktop } = await licensedPair(t);
  const { submit, batches } = batcherOf(server);
  const old = await desktop.acquire();
  const first = attempt(laptop);
  const actions = [
    { kind: 'transfer', body: laptop },
    { kind: 'release', body: desktop.claim(old) },
    first,
    first,
    attempt(laptop),
    attempt(desktop, { instance_id: first.body.instance_id }),
    { kind: 'transfer', body: laptop },
    { kind: 'transfer', body: desktop },
    first,
  ];
  const answers = await Promise.all(actions.map((action) => submit(callOf(customer), action)));
  t.same(
    answers.map(({ error, status, generation }) => error ?? status ?? generation),
    [
      ...['transfer_pending', 'released', 2, 2, 'lease_conflict', 'lease_stale'],
      ...['transfer_ready', 'transfer_pending', 'lease_revoked'],
    ],
  );
  t.equal(await batches(), 1);
});

t.test('a batch stores each deadline that it answered, whether or not they are alike, and no other', async (t) => {
  const { server, database, clock, shop } = await licensedPair(t);
  const { submit } = batcherOf(server);
  const seats = await sellSeats(shop, 3);
  const leases = await Promise.all(seats.map((seat) => seat.acquire()));
  const stored = async ({ authorization_id }) => {
    const [row] = await database.sql('select epoch_ms(expires_at) as ms from leases where key = $1', [
      authorization_id,
    ]);
    return row.ms;
  };
  async function renewTwo() {
    await clock.advance(10);
    const renew = (seat, n) => submit(callOf(seat.customer), { kind: 'heartbeat', body: seat.claim(leases[n]) });
    const answers = [...(await Promise.all(seats.slice(0, 2).map(renew))), leases[2]];
    const deadlines = answers.map(({ expires_at }) => Date.parse(expires_at));
    t.same(await Promise.all(seats.map(stored)), deadlines);
    return new Set(deadlines).size;
  }
  t.equal(await renewTwo(), 2);
  await database.sql(`update authorizations set expires_at = leasehold_now() + interval '125 s' where id = $1`, [
    seats[1].authorization_id,
  ]);
  t.equal(await renewTwo(), 3);
});

t.test('a request that waited for its row is decided on the time and the rights of after the wait', async (t) => {
  const { database, clock, laptop, shop, authorization_id } = await licensedPair(t);
  const lease = await laptop.acquire();
  const [tablet] = await sellSeats(shop, 1);
  const commit = await database.hold('select from leases where key = $1 for update', [authorization_id]);
  const heartbeat = laptop.tryHeartbeat(lease);
  t.has(await tablet.tryAcquire(), { status: 200 }, 'the held row stalls no other seat');
  await clock.advanceTo(lease.expires_at);
  await commit();
  t.has(await heartbeat, { error: 'lease_expired' });

  const disable = await database.hold(`select from leases for update; update authorizations set status = 'disabled'`);
  const binding = t.rejects(laptop.bind(), /authorization_inactive/);
  await until(() => lockWaiters(database));
  await disable();
  await binding;
});

t.test('a request that the database rejects fails alone, and writes nothing', async (t) => {
  const { server, database, shop } = await licensedPair(t);
  const seats = await sellSeats(shop, 7);
  await database.sql(`alter table bindings add check (device_name <> 'device 4')`);
  const { submit } = batcherOf(server);
  const results = await Promise.allSettled(
    seats.map((seat, n) => submit(callOf(seat.customer), attempt(seat, { device_name: `device ${n}` }))),
  );
  t.same(
    results.map(({ value, reason }) => value?.generation ?? reason.code),
    [1, 1, 1, 1, '23514', 1, 1],
  );
  t.equal((await seats[4].acquire()).generation, 1);
});

t.test('past the bound a request is refused at once, and those in the queue are still served', async (t) => {
  const { server, customer, laptop } = await licensedPair(t);
  const lease = await laptop.acquire();
  const { serve } = server.app.operations.find(({ path }) => path === '/auth/leases/heartbeat');
  const call = { ...callOf(customer), body: laptop.claim(lease) };
  const queued = Array.from({ length: MAX_BATCH + MAX_PENDING }, () => serve(call));
  t.type(await serve(call).catch((error) => error), Overloaded);
  t.ok((await Promise.all(queued)).every(({ generation }) => generation === 1));
  t.has(await laptop.tryHeartbeat(lease), { status: 200 });
});

t.test('a frozen process loses its locks, and cannot commit when it wakes', async (t) => {
  const { server, laptop, authorization_id } = await licensedPair(t);
  const frozen = server.app.services.db.transaction(async (tx) => {
    await lockLeases(tx, [authorization_id]);
    await tx.query('update leases set generation = 100');
    t.equal((await until(async () => (await laptop.tryAcquire()).data)).generation, 1);
  });
  await t.rejects(frozen);
});

t.test('a full batch', async (t) => {
  const { server, shop, database, clock } = await licensedPair(t, { duration_days: 365 });
  const { services } = server.app;
  const seats = await sellSeats(shop, MAX_BATCH);
  const leases = await Promise.all(seats.map((seat) => seat.acquire()));
  const serveAll = (tx, action) => {
    const requests = seats.map((seat, n) => seatRequest(callOf(seat.customer), action(seat, leases[n])));
    return serveSeatBatch(tx, services, new RefusalLog(services), requests);
  };

  await t.test('of heartbeats writes one row each, and soon touches no index', async (t) => {
    const COUNT = `select sum(n_tup_ins + n_tup_upd + n_tup_del)::int as written, sum(n_tup_hot_upd)::int as heap_only
      from pg_stat_xact_user_tables`;
    const round = () =>
      services.batchDb.transaction(async (tx) => {
        const [before] = await tx.query(COUNT);
        await serveAll(tx, (seat, lease) => ({ kind: 'heartbeat', body: seat.claim(lease) }));
        const [after] = await tx.query(COUNT);
        return { written: after.written - before.written, heapOnly: after.heap_only - before.heap_only };
      });
    // Rows that share a page and are all written at once first spread out, until each page has room for its own.
    const settled = await until(async () => {
      await clock.advance(0.001);
      const counts = await round();
      return counts.heapOnly === MAX_BATCH && counts;
    });
    t.equal(settled.written, MAX_BATCH);
  });

  await t.test('of the widest rows reads under 100 KB', async (t) => {
    await Promise.all(seats.map((seat) => device(seat.customer, seat.authorization_id).transfer()));
    await database.sql(`update leases set generation = 1000000000;
      update tokens set scope = 'openid profile offline_access license:read license:activate'`);
    const { connect } = pg.Client.prototype;
    let client;
    t.capture(pg.Client.prototype, 'connect', function (...args) {
      client ??= this;
      return connect.apply(this, args);
    });
    const db = new Database({
      url: database.url,
      log: services.log,
      continuity: services.continuity,
      connections: 1,
      indexPlans: true,
    });
    t.teardown(() => db.close());
    const answers = await db.transaction((tx) => serveAll(tx, (seat) => attempt(seat)));
    t.ok(answers.every(({ error }) => error === 'transfer_target_mismatch'));
    const { bytesRead } = client.connection.stream;
    t.ok(bytesRead > 50_000 && bytesRead < 100_000, `${bytesRead} bytes`);
  });
});
