import { once } from 'node:events';

const WEEK_SECONDS = 7 * 86_400;

export function openShop({ release, admin }) {
  const policy = { max_devices: 2, features: ['raw'], max_borrow_seconds: WEEK_SECONDS, trial_days: 14 };
  return release.openShop(admin, policy);
}

/** A sold seat, with the `claim` of its open lease. */
export async function sellAndHold({ release }, shop, fields?) {
  const { customer, authorization_id } = await shop.sell();
  const device = release.device(customer, authorization_id);
  const claim = device.claim(await device.acquire({ device_name: 'Laptop', ...fields }));
  return { customer, authorization_id, device, held: { token: customer.token, claim } };
}

async function makeSeats(site, shop) {
  const { release, admin } = site;
  const [open, loan, released, moving, refunded] = await Promise.all(
    [{}, { borrow_seconds: WEEK_SECONDS }, {}, {}, {}].map((fields) => sellAndHold(site, shop, fields)),
  );
  await released.device.release(released.held.claim);
  const spare = await release.device(released.customer, released.authorization_id).bind('Old desktop');
  await released.customer.delete(`/auth/bindings/${spare.binding_id}`);
  const target = release.device(moving.customer, moving.authorization_id);
  await target.transfer();
  await admin.patch(`/admin/authorizations/${refunded.authorization_id}`, { status: 'refunded' });
  return {
    open: open.held,
    loan: loan.held,
    released: released.held,
    moving: { ...moving.held, target: target.device_id },
    refunded: refunded.held,
  };
}

async function makeSales({ release, url, admin, postOnce }, shop) {
  const { product_id } = shop;
  const order = { product_id, count: 2, order_id: 'order-1' };
  const { codes } = await admin.post('/admin/codes', order);
  await postOnce(admin, '/admin/codes', { product_id, count: 1 });
  const voided = await shop.issueCode('order-2');
  await admin.post('/admin/orders/order-2/refund');
  const imported = 'K7QF-2XWM-9HTD-R4VB-6NCZ';
  const api = new release.Api({ url, token: admin.token });
  await release.importCodes(api, `code,order\n${imported},order-3\n`, { product_id, onProgress() {} });
  return { order, codes, voided, imported, token: (await shop.newCustomer('shopper')).token };
}

async function makePool({ release, admin, postOnce }, { product_id, newCustomer }) {
  const [holder, other] = await Promise.all(['retoucher', 'printer'].map(newCustomer));
  const member_ids = [holder.user_id, other.user_id];
  const { pool_id } = await postOnce(admin, '/admin/pools', { product_id, name: 'Studio', seats: 1, member_ids });
  const claim = await release.member(holder, pool_id).acquire();
  return { pool_id, token: holder.token, claim, otherToken: other.token };
}

async function makeTrial({ product_id, newCustomer }) {
  const [customer, request] = [await newCustomer('curious'), { product_id, device_id: 'the-device-of-the-trial' }];
  const { authorization_id } = await customer.post('/authorizations/trial', request);
  return { token: customer.token, request, authorization_id };
}

export async function makeLicences(site, shop) {
  const seats = await makeSeats(site, shop);
  return { seats, sales: await makeSales(site, shop), pool: await makePool(site, shop), trial: await makeTrial(shop) };
}

/** A program that has signed in, borrowed its seat and quit. */
export async function makeClientStore({ release, url, admin }, shop, directory) {
  const traveller = { name: 'traveller', password: release.PASSWORD };
  await admin.post('/admin/users', { ...traveller, role: 'customer' });
  const proofKeys = (await admin.get('/admin/proof-keys')).keys.map(({ public_key }) => public_key);
  const options = { clientId: shop.client_id, proofKeys };
  const client = new release.LicenseClient({ url, store: new release.FileStore(directory), ...options });
  await client.signIn({
    openBrowser: async (address) => void (await fetch((await release.approve(address, traveller)).leftFor)),
  });
  const { authorization_id } = await client.activate(await shop.issueCode());
  const seat = client.holdSeat(
    { authorization_id },
    { borrowSeconds: WEEK_SECONDS, work: (signal) => once(signal, 'abort') },
  );
  const { generation } = await release.until(() => seat.status.state === 'held' && seat.status);
  await seat.close();
  // Later proofs are signed by the old key only for a program that names it.
  await admin.post('/admin/proof-keys');
  return { options, authorization_id, generation };
}
