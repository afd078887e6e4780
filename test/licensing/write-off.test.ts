import t from 'tap';
import { apiAs } from '../support/api.ts';
import { runCli } from '../support/cli.ts';
import { licensedPair } from '../support/licensing.ts';
import { startServer } from '../support/server.ts';

const DAY = 86_400;
const { server, admin, database, clock, customer, authorization_id, laptop, desktop } = await licensedPair(t, {
  max_borrow_seconds: DAY,
  max_devices: 2,
});
const path = `/admin/authorizations/${authorization_id}`;
const writeOff = (reason = 'Left on a train') => admin.post(`${path}/write-off`, { reason });

t.test('a write-off revokes a loan and frees its seat after one TTL, however often it is repeated', async (t) => {
  const loan = await laptop.acquire({ borrow_seconds: DAY });
  t.has(await customer.send('POST', `${path}/write-off`, { reason: 'Mine' }), { status: 403 });
  t.has(await admin.send('POST', `${path}/write-off`, { reason: ' ' }), { error: 'invalid_request' });
  const held_until = new Date(Date.parse(await clock.now()) + 120_000).toISOString();
  t.match(await writeOff(), { written_off: true, held_until, detail: /offline .* may run on/ });
  t.has(await laptop.tryHeartbeat(loan), { error: 'lease_revoked' });
  t.has(await admin.post('/fence/check', { authorization_id, generation: loan.generation }), { valid: false });
  await clock.advance(119);
  t.has(await writeOff(), { written_off: false, held_until });
  t.has(await desktop.tryAcquire(), { error: 'lease_conflict', retry_after: held_until });
  t.has((await admin.get(`${path}/timeline`)).events, [{ kind: 'written_off', reason: 'Left on a train' }]);
  await clock.advance(1);
  await desktop.release(await desktop.acquire());
  t.has(await writeOff(), { written_off: false, held_until: null });
});

t.test("it never shortens an ordinary lease, even one with another server's longer TTL", async (t) => {
  const slow = await startServer(t, { database, env: { LICENSE_LEASE_TTL_SECONDS: '600' } });
  const body = { authorization_id, device_id: laptop.device_id, instance_id: crypto.randomUUID() };
  const { expires_at } = await apiAs(slow.url, customer.token).post('/auth/leases/acquire', body);
  const env = { LEASEHOLD_URL: server.url, LEASEHOLD_TOKEN: admin.token };
  const { stdout } = await runCli(t, ['authorization', 'write-off', authorization_id, '--reason', 'Lost'], env);
  t.match(stdout, 'There was no loan');
  t.has(await admin.get(path), { held_until: expires_at });
});
