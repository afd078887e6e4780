import { randomUUID } from 'node:crypto';
import { newUser } from './api.ts';
import { startServer } from './server.ts';

/** An application with one product, and the means to sell it. */
export async function openShop(admin, policy = {}) {
  const application = await admin.post('/admin/applications', {
    name: 'Darkroom',
    redirect_uris: ['http://127.0.0.1/callback'],
  });
  const { application_id } = application;
  const { product_id } = await admin.post('/admin/products', {
    application_id,
    name: 'Darkroom Pro',
    auth_type: 'device',
    duration_days: 0,
    ...policy,
  });
  const issueCode = async (order_id?) =>
    (await admin.post('/admin/codes', { product_id, count: 1, order_id })).codes[0];
  const newCustomer = (name = `customer-${randomUUID()}`) =>
    newUser(admin, name, 'customer', ['license:read', 'license:activate'], application_id);

  /** A customer who has activated a code. */
  async function sell(order_id?) {
    const customer = await newCustomer();
    const code = await issueCode(order_id);
    const { authorization_id } = await customer.post('/authorizations/activate', { code });
    return { customer, code, authorization_id };
  }
  return { ...application, product_id, issueCode, newCustomer, sell };
}

/** A shop whose codes also sign in, as licence keys. */
export async function openKeyShop(admin, policy = {}) {
  const shop = await openShop(admin, policy);
  await admin.patch(`/admin/applications/${shop.application_id}`, { allow_keys: true });
  return shop;
}

/** One installation. A `try…` method resolves to the envelope; its twin resolves to `data` and throws on a refusal. */
export function device(api, authorization_id, device_id = randomUUID()) {
  const self = { authorization_id, device_id };
  const attempt = (fields) => ({ ...self, instance_id: randomUUID(), ...fields });
  const claim = ({ instance_id, lease_id, generation }) => ({ ...self, instance_id, lease_id, generation });
  return {
    ...self,
    claim,
    tryAcquire: (fields?) => api.send('POST', '/auth/leases/acquire', attempt(fields)),
    /** The lease, with the `instance_id` that holds it. */
    async acquire(fields?) {
      const body = attempt(fields);
      return { ...(await api.post('/auth/leases/acquire', body)), instance_id: body.instance_id };
    },
    tryHeartbeat: (lease) => api.send('POST', '/auth/leases/heartbeat', claim(lease)),
    heartbeat: (lease) => api.post('/auth/leases/heartbeat', claim(lease)),
    tryRelease: (lease) => api.send('POST', '/auth/leases/release', claim(lease)),
    release: (lease) => api.post('/auth/leases/release', claim(lease)),
    transfer: () => api.post('/auth/leases/transfer', self),
    bind: (device_name?) => api.post('/auth/bindings', { ...self, device_name }),
  };
}

/** A server with its clock stopped, and one customer with one seat and two devices. */
export async function licensedPair(t, policy = {}, env = {}) {
  const server = await startServer(t, { env });
  const clock = await server.database.stopClock();
  const shop = await openShop(server.admin, policy);
  const sale = await shop.sell();
  const [laptop, desktop] = [1, 2].map(() => device(sale.customer, sale.authorization_id));
  return { server, admin: server.admin, database: server.database, clock, shop, ...sale, laptop, desktop };
}
