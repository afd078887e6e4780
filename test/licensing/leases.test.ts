import { randomUUID } from 'node:crypto';
import t from 'tap';
import { apiAs } from '../support/api.ts';
import { device, licensedPair } from '../support/licensing.ts';
import { startServer } from '../support/server.ts';

const STALE = { status: 409, error: 'lease_stale' };
const later = (time, seconds) => new Date(Date.parse(time) + seconds * 1000).toISOString();

t.test('a grant lasts one TTL, and a heartbeat counts a new one from now', async (t) => {
  const { laptop, clock } = await licensedPair(t);
  const { instance_id, ...lease } = await laptop.acquire();
  const timed = (now) => ({
    ...{ lease_id: lease.lease_id, generation: 1, server_time: now, expires_at: later(now, 120) },
    ...{ heartbeat_after_seconds: 30, lease_ttl_seconds: 120 },
  });
  t.strictSame(lease, timed(await clock.now()));
  const now = await clock.advance(30);
  t.strictSame(await laptop.heartbeat({ ...lease, instance_id }), timed(now));
});

t.test('a second instance is refused even on the same device, and learns nothing of the holder', async (t) => {
  const { laptop, desktop } = await licensedPair(t, { max_devices: 2 });
  const { server_time, expires_at } = await laptop.acquire({ device_name: 'Laptop' });
  for (const each of [laptop, desktop]) {
    const { headers: _, ...answer } = await each.tryAcquire();
    t.strictSame(answer, {
      ...{ status: 409, code: 40900, message: 'lease_conflict', error: 'lease_conflict' },
      ...{ server_time, retry_after: expires_at },
    });
  }
});

t.test('a repeated acquire gets the same lease, unextended, with a fresh server time', async (t) => {
  const { laptop, desktop, clock } = await licensedPair(t);
  const lease = await laptop.acquire();
  const { instance_id } = lease;
  const server_time = await clock.advance(50);
  t.strictSame(await laptop.acquire({ instance_id }), { ...lease, server_time });
  t.has(await desktop.tryAcquire({ instance_id }), STALE);
  await clock.advanceTo(lease.expires_at);
  t.has(await laptop.tryAcquire({ instance_id }), { status: 409, error: 'lease_expired' });
  await desktop.transfer();
  t.has(await laptop.tryAcquire({ instance_id }), { status: 403, error: 'lease_revoked' });
});

t.test('the window closes at the very millisecond of the deadline', async (t) => {
  const { laptop, clock } = await licensedPair(t);
  const lease = await laptop.acquire();
  await clock.advanceTo(Date.parse(lease.expires_at) - 1);
  t.has(await laptop.tryAcquire(), { error: 'lease_conflict' });
  await clock.advanceTo((await laptop.heartbeat(lease)).expires_at);
  t.has(await laptop.tryHeartbeat(lease), { status: 409, error: 'lease_expired' });
  t.equal((await laptop.acquire()).generation, 2);
});

t.test('a deadline never moves back, for a shorter TTL or for a clock that does', async (t) => {
  const { laptop, clock, database, customer } = await licensedPair(t, {}, { LICENSE_LEASE_TTL_SECONDS: '600' });
  const hasty = await startServer(t, { database, env: { LICENSE_LEASE_TTL_SECONDS: '60' } });
  await clock.advance(10);
  const lease = await laptop.acquire();
  t.equal(lease.expires_at, later(lease.server_time, 600));
  const viaHasty = device(apiAs(hasty.url, customer.token), laptop.authorization_id, laptop.device_id);
  t.has(await viaHasty.heartbeat(lease), { expires_at: lease.expires_at, heartbeat_after_seconds: 15 });
  await clock.advance(-5);
  t.has(await laptop.heartbeat(lease), { expires_at: lease.expires_at });
});

t.test("no deadline passes the authorization's own end", async (t) => {
  const { laptop, clock, customer } = await licensedPair(t, { duration_days: 1 });
  const [{ expires_at }] = (await customer.get('/auth/entitlements')).authorizations;
  await clock.advanceTo(later(expires_at, -50));
  const lease = await laptop.acquire();
  t.has(lease, { expires_at });
  await clock.advance(30);
  t.has(await laptop.heartbeat(lease), { expires_at });
  await clock.advanceTo(expires_at);
  t.has(await laptop.tryHeartbeat(lease), { status: 403, error: 'authorization_inactive' });
});

t.test('a heartbeat or release with any field wrong is stale, and changes nothing', async (t) => {
  const { laptop, desktop, customer, shop } = await licensedPair(t);
  const second = await customer.post('/authorizations/activate', { code: await shop.issueCode() });
  const lease = await laptop.acquire();
  for (const wrong of [
    { authorization_id: second.authorization_id },
    { device_id: desktop.device_id },
    { instance_id: randomUUID() },
    { lease_id: 'not even a UUID' },
    { generation: 0 },
    { generation: 2 },
  ]) {
    for (const call of ['heartbeat', 'release']) {
      t.has(await customer.send('POST', `/auth/leases/${call}`, { ...laptop.claim(lease), ...wrong }), STALE);
    }
  }
  t.has(await laptop.tryHeartbeat(lease), { status: 200 });
});

t.test('a release repeats until a successor acquires, and its instance is never granted again', async (t) => {
  const { laptop, clock } = await licensedPair(t);
  const lease = await laptop.acquire();
  const refused = { instance_id: randomUUID() };
  t.has(await laptop.tryAcquire(refused), { error: 'lease_conflict' });
  const released = await laptop.release(lease);
  t.has(released, { status: 'released', lease_id: lease.lease_id, generation: 1 });
  const server_time = await clock.advance(5);
  t.strictSame(await laptop.release(lease), { ...released, server_time });
  t.has(await laptop.tryHeartbeat(lease), STALE);
  t.has(await laptop.tryAcquire({ instance_id: lease.instance_id }), STALE);

  const successor = await laptop.acquire(refused);
  t.equal(successor.generation, 2);
  t.has(await laptop.tryRelease(lease), STALE);
  t.has(await laptop.tryHeartbeat(lease), STALE);
  await clock.advanceTo(successor.expires_at);
  t.has(await laptop.release(successor), { status: 'released' }, 'even past the deadline');
  t.has(await laptop.tryAcquire({ instance_id: lease.instance_id }), STALE);
});

t.test('of many acquires through two servers exactly one is granted, round after round', async (t) => {
  const { laptop, customer, database } = await licensedPair(t);
  const other = await startServer(t, { database });
  const twin = device(apiAs(other.url, customer.token), laptop.authorization_id, laptop.device_id);
  for (const generation of [1, 2, 3, 4, 5]) {
    const ids = Array.from({ length: 12 }, () => randomUUID());
    const answers = await Promise.all(ids.map((instance_id, n) => [laptop, twin][n % 2].tryAcquire({ instance_id })));
    t.same(
      answers.filter(({ error }) => error !== 'lease_conflict').map(({ data }) => data?.generation),
      [generation],
    );
    const winner = answers.findIndex(({ data }) => data);
    await twin.release({ ...answers[winner].data, instance_id: ids[winner] });
  }
});

t.test('leases and tombstones hold hashes, outlive their user, and cannot be erased', async (t) => {
  const { laptop, database, admin, customer } = await licensedPair(t);
  const { instance_id } = await laptop.acquire();
  await admin.delete(`/admin/users/${customer.user_id}`);
  const rows = await database.sql('select * from leases join tombstones on authorization_id = key');
  t.equal(rows.length, 1);
  t.notMatch(JSON.stringify(rows), new RegExp(`${instance_id}|${laptop.device_id}`));
  for (const statement of [
    'delete from leases',
    'truncate tombstones',
    'delete from tombstones',
    'update leases set generation = 0',
  ]) {
    await t.rejects(database.sql(statement), /is not allowed/, statement);
  }
});
