import t from 'tap';
import { lockWaiters } from '../support/locks.ts';
import { member, team } from '../support/pools.ts';
import { until } from '../support/until.ts';

const { server, admin, database, shop } = await team(t, 0, { duration_days: 30 });
t.teardown(server.stop);
const { product_id } = shop;

/** Each gives a user three authorizations, and returns the call that changes them all. */
const inPool = (method, path, body?) => async (user) => {
  const { pool_id } = await admin.post('/admin/pools', { product_id, name: 'P', seats: 3, member_ids: [user.user_id] });
  for (const _ of [1, 2, 3]) await member(user, pool_id).acquire();
  return [method, `/admin/pools/${pool_id}${path}`, body];
};
const CHANGES = {
  'extending their pool': inPool('POST', '/extend', { days: 1 }),
  'shrinking their pool': inPool('PATCH', '', { seats: 0 }),
  'deleting their pool': inPool('DELETE', ''),
  async 'refunding their order'(user) {
    const { codes } = await admin.post('/admin/codes', { product_id, count: 3, order_id: user.name });
    for (const code of codes) await user.post('/authorizations/activate', { code });
    return ['POST', `/admin/orders/${user.name}/refund`];
  },
};

/** Stops the call at the middle row, and says which of the rows it has locked by then. */
async function stoppedHalfway(ids, call) {
  const release = await database.hold('select from authorizations where id = $1 for no key update', [ids[1]]);
  const answer = admin.send(...call);
  await until(async () => (await lockWaiters(database)) === 1);
  const free = await database.sql('select id from authorizations where id = any($1) for update skip locked', [ids]);
  return { answer, release, free: free.map(({ id }) => id) };
}

for (const [name, prepare] of Object.entries(CHANGES)) {
  t.test(`deleting a user and ${name} lock rows in one order, so both succeed`, async (t) => {
    for (const deletionIsFirst of [true, false]) {
      const user = await shop.newCustomer();
      const calls = [await prepare(user), ['DELETE', `/admin/users/${user.user_id}`]];
      if (deletionIsFirst) calls.reverse();
      const rows = await database.sql('select id from authorizations where user_id = $1 order by id', [user.user_id]);
      const ids = rows.map(({ id }) => id);
      // A scan of the table now finds the rows in the opposite order.
      for (const id of ids.toReversed()) await database.sql('update authorizations set id = id where id = $1', [id]);

      const { answer, release, free } = await stoppedHalfway(ids, calls[0]);
      t.same(free, [ids[2]]);
      const second = admin.send(...calls[1]);
      await until(async () => (await lockWaiters(database)) === 2);
      await release();
      t.has(await Promise.all([answer, second]), [{ status: 200 }, { status: 200 }]);
    }
  });
}
