import t from 'tap';
import { licensedPair } from '../support/licensing.ts';

t.test('a transfer target waits out the old deadline', async (t) => {
  const { laptop, desktop, clock } = await licensedPair(t);
  const lease = await laptop.acquire();
  await desktop.transfer();
  t.match(await laptop.tryHeartbeat(lease), { status: 403, error: 'lease_revoked' });
  t.match(await desktop.tryAcquire(), { error: 'lease_conflict', retry_after: lease.expires_at });
  await clock.advanceTo(lease.expires_at);
  t.equal((await desktop.acquire()).generation, lease.generation + 1);
});

t.test('a release hands the seat to the target at once', async (t) => {
  const { laptop, desktop } = await licensedPair(t);
  const lease = await laptop.acquire();
  await laptop.heartbeat(lease);
  await desktop.transfer();
  await laptop.release(lease);
  t.match(await laptop.tryAcquire(), { status: 403, error: 'transfer_target_mismatch' });
  t.equal((await desktop.acquire()).generation, 2);
});

t.test('a retried transfer cannot unseat the successor', async (t) => {
  const { laptop, desktop, clock } = await licensedPair(t);
  const old = await laptop.acquire();
  const timing = { server_time: old.server_time, heartbeat_after_seconds: 30, lease_ttl_seconds: 120 };
  t.strictSame(await desktop.transfer(), { status: 'transfer_pending', retry_after: old.expires_at, ...timing });
  await clock.advanceTo(old.expires_at);
  const lease = await desktop.acquire();
  t.has(await desktop.transfer(), { status: 'transfer_ready', retry_after: lease.expires_at });
  t.has(await desktop.tryHeartbeat(lease), { status: 200 });
  t.has(await laptop.tryHeartbeat(old), { error: 'lease_stale' });
  await desktop.release(lease);
  t.has(await desktop.transfer(), { status: 'transfer_ready', retry_after: await clock.now() });
  t.has(await laptop.tryAcquire(), { status: 409, error: 'binding_limit_reached' });
});

t.test('a later transfer replaces the target, and one back to the holder does not resume its lease', async (t) => {
  const { laptop, desktop } = await licensedPair(t);
  const lease = await laptop.acquire();
  await desktop.transfer();
  t.has(await laptop.transfer(), { status: 'transfer_pending' });
  t.has(await laptop.tryHeartbeat(lease), { error: 'lease_revoked' });
  t.has(await desktop.tryAcquire(), { error: 'transfer_target_mismatch' });
  await laptop.release(lease);
  t.equal((await laptop.acquire()).generation, 2);
});

t.test('a transfer of a seat that was never held grants nothing', async (t) => {
  const { laptop, desktop, clock } = await licensedPair(t);
  t.has(await desktop.transfer(), { status: 'transfer_pending', retry_after: await clock.now() });
  t.has(await laptop.tryAcquire(), { error: 'transfer_target_mismatch' });
  t.equal((await desktop.acquire()).generation, 1);
});
