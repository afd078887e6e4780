import { setTimeout as delay } from 'node:timers/promises';
import { inspect } from 'node:util';
import t from 'tap';
import { until } from '../support/until.ts';
import { customerWithSeat, holding } from './world.ts';

function gate() {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

t.test('a seat is renewed for as long as the work runs, and closing it leaves nothing behind', async (t) => {
  const { world, laptop } = await customerWithSeat(t);
  const { seat, log, statuses } = await holding(laptop);
  await world.pass(150);
  t.ok(seat.check());
  t.equal(laptop.sent('heartbeat').length, 5);
  t.equal(await seat.close(), undefined);
  t.notOk(seat.check());
  t.same(log, ['start 1', 'stop closed']);
  t.match(await laptop.client.bindings(world.license), [{ running: false, device_name: null }]);
  await until(() => laptop.clock.timers.size === 0);
  const shown = inspect([seat, statuses, laptop.client], { depth: null, showHidden: true });
  t.notMatch(shown, laptop.sent('acquire')[0].body.instance_id);
});

t.test('a take-over needs no time to pass, but waits until the old work has stopped', async (t) => {
  const { world, laptop, desktop } = await customerWithSeat(t);
  const saved = gate();
  const old = await holding(laptop, { saving: saved.opened });
  const next = desktop.hold({ takeOver: true });
  await until(() => old.seat.signal.aborted);
  await next.reaches('waiting');
  await world.pass(0);
  t.notOk(old.seat.check());
  t.same([laptop.sent('release'), next.log], [[], []]);
  saved.open();
  t.match(await next.reaches('held'), { generation: 2 });
  t.match(await old.seat.ended, { code: 'lease_revoked' });
  t.same(laptop.sent('heartbeat'), [], 'the watch brought the news');
});

t.test('a waiting seat says until when, and can take over from there', async (t) => {
  const { laptop, desktop } = await customerWithSeat(t);
  await holding(laptop);
  const { seat, reaches } = desktop.hold();
  t.equal((await reaches('waiting')).until - desktop.clock.wallMs(), 120_000);
  t.notOk(seat.check());
  await seat.takeOver();
  await reaches('held');
  t.ok(seat.check());
});

t.test('a take-over from an offline device never overlaps its work', async (t) => {
  const { world, laptop, desktop } = await customerWithSeat(t);
  const old = await holding(laptop);
  laptop.unplug();
  const next = desktop.hold({ takeOver: true });
  await next.reaches('waiting');
  await world.pass(119);
  t.same([old.log, next.log], [['start 1', 'stop paused'], []]);
  await world.pass(1);
  await world.askAgain(desktop);
  await next.reaches('held');
  laptop.plugIn();
  await world.pass(6);
  t.match(await old.seat.ended, { code: 'lease_stale' });
});

t.test('a new device is told that the bindings are full, until the old one is unbound', async (t) => {
  const { world, laptop, desktop } = await customerWithSeat(t);
  await (await holding(laptop)).seat.close();
  t.match(await desktop.hold().seat.ended, { code: 'binding_limit_reached' });
  await desktop.client.unbind((await desktop.client.bindings(world.license))[0]);
  t.ok((await holding(desktop)).seat.check());
});

t.test('a refund stops the work at once', async (t) => {
  const { world, laptop } = await customerWithSeat(t);
  const { seat, log } = await holding(laptop);
  await world.admin.post('/admin/orders/order-1/refund');
  t.match(await seat.ended, { code: 'authorization_inactive' });
  t.same(log, ['start 1', 'stop authorization_inactive']);
  t.match(await laptop.client.entitlements(), [{ status: 'refunded' }]);
  t.equal(await laptop.client.findLicense(), undefined);
});

t.test('work that returns, throws or is closed before it starts gives the seat back', async (t) => {
  const { laptop } = await customerWithSeat(t);
  t.equal(await laptop.hold({ work: async () => {} }).seat.ended, undefined);
  await t.rejects(laptop.hold({ work: () => Promise.reject(new Error('a bug')) }).seat.ended, /a bug/);
  const early = laptop.hold();
  // Closed while its acquire is on the way.
  await new Promise((resolve) => {
    laptop.network = (_request, forward) => resolve() ?? forward();
  });
  await early.seat.close();
  t.same(early.log, []);
  const obedient = await holding(laptop, { work: (signal) => delay(1e6, null, { signal }) });
  t.equal(await obedient.seat.close(), undefined, 'an AbortError is no fault');
  t.equal(laptop.sent('release').length, 4);
});

t.test('a grant whose answer was lost is asked for again by the same instance', async (t) => {
  const { world, laptop } = await customerWithSeat(t);
  laptop.network = async (_, forward) => {
    const response = await forward();
    if (laptop.requests.length === 1) throw new TypeError('fetch failed');
    return response;
  };
  const { log } = laptop.hold();
  await world.pass(1);
  t.same(log, ['start 1']);
  t.equal(new Set(laptop.sent('acquire').map(({ body }) => body.instance_id)).size, 1);
});

t.test('a grant that arrives after its deadline unlocks nothing', async (t) => {
  const { world, laptop } = await customerWithSeat(t);
  const arrived = gate();
  laptop.network = (_, forward) => forward().finally(() => arrived.opened);
  const { log, reaches } = laptop.hold();
  await world.pass(121);
  arrived.open();
  await reaches('held');
  t.same(log, ['start 2']);
});

t.test('work that is slow to pause is not started a second time meanwhile', async (t) => {
  const { world, laptop } = await customerWithSeat(t);
  const saved = gate();
  const { seat, log, reaches } = await holding(laptop, { saving: saved.opened });
  laptop.clock.shiftWall(-60_000);
  await world.pass(2);
  t.same([log, seat.check()], [['start 1'], false]);
  saved.open();
  await reaches('held');
  t.same(log, ['start 1', 'stop paused', 'start 1']);
});
