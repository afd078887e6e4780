import t from 'tap';
import { hashSecret } from '../../src/basics/secrets.ts';
import { apiAs } from '../support/api.ts';
import { startServeProcess } from '../support/cli.ts';
import { device, licensedPair } from '../support/licensing.ts';
import { ADMIN_TOKEN } from '../support/server.ts';
import { until } from '../support/until.ts';
import { looks, metric, parked, watch, woken } from '../support/waiting.ts';

async function holding(t) {
  const pair = await licensedPair(t);
  const lease = await pair.laptop.acquire();
  return { ...pair, lease, claim: pair.laptop.claim(lease) };
}

t.test('a watch that sees nothing happen answers with the lease, unextended, after two looks', async (t) => {
  const { server, customer, clock, lease, claim } = await holding(t);
  const server_time = await clock.advance(10);
  const before = await looks(server);
  const { data } = await watch(customer, claim, 1);
  t.match(data, { lease_id: lease.lease_id, expires_at: lease.expires_at, server_time });
  t.ok((await looks(server)) - before <= 2);
});

const ENDINGS = {
  'a transfer': ['lease_revoked', ({ desktop }) => desktop.transfer()],
  'a release': ['lease_stale', ({ laptop, lease }) => laptop.release(lease)],
  unbinding: [
    'lease_revoked',
    async ({ laptop, customer }) => customer.delete(`/auth/bindings/${(await laptop.bind()).binding_id}`),
  ],
  'a disabled authorization': [
    'authorization_inactive',
    ({ admin, authorization_id }) => admin.patch(`/admin/authorizations/${authorization_id}`, { status: 'disabled' }),
  ],
  'a revoked token': ['invalid_token', ({ admin, customer }) => admin.delete(`/admin/tokens/${customer.token_id}`)],
  'a disabled user': [
    'invalid_token',
    ({ admin, customer }) => admin.patch(`/admin/users/${customer.user_id}`, { disabled: true }),
  ],
  'a disabled application': [
    'invalid_token',
    ({ admin, shop }) => admin.patch(`/admin/applications/${shop.application_id}`, { disabled: true }),
  ],
};

for (const [cause, [error, happen]] of Object.entries(ENDINGS)) {
  t.test(`${cause} ends a watch with ${error}`, async (t) => {
    const seat = await holding(t);
    const { answer } = await parked(seat.server, () => watch(seat.customer, seat.claim));
    await happen(seat);
    t.match(await woken(answer), { error });
  });
}

t.test('a watch ends at the deadline of its lease', async (t) => {
  const { server, customer, clock, lease, claim } = await holding(t);
  await clock.advanceTo(Date.parse(lease.expires_at) - 100);
  const { answer } = await parked(server, () => watch(customer, claim));
  await clock.advanceTo(lease.expires_at);
  t.match(await woken(answer), { error: 'lease_expired' });
});

t.test('a watch ends when its token expires', async (t) => {
  const { server, database, customer, clock, claim } = await holding(t);
  await database.sql("update tokens set expires_at = leasehold_now() + '100 ms' where id = $1", [customer.token_id]);
  const { answer } = await parked(server, () => watch(customer, claim));
  await clock.advance(1);
  t.match(await woken(answer), { error: 'invalid_token' });
});

t.test('a watch is refused at once for a wrong claim, an unknown token or too long a wait', async (t) => {
  const { server, customer, claim } = await holding(t);
  t.match(await woken(watch(customer, { ...claim, generation: 2 })), { error: 'lease_stale' });
  t.match(await woken(watch(apiAs(server.url, 'unknown'), claim)), { error: 'invalid_token' });
  t.match(await watch(customer, claim, 26), { error: 'invalid_request' });
});

t.test('a server that stops answers its watches with the lease', async (t) => {
  const { server, customer, clock, lease, claim } = await holding(t);
  const { answer } = await parked(server, () => watch(customer, claim));
  const server_time = await clock.advance(5);
  await woken(server.stop());
  t.match(await answer, { data: { expires_at: lease.expires_at, server_time } });
});

t.test('SIGTERM ends a watch and a waiting acquire, and the process exits 0', async (t) => {
  const { database, customer, authorization_id, claim } = await holding(t);
  const env = { DATABASE_URL: database.url, LEASEHOLD_ADMIN_TOKEN: ADMIN_TOKEN };
  const { url, child, exited } = await startServeProcess(t, env);
  const api = apiAs(url, customer.token);
  const answers = Promise.all([watch(api, claim), device(api, authorization_id).tryAcquire({ wait_seconds: 25 })]);
  await until(async () => {
    const metrics = await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${ADMIN_TOKEN}` } });
    const text = await metrics.text();
    return (
      /^leasehold_seat_waits 2$/m.test(text) &&
      /^leasehold_batch_size_sum [^01]/m.test(text) &&
      /^leasehold_batch_pending 0$/m.test(text)
    );
  });
  child.kill('SIGTERM');
  t.match(await woken(answers), [{ status: 200 }, { error: 'lease_conflict' }]);
  t.match(await exited, { code: 0 });
});

t.test('ten thousand watches that wake at once leave room for a heartbeat, and are all answered', async (t) => {
  const { server, shop, customer, desktop, claim } = await holding(t);
  const other = await shop.sell();
  const bystander = device(other.customer, other.authorization_id);
  const otherLease = await bystander.acquire();

  // Calling the operation itself spares the test ten thousand sockets.
  const operation = server.app.operations.find(({ path }) => path === '/auth/leases/watch');
  const call = () => {
    const { signal } = new AbortController();
    return { tokenHash: hashSecret(customer.token), access: operation, body: claim, signal: () => signal };
  };
  const start = () => Promise.all(Array.from({ length: 10_000 }, () => operation.serve(call())));
  const { answer } = await parked(server, start, 10_000);
  await desktop.transfer();
  t.ok((await metric(server, 'leasehold_batch_pending')) <= 128);
  t.match(await bystander.tryHeartbeat(otherLease), { status: 200 });
  t.same(new Set((await answer).map(({ error }) => error)), new Set(['lease_revoked']));
  await until(async () => (await metric(server, 'leasehold_seat_waits')) === 0);
});
