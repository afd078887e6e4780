import { randomUUID } from 'node:crypto';
import t from 'tap';
import { apiAs } from '../support/api.ts';
import { device, licensedPair } from '../support/licensing.ts';
import { startRedis } from '../support/redis.ts';
import { startServer } from '../support/server.ts';
import { until } from '../support/until.ts';
import { looks, metric, parked, watch, woken } from '../support/waiting.ts';

const WAIT = { wait_seconds: 25 };

/** The laptop holds the seat, and the desktop is the target of a transfer. */
async function transferring(t) {
  const pair = await licensedPair(t);
  const lease = await pair.laptop.acquire();
  await pair.desktop.transfer();
  return { ...pair, lease };
}

/** Starts a waiting acquire, and returns the function that hangs up and waits for the server to notice. */
function acquireAndLeave({ server, customer, desktop: { authorization_id, device_id } }) {
  const caller = new AbortController();
  const body = { authorization_id, device_id, instance_id: randomUUID(), ...WAIT };
  customer.send('POST', '/auth/leases/acquire', body, { signal: caller.signal }).catch(() => {});
  return async () => {
    caller.abort();
    await until(async () => (await metric(server, 'leasehold_seat_waits')) === 0);
  };
}

t.test('a waiting acquire is granted when the deadline of an offline holder passes', async (t) => {
  const { server, clock, desktop, lease } = await transferring(t);
  const { answer } = await parked(server, () => desktop.tryAcquire(WAIT));
  await clock.advanceTo(lease.expires_at);
  t.match(await woken(answer), { data: { generation: 2 } });
});

t.test('a wait that runs out answers with the conflict, and other refusals do not wait', async (t) => {
  const { laptop, desktop, lease } = await transferring(t);
  t.match(await desktop.tryAcquire({ wait_seconds: 0.1 }), { error: 'lease_conflict', retry_after: lease.expires_at });
  t.match(await woken(laptop.tryAcquire(WAIT)), { error: 'transfer_target_mismatch' });
  t.match(await desktop.tryAcquire({ wait_seconds: 26 }), { error: 'invalid_request' });
});

t.test('one release grants the seat to one of several waiters', async (t) => {
  const { server, laptop, desktop, lease } = await transferring(t);
  const { answer } = await parked(server, () => [1, 2, 3].map(() => desktop.tryAcquire(WAIT)), 3);
  await laptop.release(lease);
  t.match(await woken(Promise.race(answer)), { data: { generation: 2 } });
  await woken(server.stop());
  t.equal((await Promise.all(answer)).filter(({ status }) => status === 200).length, 1);
});

t.test('a waiter whose token is revoked is refused', async (t) => {
  const { server, admin, customer, desktop } = await transferring(t);
  const { answer } = await parked(server, () => desktop.tryAcquire(WAIT));
  await admin.delete(`/admin/tokens/${customer.token_id}`);
  t.match(await woken(answer), { error: 'invalid_token' });
});

t.test('a waiter who has hung up is granted nothing', async (t) => {
  const seat = await transferring(t);
  const { answer: leave } = await parked(seat.server, () => acquireAndLeave(seat));
  await woken(leave());
  await seat.laptop.release(seat.lease);
  t.match(await seat.desktop.acquire(), { generation: 2 });
});

t.test('a waiter who hangs up while queued for a free seat is granted nothing', async (t) => {
  const seat = await licensedPair(t);
  const unlock = await seat.database.hold('select from leases for update');
  const closed = new Promise((resolve) =>
    seat.server.app.http.server.once('request', (_, response) => response.once('close', resolve)),
  );
  const leave = acquireAndLeave(seat);
  await until(() => looks(seat.server));
  const left = leave();
  await closed;
  await unlock();
  await left;
  t.match(await seat.laptop.acquire(), { generation: 1 });
});

for (const redisIs of ['absent', 'running', 'killed in mid-wait']) {
  t.test(`a seat is handed over between two servers with Redis ${redisIs}`, async (t) => {
    const redis = redisIs === 'absent' ? undefined : await startRedis(t);
    const env = redis ? { REDIS_URL: redis.url } : {};
    const { server, database, customer, authorization_id, laptop } = await licensedPair(t, {}, env);
    const second = await startServer(t, { database, env });
    const desktop = device(apiAs(second.url, customer.token), authorization_id);
    const lease = await laptop.acquire();

    const watching = await parked(server, () => watch(customer, laptop.claim(lease)));
    const acquiring = await parked(second, () => desktop.tryAcquire(WAIT));
    if (redisIs === 'killed in mid-wait') await redis.kill();
    await desktop.transfer();
    t.match(await woken(watching.answer), { error: 'lease_revoked' });
    await laptop.release(lease);
    t.match(await woken(acquiring.answer), { data: { generation: 2 } });
  });
}
