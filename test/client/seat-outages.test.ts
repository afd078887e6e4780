import t from 'tap';
import { closeLid, customerWithSeat, DAY_MS, holding, openLid } from './world.ts';

t.test('the server is away for a minute, from the worst moment, and the customer notices nothing', async (t) => {
  const { world, laptop } = await customerWithSeat(t);
  const { seat, statuses } = await holding(laptop);
  await world.pass(29);
  await world.stopServer();
  await world.pass(60);
  await world.restartServer();
  await world.pass(60);
  t.ok(seat.check());
  t.same(statuses, [{ state: 'held', generation: 1 }]);
});

t.test('the server is away for ten minutes: the work pauses, and then resumes', async (t) => {
  const { world, laptop } = await customerWithSeat(t);
  const { seat, log, reaches } = await holding(laptop);
  await world.stopServer();
  await world.pass(117);
  t.notOk(seat.signal.aborted);
  await world.pass(1);
  t.ok(seat.signal.aborted, 'before the deadline, and without anyone having checked');
  await world.pass(482);
  t.match(seat.status, { state: 'paused', problem: { code: 'network_error' } });
  t.ok(laptop.requests.length < 500, 'it backs off');
  await world.restartServer();
  await world.pass(6);
  await reaches('held');
  t.same(log, ['start 1', 'stop paused', 'start 2']);
});

t.test('a program that crashed is told until when its seat is held, waits, and gets it', async (t) => {
  const { world, laptop } = await customerWithSeat(t);
  await holding(laptop);
  closeLid(laptop);
  await world.pass(20);
  const restarted = world.program(laptop.store);
  const { log, reaches } = restarted.hold();
  t.equal((await reaches('waiting')).until - restarted.clock.wallMs(), 100_000);
  await world.pass(99);
  t.same(log, []);
  await world.pass(1);
  await world.askAgain(restarted);
  t.match(await reaches('held'), { generation: 2 });
});

for (const [direction, ms] of [
  ['forward', DAY_MS],
  ['back', -DAY_MS],
]) {
  t.test(`a clock that is set ${direction} by a day in mid-lease costs one heartbeat`, async (t) => {
    const { world, laptop } = await customerWithSeat(t);
    const { seat, reaches } = await holding(laptop);
    laptop.clock.shiftWall(ms);
    t.notOk(seat.check());
    t.match(await reaches('held'), { generation: 1 });
    t.equal(laptop.sent('heartbeat').length, 1);
    laptop.unplug();
    await world.pass(118);
    t.notOk(seat.check(), 'and the deadline has not grown');
  });
}

t.test('a nap is checked with the server at once, and does not pause the work', async (t) => {
  const { world, laptop } = await customerWithSeat(t);
  const { seat, log } = await holding(laptop);
  closeLid(laptop);
  await world.skip(10);
  openLid(laptop);
  t.ok(seat.check());
  await world.pass(0);
  t.same([laptop.sent('heartbeat').length, log], [1, ['start 1']]);
});

t.test('a sleeper does not take back a seat that another device has used, even if it is free again', async (t) => {
  const { world, laptop, desktop } = await customerWithSeat(t, { max_devices: 2 });
  const { seat } = await holding(laptop);
  closeLid(laptop);
  await world.skip(3600);
  await (await holding(desktop)).seat.close();
  openLid(laptop);
  t.notOk(seat.check());
  t.match(await seat.ended, { code: 'lease_stale' });
  t.equal(laptop.sent('acquire').length, 1);
});

t.test('a sleeper who loses the race for its lapsed seat does not queue for it', async (t) => {
  const { world, laptop, desktop } = await customerWithSeat(t, { max_devices: 2 });
  const { seat } = await holding(laptop);
  closeLid(laptop);
  await world.skip(3600);
  laptop.network = async ({ action }, forward) => {
    if (action === 'acquire') await holding(desktop);
    return forward();
  };
  openLid(laptop);
  seat.check();
  t.match(await seat.ended, { code: 'lease_conflict' });
});

t.test("the server's 429 and 5xx are retried, and never end the seat", async (t) => {
  const { world, laptop } = await customerWithSeat(t);
  const { statuses } = await holding(laptop);
  const faults = Object.entries({ rate_limited: 429, server_error: 500, overloaded: 503 });
  laptop.network = ({ action }, forward) => {
    const [error, status] = (action === 'heartbeat' && faults.pop()) || [];
    return error ? Response.json({ code: status * 100, error, message: error }, { status }) : forward();
  };
  await world.pass(130);
  t.same([faults, statuses], [[], [{ state: 'held', generation: 1 }]]);
});

t.test('a licence that runs out stops the work before its end, without a storm of requests', async (t) => {
  const { world, laptop } = await customerWithSeat(t, { duration_days: 1 });
  await world.skip(86_400 - 40);
  const { seat } = await holding(laptop);
  await world.pass(39);
  t.notOk(seat.check());
  await world.pass(2);
  await world.pass(5);
  t.match(seat.status, { state: 'paused', problem: { code: 'authorization_inactive' } });
  t.ok(laptop.requests.length < 20);
});

t.test('Retry-After is obeyed, but not so far as to let the lease run out', async (t) => {
  const { world, laptop } = await customerWithSeat(t);
  const { statuses } = await holding(laptop);
  const waits = ['3600', '10'];
  laptop.network = ({ action }, forward) => {
    const wait = action === 'heartbeat' && waits.pop();
    return wait ? new Response('Busy', { status: 503, headers: { 'retry-after': wait } }) : forward();
  };
  await world.pass(40);
  t.equal(laptop.sent('heartbeat').length, 1);
  await world.pass(35);
  t.equal(laptop.sent('heartbeat').length, 2);
  await world.pass(50);
  t.same(statuses, [{ state: 'held', generation: 1 }]);

  laptop.network = () => new Response('Busy', { status: 429, headers: { 'retry-after': '60' } });
  await t.rejects(laptop.client.activate('code'), { retryAfterMs: 60_000 }, 'a single call does not wait that long');
});

t.test('an answer with the very envelope, but no lease in it, is an outage', async (t) => {
  const { world, laptop } = await customerWithSeat(t);
  const { seat } = await holding(laptop);
  laptop.network = () => Response.json({ code: 0, message: 'success', data: {} });
  await world.pass(125);
  t.match(seat.status, { state: 'paused', problem: { code: 'network_error' } });
});

t.test("a portal's JSON that looks like the envelope is an outage", async (t) => {
  const { world, laptop } = await customerWithSeat(t);
  const { seat } = await holding(laptop);
  laptop.network = () => Response.json({ code: 0, message: 'Welcome' });
  const activation = laptop.client.activate('code').catch((error) => error);
  await world.pass(125);
  t.match(await activation, { code: 'network_error' });
  t.match(seat.status, { state: 'paused', problem: { code: 'network_error' } });
});
