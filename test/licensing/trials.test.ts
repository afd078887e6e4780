import { randomUUID } from 'node:crypto';
import t from 'tap';
import { device, licensedPair, openShop } from '../support/licensing.ts';

const DAY_MS = 86_400_000;
const start = (api, { product_id }, device_id = randomUUID()) =>
  api.send('POST', '/authorizations/trial', { product_id, device_id });

t.test('a user has one trial, however often and from wherever they ask', async (t) => {
  const { admin, shop, customer, clock } = await licensedPair(t, { trial_days: 14, features: ['raw'] });
  const answers = await Promise.all(Array.from({ length: 6 }, () => start(customer, shop)));
  const [{ data: trial }] = answers;
  t.same(
    answers.map(({ data }) => data),
    Array(6).fill(trial),
  );
  t.has(trial, { trial: true, perpetual: false, features: ['raw'] });
  t.equal(Date.parse(trial.expires_at) - Date.parse(trial.starts_at), 14 * DAY_MS);
  t.has(await device(customer, trial.authorization_id).acquire(), { generation: 1 });

  await clock.advanceTo(trial.expires_at);
  await admin.patch(`/admin/products/${shop.product_id}`, { trial_days: 0 });
  t.same((await start(customer, shop)).data, { ...trial, status: 'expired' });
  t.has(await start(await shop.newCustomer(), shop), { status: 403, error: 'trial_not_offered' });
  t.has(await start(customer, await openShop(admin, { trial_days: 14 })), { error: 'product_not_found' });
});

t.test('a product offers a trial of a year at most', async (t) => {
  const { admin, shop, customer } = await licensedPair(t, { trial_days: 365 });
  for (const trial_days of [366, -1, 1.5]) {
    const refused = await admin.send('PATCH', `/admin/products/${shop.product_id}`, { trial_days });
    t.match(refused, { status: 400, detail: /trial_days/ });
  }
  const { data: trial } = await start(customer, shop);
  t.equal(Date.parse(trial.expires_at) - Date.parse(trial.starts_at), 365 * DAY_MS);
});

t.test('a device starts one trial, even when raced and after its user is deleted', async (t) => {
  const { admin, shop } = await licensedPair(t, { trial_days: 14 });
  const users = await Promise.all(Array.from({ length: 5 }, () => shop.newCustomer()));
  const device_id = randomUUID();
  const answers = await Promise.all(users.map((user) => start(user, shop, device_id)));
  t.same(answers.map(({ error }) => error ?? 'started').sort(), ['started', ...Array(4).fill('trial_already_used')]);
  const [winner] = users.splice(
    answers.findIndex(({ data }) => data),
    1,
  );
  await admin.delete(`/admin/users/${winner.user_id}`);
  t.has(await start(users[0], shop, device_id), { error: 'trial_already_used' });
  t.has(await start(users[0], shop), { status: 200 });
});

t.test('an extension counts from the end or from now, and a running program keeps its lease', async (t) => {
  const { admin, clock, laptop, authorization_id } = await licensedPair(t, { duration_days: 1 });
  const path = `/admin/authorizations/${authorization_id}`;
  const extend = async (days, options?) =>
    Date.parse((await admin.post(`${path}/extend`, { days }, options)).expires_at);
  const end = Date.parse((await admin.get(path)).expires_at);
  await clock.advanceTo(end - 1000);
  const lease = await laptop.acquire();
  const once = { headers: { 'idempotency-key': 'renewal' } };
  t.same([await extend(2, once), await extend(2, once)], [end + 2 * DAY_MS, end + 2 * DAY_MS]);
  t.equal(Date.parse((await laptop.heartbeat(lease)).expires_at), end + 119_000);

  await clock.advanceTo(end + 10 * DAY_MS);
  t.equal(await extend(1), end + 11 * DAY_MS);
  t.equal(await extend(36_500), end + 36_510 * DAY_MS);
  const perpetual = await (await openShop(admin)).sell();
  const refused = await admin.send('POST', `/admin/authorizations/${perpetual.authorization_id}/extend`, { days: 1 });
  t.match(refused, { status: 400, detail: /no end/ });
});

t.test("a product's features are checked, and reach what has been sold", async (t) => {
  const { admin, shop, customer } = await licensedPair(t, { features: ['raw'], trial_days: 3 });
  const change = (features) => admin.send('PATCH', `/admin/products/${shop.product_id}`, { features });
  for (const features of [['a', 'a'], ['two words'], [''], 'raw']) t.has(await change(features), { status: 400 });
  t.has(await change(['export:pdf', 'NULL']), { data: { trial_days: 3, name: 'Darkroom Pro' } });
  t.same((await customer.get('/auth/entitlements')).authorizations[0].features, ['export:pdf', 'NULL']);
  t.same((await change([])).data.features, []);
});
