import t from 'tap';
import { lockWaiters } from '../support/locks.ts';
import { team } from '../support/pools.ts';
import { until } from '../support/until.ts';

t.test('a removed member stops renewing and keeps the window, which only their release closes', async (t) => {
  const { admin, alice, bob, pool, passesFence } = await team(t, 1);
  const lease = await alice.acquire();
  t.has(await admin.delete(`${pool}/members/${alice.user_id}`), { members: 2, seats_in_use: 1 });
  t.has(await alice.tryHeartbeat(lease), { error: 'lease_revoked' });
  t.has(await alice.tryAcquire(), { error: 'pool_not_found' });
  t.notOk(await passesFence(lease));
  t.has(await bob.tryAcquire(), { error: 'lease_conflict', retry_after: lease.expires_at });

  await admin.post(`${pool}/members`, { member_ids: [alice.user_id, bob.user_id] });
  t.has(await alice.tryHeartbeat(lease), { error: 'lease_revoked' });
  await alice.release(lease);
  t.has(await bob.acquire(), { generation: 2 });
});

t.test('a removal waits for a grant in flight, and then revokes it', async (t) => {
  const { admin, database, alice, pool } = await team(t, 1);
  const commit = await database.hold('lock table pool_grants in share mode');
  const acquiring = alice.acquire();
  await until(async () => (await lockWaiters(database)) === 1);
  const removing = admin.delete(`${pool}/members/${alice.user_id}`);
  await until(async () => (await lockWaiters(database)) === 2);
  await commit();
  await removing;
  t.has(await alice.tryHeartbeat(await acquiring), { error: 'lease_revoked' });
});

t.test("a deleted user's window stays open, and fails the fence check", async (t) => {
  const { admin, alice, bob, pool, passesFence } = await team(t, 1);
  const lease = await alice.acquire();
  await admin.delete(`/admin/users/${alice.user_id}`);
  t.notOk(await passesFence(lease));
  t.has(await bob.tryAcquire(), { error: 'lease_conflict', retry_after: lease.expires_at });
  t.same((await admin.get(`${pool}/members`)).members.map(({ user_name }) => user_name).sort(), ['bob', 'carol']);
});

t.test('free seats are removed first, and adding seats back lets no more instances run', async (t) => {
  const { admin, clock, alice, bob, carol, pool } = await team(t, 3);
  const early = await alice.acquire({ device_name: 'Laptop' });
  await clock.advance(1);
  const late = await bob.acquire();
  t.has(await admin.patch(pool, { seats: 2 }), { seats: 2, seats_in_use: 2 });
  t.has(await admin.patch(pool, { seats: 1 }), { seats: 1, seats_in_use: 2 });
  t.has(await alice.tryHeartbeat(early), { error: 'authorization_inactive' });
  t.has(await bob.tryHeartbeat(late), { status: 200 });
  const { seats } = await admin.get(`${pool}/seats`);
  t.equal(seats.length, 2);
  t.has(
    seats.find(({ user_name }) => user_name === 'alice'),
    { device_name: 'Laptop', held_until: early.expires_at },
  );

  await admin.patch(pool, { seats: 2 });
  t.has(await carol.tryAcquire(), { error: 'lease_conflict', retry_after: early.expires_at });
  t.has(await alice.tryHeartbeat(early), { error: 'lease_revoked' });
  t.has(await admin.patch(pool, { seats: 4, name: 'Larger' }), { seats: 4, name: 'Larger' });
  await Promise.all([carol.acquire(), carol.acquire()]);
  t.has(await admin.patch(pool, { seats: 0 }), { status: 'disabled', seats_in_use: 4 });
  t.has(await carol.tryAcquire(), { error: 'authorization_inactive' });
});

t.test('the holder of a removed seat can release it, and then it is free when it comes back', async (t) => {
  const { admin, alice, bob, pool } = await team(t, 1);
  const lease = await alice.acquire();
  await admin.patch(pool, { seats: 0 });
  t.has(await bob.tryRelease(lease), { error: 'lease_stale' });
  t.has(await alice.tryRelease({ ...lease, generation: 2 }), { error: 'lease_stale' });
  t.has(await alice.release(lease), { status: 'released' });
  t.has(await admin.patch(pool, { seats: 1 }), { seats_in_use: 0 });
  t.has(await bob.acquire(), { generation: 2 });
});

t.test("a seat's status cannot be changed apart from its pool", async (t) => {
  const { admin, alice, pool, pool_id } = await team(t, 1);
  const lease = await alice.acquire();
  const change = (status) => admin.send('PATCH', `/admin/authorizations/${lease.authorization_id}`, { status });
  t.match(await change('disabled'), { status: 400, fix: pool_id });
  t.has(await alice.tryHeartbeat(lease), { status: 200 });
  await admin.patch(pool, { seats: 0 });
  t.has(await change('active'), { status: 400 });
  t.has(await alice.tryAcquire(), { error: 'authorization_inactive' });
});

t.test('a deleted pool is gone for everyone, and its open windows stay until they are released', async (t) => {
  const { admin, alice, bob, pool, passesFence } = await team(t, 1, { duration_days: 1 });
  const lease = await alice.acquire();
  const waiting = bob.tryAcquire({ wait_seconds: 25 });
  await admin.delete(pool);
  t.has(await waiting, { error: 'pool_not_found' });
  t.has(await alice.tryHeartbeat(lease), { error: 'authorization_inactive' });
  t.notOk(await passesFence(lease));
  t.same((await alice.get('/auth/entitlements')).pools, []);
  t.same((await admin.get('/admin/pools')).pools, []);
  for (const [method, path, body] of [
    ['GET', ''],
    ['GET', '/seats'],
    ['DELETE', ''],
    ['PATCH', '', { seats: 1 }],
    ['POST', '/extend', { days: 1 }],
    ['POST', '/members', { member_ids: [bob.user_id] }],
  ]) {
    t.has(await admin.send(method, pool + path, body), { error: 'pool_not_found' });
  }

  const seat = () => admin.get(`/admin/authorizations/${lease.authorization_id}`);
  t.has(await seat(), { status: 'cancelled', held_until: lease.expires_at });
  await alice.release(lease);
  t.has(await seat(), { held_until: null });
});

t.test("a reservation's key that sorts among a pool's seats is not taken for one", async (t) => {
  const { database, alice, bob } = await team(t, 1);
  const lease = await alice.acquire();
  await database.sql('insert into leases (key) values ($1)', [`${lease.authorization_id}/bed`]);
  t.has(await bob.tryAcquire(), { error: 'lease_conflict', retry_after: lease.expires_at });
});

t.test("a timed pool's leases end with it, and extending it brings it back", async (t) => {
  const { admin, clock, alice, pool } = await team(t, 1, { duration_days: 1, max_borrow_seconds: 200_000 });
  const { expires_at } = await admin.get(pool);
  t.has(await alice.tryAcquire({ borrow_seconds: 200_001 }), { status: 400, reason: 'borrow_too_long' });
  const borrowed = await alice.acquire({ borrow_seconds: 200_000 });
  t.has(borrowed, { expires_at });
  await clock.advanceTo(expires_at);
  t.has(await admin.get(pool), { status: 'expired' });
  t.has(await alice.tryAcquire(), { error: 'authorization_inactive' });
  const ofSeat = await admin.send('POST', `/admin/authorizations/${borrowed.authorization_id}/extend`, { days: 1 });
  t.has(ofSeat, { error: 'invalid_request' });
  t.has(await admin.post(`${pool}/extend`, { days: 1 }), { status: 'active' });
  t.has(await alice.tryHeartbeat(await alice.acquire()), { status: 200 });
});

t.test('entitlements page through pools and then authorizations, and leave pool seats out', async (t) => {
  const { admin, shop, alice, pool_id } = await team(t, 1, { features: ['raw'] });
  await alice.acquire();
  const fields = { product_id: shop.product_id, name: 'Second', seats: 1 };
  const second = await admin.post('/admin/pools', { ...fields, member_ids: [alice.user_id] });
  await admin.post('/admin/pools', fields);
  const activate = async () =>
    (await alice.post('/authorizations/activate', { code: await shop.issueCode() })).authorization_id;
  const expected = [second.pool_id, pool_id, ...[await activate(), await activate()].reverse()];
  for (const limit of [1, 2, 3, 4]) {
    const ids = [];
    for (let cursor = ''; cursor !== null; ) {
      const page = await alice.get(`/auth/entitlements?limit=${limit}${cursor && `&cursor=${cursor}`}`);
      ids.push(...page.pools.map((each) => each.pool_id), ...page.authorizations.map((each) => each.authorization_id));
      cursor = page.next_cursor;
    }
    t.same(ids, expected);
  }
  t.has((await alice.get('/auth/entitlements')).pools[1], { name: 'Studio', seats: 1, features: ['raw'] });
});

t.test('a pool with an unknown member or a product without seats is not made', async (t) => {
  const { admin, shop } = await team(t, 1);
  const create = (fields) =>
    admin.send('POST', '/admin/pools', { product_id: shop.product_id, name: 'N', seats: 1, ...fields });
  t.match(await create({ member_ids: ['usr_none'] }), { error: 'user_not_found', detail: /usr_none/ });
  t.has(await create({ seats: 10_001 }), { error: 'invalid_request' });
  t.has(await create({ product_id: 'none' }), { error: 'product_not_found' });
  await admin.patch(`/admin/products/${shop.product_id}`, { auth_type: 'account' });
  t.has(await create({}), { error: 'unsupported_authorization_type' });
  t.equal((await admin.get('/admin/pools')).pools.length, 1);
});

t.test('one call takes as many members as its limit says', async (t) => {
  const { admin, database, shop, pool } = await team(t, 1);
  const users = await database.sql(
    `insert into users (name, folded_name, role) select n, n, 'customer' from generate_series(1, 10000) n returning id`,
  );
  const member_ids = users.map(({ id }) => id);
  t.has(await admin.post(`${pool}/members`, { member_ids }), { members: 10_003 });
  const fields = { product_id: shop.product_id, name: 'All', seats: 1, member_ids };
  t.has(await admin.post('/admin/pools', fields), { members: 10_000 });
});
