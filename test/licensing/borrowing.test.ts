import t from 'tap';
import { licensedPair } from '../support/licensing.ts';

const WEEK = 604_800;
const secondsOf = ({ server_time, expires_at }) => (Date.parse(expires_at) - Date.parse(server_time)) / 1000;

t.test('a borrowed seat stays taken through a heartbeat and a transfer, until it is returned', async (t) => {
  const { laptop, desktop, clock } = await licensedPair(t, { max_borrow_seconds: WEEK });
  const lease = await laptop.acquire({ borrow_seconds: WEEK });
  t.equal(secondsOf(lease), WEEK);
  await clock.advance(86_400);
  t.has(await laptop.heartbeat(lease), { expires_at: lease.expires_at });
  await desktop.transfer();
  t.has(await desktop.tryAcquire(), { error: 'lease_conflict', retry_after: lease.expires_at });
  await laptop.release(lease);
  t.equal(secondsOf(await desktop.acquire()), 120);
});

t.test("the product's present limit applies to new leases, and leaves open windows alone", async (t) => {
  const { admin, shop, laptop, clock } = await licensedPair(t);
  const allow = (max_borrow_seconds) => admin.patch(`/admin/products/${shop.product_id}`, { max_borrow_seconds });
  const tooLong = { status: 400, error: 'invalid_request', reason: 'borrow_too_long' };
  t.has(await laptop.tryAcquire({ borrow_seconds: 1 }), tooLong);
  await allow(WEEK);
  t.has(await laptop.tryAcquire({ borrow_seconds: WEEK + 1 }), tooLong);
  const lease = await laptop.acquire({ borrow_seconds: WEEK });
  t.equal(lease.generation, 1);

  await allow(0);
  t.same(await laptop.acquire({ borrow_seconds: WEEK, instance_id: lease.instance_id }), lease);
  await clock.advance(WEEK - 1);
  t.equal(secondsOf(await laptop.heartbeat(lease)), 120);
});
