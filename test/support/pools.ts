import { randomUUID } from 'node:crypto';
import { openShop } from './licensing.ts';
import { startServer } from './server.ts';

/** A member on one device. A `try…` method resolves to the envelope; its twin resolves to `data` and throws on a refusal. */
export function member(api, pool_id, device_id = randomUUID()) {
  const attempt = (fields) => ({ pool_id, device_id, instance_id: randomUUID(), ...fields });
  return {
    ...api,
    device_id,
    tryAcquire: (fields?) => api.send('POST', '/auth/leases/acquire', attempt(fields)),
    /** The lease with all of its five fields, so that it can be sent back as it is. */
    async acquire(fields?) {
      const body = attempt(fields);
      return { ...(await api.post('/auth/leases/acquire', body)), device_id, instance_id: body.instance_id };
    },
    tryHeartbeat: (lease) => api.send('POST', '/auth/leases/heartbeat', lease),
    tryRelease: (lease) => api.send('POST', '/auth/leases/release', lease),
    release: (lease) => api.post('/auth/leases/release', lease),
  };
}

/** A server with its clock stopped, and a pool with three members. */
export async function team(t, seats, policy = {}) {
  const server = await startServer(t);
  const { admin, database } = server;
  const clock = await database.stopClock();
  const shop = await openShop(admin, policy);
  const users = await Promise.all(['alice', 'bob', 'carol'].map(shop.newCustomer));
  const member_ids = users.map(({ user_id }) => user_id);
  const { pool_id } = await admin.post('/admin/pools', {
    product_id: shop.product_id,
    name: 'Studio',
    seats,
    member_ids,
  });
  const [alice, bob, carol] = users.map((user) => member(user, pool_id));
  const passesFence = async ({ authorization_id, generation }) =>
    (await admin.post('/fence/check', { authorization_id, generation })).valid;
  return {
    server,
    admin,
    database,
    clock,
    shop,
    pool_id,
    pool: `/admin/pools/${pool_id}`,
    alice,
    bob,
    carol,
    passesFence,
  };
}
