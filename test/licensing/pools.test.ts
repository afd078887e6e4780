import { randomUUID } from 'node:crypto';
import t from 'tap';
import { apiAs } from '../support/api.ts';
import { jobBecomes, startExecutor } from '../support/executor.ts';
import { openShop } from '../support/licensing.ts';
import { member, team } from '../support/pools.ts';
import { startServer } from '../support/server.ts';
import { until } from '../support/until.ts';
import { metric, woken } from '../support/waiting.ts';

const seatsOf = (answers) => new Set(answers.flatMap(({ data }) => data?.authorization_id ?? []));

t.test('a full pool is a conflict until its earliest deadline, and a release ends a wait', async (t) => {
  const { server, alice, bob, carol, clock, passesFence } = await team(t, 2);
  const first = await alice.acquire();
  const server_time = await clock.advance(10);
  const second = await bob.acquire();
  t.has(await carol.tryAcquire(), { error: 'lease_conflict', server_time, retry_after: first.expires_at });

  const waiting = carol.tryAcquire({ wait_seconds: 25 });
  await until(async () => (await metric(server, 'leasehold_seat_waits')) === 1);
  await bob.release(second);
  t.has(await woken(waiting), { data: { authorization_id: second.authorization_id, generation: 2 } });
  t.has(await bob.tryRelease(second), { error: 'lease_stale' });

  await clock.advanceTo(first.expires_at);
  const third = await bob.acquire();
  t.has(third, { authorization_id: first.authorization_id, generation: 2 });
  t.has(await alice.tryHeartbeat(first), { error: 'lease_stale' });
  t.same([await passesFence(first), await passesFence(third)], [false, true]);
});

t.test('through two servers, a retry takes no second seat and a crowd takes each seat once', async (t) => {
  const { database, alice, bob, pool_id } = await team(t, 20);
  const { url } = await startServer(t, { database });
  const both = [alice, member(apiAs(url, alice.token), pool_id, alice.device_id)];
  const race = (count, fields?) => Promise.all(Array.from({ length: count }, (_, i) => both[i % 2].tryAcquire(fields)));
  const instance_id = randomUUID();

  const retries = await race(12, { instance_id });
  t.same(new Set(retries.map(({ data }) => data.lease_id)).size, 1);
  t.has(await member(bob, pool_id, alice.device_id).tryAcquire({ instance_id }), { error: 'lease_stale' });
  await alice.release({ ...retries[0].data, device_id: alice.device_id, instance_id });
  t.has(await alice.tryAcquire({ instance_id }), { error: 'lease_stale' });

  const crowd = await race(50);
  t.equal(seatsOf(crowd).size, 20);
  t.equal(crowd.filter(({ error }) => error === 'lease_conflict').length, 30);
});

t.test("nobody can touch or see a member's seat, and its holder cannot leave the pool's rules", async (t) => {
  const { admin, shop, alice, bob, pool_id, passesFence } = await team(t, 1);
  const lease = await alice.acquire();
  const outsider = member(await shop.newCustomer(), pool_id);
  const asOwnSeat = (api) =>
    Promise.all([
      api.send('POST', '/auth/leases/transfer', { ...lease, device_id: randomUUID() }),
      api.send('POST', '/auth/leases/acquire', { ...lease, instance_id: randomUUID() }),
      api.send('POST', '/auth/bindings', lease),
      api.send('GET', `/auth/bindings?authorization_id=${lease.authorization_id}`),
    ]);
  for (const [api, onSeat, onLease] of [
    [alice, 'unsupported_authorization_type'],
    [bob, 'authorization_not_found', 'lease_stale'],
    [outsider, 'authorization_not_found', 'authorization_not_found'],
  ]) {
    t.has(await asOwnSeat(api), Array(4).fill({ error: onSeat }));
    for (const call of onLease ? ['heartbeat', 'watch', 'release'] : [])
      t.has(await api.send('POST', `/auth/leases/${call}`, lease), { error: onLease });
  }
  t.ok(await passesFence(lease));

  const { application_id } = await openShop(admin);
  const scopes = ['license:read', 'license:activate'];
  const { access_token } = await admin.post('/admin/tokens', { user_id: alice.user_id, scopes, application_id });
  for (const stranger of [outsider, member(apiAs(admin.url, access_token), pool_id), member(alice, 'pool_none')])
    t.has(await stranger.tryAcquire(), { status: 404, error: 'pool_not_found' });
  for (const fields of [{ pool_id: undefined }, { authorization_id: lease.authorization_id }])
    t.has(await alice.tryAcquire(fields), { status: 400, error: 'invalid_request' });
});

t.test('only the holder submits jobs on a seat, and only while a member', async (t) => {
  const { admin, shop, alice, bob, pool } = await team(t, 1);
  const executor = await startExecutor(t, admin, { application_id: shop.application_id });
  const { authorization_id, device_id, instance_id, lease_id, generation } = await alice.acquire();
  const job = {
    executor: executor.name,
    payload: 1,
    seat: { authorization_id, device_id, instance_id, lease_id, generation },
  };
  await jobBecomes(alice, (await alice.post('/jobs', job)).job_id, 'succeeded');
  t.has(await bob.send('POST', '/jobs', job), { error: 'authorization_not_found' });
  await admin.delete(`${pool}/members/${alice.user_id}`);
  t.has(await alice.send('POST', '/jobs', job), { error: 'fenced' });
});

t.test('a seat whose row is locked is waited for, and not reported as taken', async (t) => {
  const { database, alice } = await team(t, 1);
  const commit = await database.hold('select from leases for update');
  const answer = alice.tryAcquire();
  await until(async () => (await database.sql('select from pools where xmax::text <> $1', ['0'])).length > 0);
  await commit();
  t.has(await answer, { data: { generation: 1 } });
});
