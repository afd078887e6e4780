import t from 'tap';
import { FileStore } from '../../src/client/index.ts';
import { temporaryDirectory } from '../support/cli.ts';
import { until } from '../support/until.ts';
import { closeLid, customerWithSeat, holding, memoryStore, openLid } from './world.ts';

const HOUR = 3600;

async function lender(t) {
  const setting = await customerWithSeat(t, { max_borrow_seconds: 24 * HOUR });
  const store = {
    ...memoryStore({ access_token: setting.customer.token }),
    loans: new FileStore(temporaryDirectory(t)).loans,
  };
  return { ...setting, store };
}

/** The loan's file is written in real time, which `world.pass` does not wait for. */
const passUntil = (world, condition) => until(() => world.pass(1).then(condition));

t.test('a program whose licence lapses pauses, and carries on once it is renewed', async (t) => {
  const { world, laptop } = await customerWithSeat(t, { duration_days: 1 });
  const { seat, log, reaches } = await holding(laptop);
  closeLid(laptop);
  await world.skip(25 * HOUR);
  openLid(laptop);
  await world.pass(6);
  t.match(seat.status, { state: 'paused', problem: { code: 'authorization_inactive' } });
  await world.admin.post(`/admin/authorizations/${world.license.authorization_id}/extend`, { days: 30 });
  await world.pass(31);
  await reaches('held');
  t.same(log, ['start 1', 'stop paused', 'start 2']);
});

t.test('with offlineSeconds, a program starts through an outage that began long after its first loan', async (t) => {
  const { world, store, desktop } = await lender(t);
  const first = world.program(store);
  const running = await holding(first, { offlineSeconds: HOUR });
  for (const _ of [1, 2, 3]) {
    await world.skip(HOUR / 2);
    await passUntil(world, () => running.seat.borrowedUntil - first.clock.wallMs() > 0.75 * HOUR * 1000);
  }
  t.same(running.log, ['start 1']);
  await running.seat.close();

  const second = world.program(store, { clock: first.clock });
  second.unplug();
  await world.skip(HOUR / 4);
  t.match(await second.client.findLicense(), world.license);
  const offline = await holding(second, { offlineSeconds: HOUR });
  t.same(offline.log, ['start 1']);

  second.plugIn();
  const other = desktop.hold({ takeOver: true });
  await passUntil(world, () => offline.seat.status.state === 'ended');
  t.match(await offline.seat.ended, { code: 'lease_revoked' }, 'online, it hands over at once');
  await passUntil(world, () => other.seat.status.state === 'held');
});

t.test('a loan hides neither that its licence is in grace nor a better purchase', async (t) => {
  const { world, customer, store } = await lender(t);
  const { admin, shop, license } = world;
  const laptop = world.program(store);
  await (await holding(laptop, { offlineSeconds: HOUR })).seat.close();
  await admin.patch(`/admin/products/${shop.product_id}`, { grace_days: 365 });
  const { server_time } = await customer.get('/auth/entitlements');
  await admin.patch(`/admin/authorizations/${license.authorization_id}`, { expires_at: server_time });
  t.match(await laptop.client.findLicense(), { ...license, in_grace: true, borrowed_until: Date });

  const pro = { application_id: shop.application_id, name: 'Pro', auth_type: 'device', duration_days: 0 };
  const { product_id } = await admin.post('/admin/products', { ...pro, features: ['hdr'] });
  await laptop.client.activate((await admin.post('/admin/codes', { product_id, count: 1 })).codes[0]);
  t.match(await laptop.client.findLicense(), { product_id });
  laptop.unplug();
  t.match(await laptop.client.findLicense(), license);
});

t.test("offlineSeconds over the product's limit locks nobody out", async (t) => {
  const { world, store } = await lender(t);
  const laptop = world.program(store);
  for (const max_borrow_seconds of [0, HOUR]) {
    await world.admin.patch(`/admin/products/${world.shop.product_id}`, { max_borrow_seconds });
    world.license = await laptop.client.findLicense();
    const { seat } = await holding(laptop, { offlineSeconds: 24 * HOUR });
    t.equal(seat.borrowedUntil !== undefined, max_borrow_seconds > 0);
    await seat.close();
  }

  world.license = { authorization_id: world.license.authorization_id };
  await laptop.client.returnSeat(world.license);
  const { seat } = await holding(laptop, { offlineSeconds: 24 * HOUR });
  await passUntil(world, () => seat.borrowedUntil);
  t.equal(Math.round((seat.borrowedUntil - laptop.clock.wallMs()) / 60_000), 60, 'nor does a bare id, with no limit');
  await seat.close();
  t.throws(() => laptop.client.holdSeat(undefined, {}), /needs a licence/);
});

t.test('a later build cannot run on the loan of an earlier one', async (t) => {
  const { world, store } = await lender(t);
  await world.admin.patch(`/admin/authorizations/${world.license.authorization_id}`, { updates_until: '2028-01-04' });
  const early = world.program(store, { builtAt: '2028-01-01' });
  await (await holding(early, { borrowSeconds: HOUR })).seat.close();
  const late = world.program(store, { builtAt: new Date('2028-02-01'), clock: early.clock });
  t.same(await late.client.borrowedSeats(), []);
  const { seat, log } = late.hold();
  t.match([await seat.ended, log.length], [{ code: 'version_not_covered' }, 0]);
  await holding(early);
});
