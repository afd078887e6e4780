/** Watches that last as long as their tokens, and the routine calls of the programs that keep them. */
import t from 'tap';
import { QUIET_MS } from '../../src/licensing/seats/watch.ts';
import { device, licensedPair } from '../support/licensing.ts';
import { openStream } from '../support/stream.ts';
import { looks, metric, parked } from '../support/waiting.ts';

const intervals = t.capture(globalThis, 'setInterval', setInterval);
const { server, shop, clock, database } = await licensedPair(t);
const sweep = intervals.args().find(([run]) => `${run}`.includes('setTimerIfNear'))[0];
intervals.restore();

// The process's own clock runs on, and jumps when a test moves the database's.
const realNow = performance.now.bind(performance);
let skippedMs = 0;
t.intercept(performance, 'now', { value: () => realNow() + skippedMs }, { track: false });
async function pass(seconds) {
  await clock.advance(seconds);
  skippedMs += seconds * 1000;
}

async function program(t, tokenLife = '1 day') {
  const { customer, authorization_id } = await shop.sell();
  const expire = 'update tokens set expires_at = leasehold_now() + $2 where id = $1';
  await database.sql(expire, [customer.token_id, tokenLife]);
  const laptop = device(customer, authorization_id);
  const claim = laptop.claim(await laptop.acquire());
  const stream = await openStream(t, customer);
  return {
    laptop,
    claim,
    watch: () => stream.call('/auth/leases/watch', claim),
    heartbeat: () => stream.call('/auth/leases/heartbeat', claim),
  };
}

t.test('a watch lasts until its token ends, and heartbeats spare it every check between', async (t) => {
  const { watch, heartbeat } = await program(t, '300 s');
  const { answer } = await parked(server, watch);
  const before = await looks(server);
  for (const _ of [1, 2]) {
    await pass(100);
    sweep();
    t.has(await heartbeat(), { code: 0 });
  }
  t.equal((await looks(server)) - before, 2);
  await pass(100);
  sweep();
  t.has(await answer, { error: 'invalid_token' });
});

t.test('a watch outlasts a deadline that another server has moved, and ends at one that nobody has', async (t) => {
  const { watch, claim } = await program(t);
  const { answer } = await parked(server, watch);
  await database.sql("update leases set expires_at = expires_at + '60 s' where key = $1", [claim.authorization_id]);
  await pass(120);
  await parked(server, sweep);
  t.equal(await metric(server, 'leasehold_seat_waits'), 1);
  await pass(60);
  sweep();
  t.has(await answer, { error: 'lease_expired' });
});

t.test('routine heartbeats share a transaction, and an urgent call passes them', async (t) => {
  const [urgent, ...programs] = await Promise.all([1, 2, 3, 4].map(() => program(t)));
  await parked(server, () => programs.map(({ watch }) => watch()), programs.length);
  await pass(QUIET_MS / 1000);
  const transactions = () => metric(server, 'leasehold_batch_size_count');
  const before = await transactions();

  const routine = Promise.all(programs.map(({ heartbeat }) => heartbeat()));
  t.has(await urgent.heartbeat(), { code: 0 }, 'its lease is not watched');
  t.has(await routine, [{ code: 0 }, { code: 0 }, { code: 0 }]);
  t.equal((await transactions()) - before, 2, 'one for the urgent call alone, and one for the rest');
});
