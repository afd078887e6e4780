import t from 'tap';
import { device, licensedPair } from '../support/licensing.ts';

async function boundPair(t, policy = {}) {
  const pair = await licensedPair(t, policy);
  const { customer, authorization_id } = pair;
  const list = async () => (await customer.get(`/auth/bindings?authorization_id=${authorization_id}`)).bindings;
  return {
    ...pair,
    list,
    names: async () => (await list()).map(({ device_name }) => device_name).sort(),
    unbind: ({ binding_id }) => customer.delete(`/auth/bindings/${binding_id}`),
    newDevice: () => device(customer, authorization_id),
  };
}

t.test('binding again returns the same binding, and racing binds keep to the limit', async (t) => {
  const { laptop, customer, newDevice, list } = await boundPair(t, { max_devices: 3 });
  t.strictSame(await laptop.bind('Laptop'), await laptop.bind());
  const racers = Array.from({ length: 8 }, newDevice).map(({ authorization_id, device_id }) =>
    customer.send('POST', '/auth/bindings', { authorization_id, device_id }),
  );
  t.equal((await Promise.all(racers)).filter(({ error }) => error === 'binding_limit_reached').length, 6);
  t.equal((await list()).length, 3);
  t.has(await newDevice().tryAcquire(), { status: 409, error: 'binding_limit_reached' });
});

t.test('the list shows the last use and who is running, and no device id', async (t) => {
  const { laptop, clock, list } = await boundPair(t);
  const lease = await laptop.acquire({ device_name: 'Laptop' });
  const { binding_id } = await laptop.bind();
  const last_used_at = await clock.advance(30);
  const { expires_at } = await laptop.heartbeat(lease);
  t.strictSame(await list(), [{ binding_id, device_name: 'Laptop', last_used_at, running: true }]);
  await clock.advanceTo(expires_at);
  t.has(await list(), [{ last_used_at, running: false }]);
});

t.test('unbinding revokes the lease for good, and keeps its window', async (t) => {
  const { laptop, clock, unbind } = await boundPair(t);
  const lease = await laptop.acquire();
  await unbind(await laptop.bind());
  await laptop.bind();
  t.has(await laptop.tryHeartbeat(lease), { status: 403, error: 'lease_revoked' });
  t.has(await laptop.tryAcquire({ instance_id: lease.instance_id }), { error: 'lease_revoked' });
  t.has(await laptop.tryAcquire(), { error: 'lease_conflict', retry_after: lease.expires_at });
  await clock.advanceTo(lease.expires_at);
  t.has(await laptop.tryHeartbeat(await laptop.acquire()), { data: { generation: 2 } });
});

t.test('a transfer after unbinding undoes no revocation and still waits', async (t) => {
  const { laptop, desktop, unbind, names } = await boundPair(t);
  const lease = await laptop.acquire();
  await unbind(await laptop.bind());
  t.has(await laptop.transfer(), { status: 'transfer_pending' });
  t.has(await laptop.tryHeartbeat(lease), { error: 'lease_revoked' });
  t.has(await desktop.transfer(), { status: 'transfer_pending', retry_after: lease.expires_at });
  t.has(await desktop.tryAcquire(), { error: 'lease_conflict' });
  await laptop.release(lease);
  await desktop.acquire({ device_name: 'Desktop' });
  t.same(await names(), ['Desktop']);
});

t.test("unbinding an idle device leaves the holder alone, and nobody can unbind another's", async (t) => {
  const { laptop, desktop, unbind, shop } = await boundPair(t, { max_devices: 2 });
  const lease = await laptop.acquire();
  await unbind(await desktop.bind());
  const stranger = await shop.newCustomer();
  const { binding_id } = await laptop.bind();
  t.has(await stranger.send('DELETE', `/auth/bindings/${binding_id}`), { status: 404, error: 'binding_not_found' });
  t.has(await laptop.tryHeartbeat(lease), { status: 200 });
});

t.test("a new target replaces the previous holder's binding, and a bound one replaces none", async (t) => {
  const { laptop, desktop, newDevice, names } = await boundPair(t, { max_devices: 3 });
  await laptop.release(await laptop.acquire({ device_name: 'Laptop' }));
  await desktop.bind('Desktop');
  await desktop.transfer();
  await desktop.release(await desktop.acquire());
  t.same(await names(), ['Desktop', 'Laptop']);
  const tablet = newDevice();
  await tablet.transfer();
  t.same(await names(), ['Desktop', 'Laptop']);
  await tablet.acquire({ device_name: 'Tablet' });
  t.same(await names(), ['Laptop', 'Tablet']);
});

t.test('with no previous binding and no room, a target replaces the least recently used', async (t) => {
  const { laptop, desktop, newDevice, names, clock } = await boundPair(t, { max_devices: 2 });
  await laptop.bind('Laptop');
  await clock.advance(1);
  await desktop.bind('Desktop');
  const tablet = newDevice();
  await tablet.transfer();
  await tablet.acquire({ device_name: 'Tablet' });
  t.same(await names(), ['Desktop', 'Tablet']);
});
