import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { Api, Locks } from '../../src/client/index.ts';
import { manualClock } from '../client/world.ts';
import { newUser } from '../support/api.ts';
import { startServer } from '../support/server.ts';
import { until } from '../support/until.ts';
import { attempt, holding, parked, waits } from './calls.ts';

const server = await startServer(t, { workers: false });
const { admin, url } = server;
const serverClock = await server.database.stopClock();
const locks = new Locks(new Api({ url, token: admin.token }));
const isFree = async (name) => (await attempt(admin, name).observe()).token === null;

/** A program on a clock of its own. `network` stands between it and the server, and a test may replace it. */
function program(token = admin.token) {
  const clock = manualClock();
  let inFlight = 0;
  const self = {
    clock,
    answered: [],
    network: (_call, forward) => forward(),
    unplug() {
      self.network = () => Promise.reject(new TypeError('fetch failed'));
    },
    locks: new Locks(new Api({ url, token, clock, fetch: send })),
    /** Resolves once it holds the lock, which it keeps until `signal` is aborted or `finish` is called. */
    hold: (name, options = {}) =>
      new Promise((resolve, reject) => {
        const work = (lock) =>
          new Promise((finish) => {
            lock.signal.addEventListener('abort', finish);
            resolve({ ...lock, finish, ended });
          });
        const ended = self.locks.request(name, options, work).catch((error) => reject(error) ?? error);
      }),
    /** Moves its clock and the server's, and lets each call be answered. */
    async pass(ms, stepMs = 500) {
      for (let passed = 0; passed < ms; passed += stepMs) {
        await serverClock.advance(stepMs / 1000);
        clock.run(stepMs);
        do await sleep(1);
        while (inFlight > 0);
      }
    },
  };
  function send(address, init) {
    const call = address.split('/').pop();
    return self.network(call, async () => {
      const weight = JSON.parse(init.body).wait_seconds ? 0 : 1;
      inFlight += weight;
      const response = await fetch(address, init);
      const whole = new Response(await response.text(), response);
      self.answered.push(call);
      inFlight -= weight;
      return whole;
    });
  }
  return self;
}

t.test('requests take turns in order, with rising tokens, and each gives its own result', async (t) => {
  const log = [];
  const work = (index) => async (lock) => {
    log.push(`start ${index}`);
    await sleep(2);
    log.push(`end ${index}`);
    return lock;
  };
  const held = await Promise.all([0, 1, 2].map((index) => locks.request('turns', work(index))));
  t.same(log, ['start 0', 'end 0', 'start 1', 'end 1', 'start 2', 'end 2']);
  t.match(
    held,
    [0, 1, 2].map((index) => ({ name: 'turns', token: held[0].token + index, signal: { aborted: true } })),
  );
  t.ok(await isFree('turns'));
});

t.test('work that throws releases the lock, and ifAvailable gives null for one that is taken', async (t) => {
  const fault = new Error('The work failed');
  const failing = locks.request('tried', async () => {
    t.equal(await locks.request('tried', { ifAvailable: true }, (lock) => lock), null);
    throw fault;
  });
  t.equal(await failing.catch((error) => error), fault);
  t.ok(await locks.request('tried', { ifAvailable: true }, (lock) => lock.token));
});

t.test('a signal ends the wait, and does nothing once the lock is granted', async (t) => {
  const holder = await holding(admin, 'aborted');
  const [early, late] = [new AbortController(), new AbortController()];
  const { answer } = await parked(server, () => locks.request('aborted', { signal: early.signal }, t.fail));
  early.abort(new Error('Too slow'));
  await t.rejects(answer, { message: 'Too slow' });
  await until(async () => (await waits(server)) === 0);
  await holder.release();
  const lock = await locks.request('aborted', { signal: late.signal }, ({ token, signal }) => {
    late.abort();
    return { token, aborted: signal.aborted };
  });
  t.same(lock, { token: holder.token + 1, aborted: false });
  await t.rejects(locks.request('aborted', { signal: late.signal }, t.fail), { name: 'AbortError' });
});

t.test('a grant that crosses the abort is given back', async (t) => {
  const [own, abort] = [program(), new AbortController()];
  own.network = async (call, forward) => {
    const response = await forward();
    if (call !== 'acquire') return response;
    abort.abort();
    throw new TypeError('fetch failed');
  };
  await t.rejects(own.locks.request('crossed', { signal: abort.signal }, t.fail), { name: 'AbortError' });
  t.ok(await until(() => isFree('crossed')));
});

t.test('mistakes are refused at once, with their cause', async (t) => {
  await t.rejects(locks.request('x', { mode: 'shared' }, t.fail), /no option mode/);
  await t.rejects(locks.request('x', { ttl: 5 }, t.fail), /no option ttl.*ttlSeconds/);
  await t.rejects(locks.request('x', {}), /must be the function/);
  await t.rejects(locks.request('x', { ttlSeconds: 121 }, t.fail), /invalid_request.*ttl_seconds/);
  const unreachable = new Api({ url, token: 'any', fetch: () => Promise.reject(new TypeError('fetch failed')) });
  await t.rejects(new Locks(unreachable).request('x', t.fail), { code: 'network_error' });
});

t.test('a holder renews for many TTLs, through a short outage', async (t) => {
  const [own, problems] = [program(), []];
  const lock = await own.hold('kept', { onProblem: ({ code }) => problems.push(code) });
  await own.pass(20_000);
  const { network } = own;
  own.unplug();
  await own.pass(11_000);
  own.network = network;
  await own.pass(15_000);
  t.same([lock.signal.aborted, problems[0]], [false, 'network_error']);
  t.same(await admin.post('/locks/check', { name: 'kept', token: lock.token }), { valid: true });
  lock.finish('done');
  t.equal(await lock.ended, 'done');
  t.equal(own.clock.timers.size, 0, 'nothing keeps the process alive');
});

for (const [ttlSeconds, trustedMs] of [
  [1, 750],
  [15, 13_000],
]) {
  t.test(`cut off, the holder of a ${ttlSeconds} s lock is stopped after ${trustedMs} ms`, async (t) => {
    const [own, name] = [program(), `cut-off-${ttlSeconds}`];
    const lock = await own.hold(name, { ttlSeconds });
    own.unplug();
    await own.pass(trustedMs - 1, trustedMs - 1);
    t.notOk(lock.signal.aborted);
    await own.pass(1, 1);
    t.match([lock.signal.reason, await lock.ended], [{ code: 'lock_lost' }, { code: 'lock_lost' }]);
    t.notOk(await isFree(name), 'and nobody else could have had it yet');
  });
}

t.test('a holder that slept past its deadline is stopped as it wakes', async (t) => {
  const own = program();
  const lock = await own.hold('slept');
  own.clock.shiftWall(14_000);
  own.clock.run(500);
  t.match(await lock.ended, { code: 'lock_lost' });
});

t.test('work that outran the lock without ever yielding does not pass for a success', async (t) => {
  const own = program();
  await t.rejects(
    own.locks.request('blocked', () => own.clock.shiftWall(14_000)),
    { code: 'lock_lost' },
  );
});

t.test('a holder whose token is revoked is stopped at its next renewal', async (t) => {
  const member = await newUser(admin, 'member', 'member', ['locks']);
  const own = program(member.token);
  const lock = await own.hold('revoked');
  await admin.delete(`/admin/tokens/${member.token_id}`);
  await own.pass(5000, 5000);
  t.match(await lock.ended, { code: 'invalid_token' });
});

t.test('a grant that was long awaited is renewed before the work begins', async (t) => {
  const [own, holder] = [program(), await holding(admin, 'awaited', { ttl_seconds: 60 })];
  const { answer } = await parked(server, () => own.hold('awaited'));
  await own.pass(20_000, 20_000);
  await holder.release();
  const lock = await answer;
  t.same([own.answered, lock.signal.aborted], [['acquire', 'acquire', 'renew'], false]);
  lock.finish();
  await lock.ended;
});

t.test('an observer is given each holder, until its signal ends it', async (t) => {
  const abort = new AbortController();
  const seen = locks.observe('observed', { signal: abort.signal });
  t.same((await seen.next()).value, { token: null, value: null });
  const next = seen.next();
  await locks.request('observed', { value: 'here' }, async ({ token }) => {
    t.same((await next).value, { token, value: 'here' });
  });
  t.same((await seen.next()).value, { token: null, value: null });
  const { answer } = await parked(server, () => seen.next());
  abort.abort();
  await t.rejects(answer, { name: 'AbortError' });
});
