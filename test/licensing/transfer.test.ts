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
