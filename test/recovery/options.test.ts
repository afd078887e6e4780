import { randomUUID } from 'node:crypto';
import t from 'tap';
import { LicenseClient } from '../../src/client/index.ts';
import { apiAs } from '../support/api.ts';
import { consoleAs } from '../support/console.ts';
import { device, licensedPair } from '../support/licensing.ts';
import { member, team } from '../support/pools.ts';
import { recovered } from '../support/recovery.ts';
import { until } from '../support/until.ts';

const DAY = 86_400;

t.test("a loan on record is honoured, and a lending product's other seats wait only for the hold", async (t) => {
  const { server, clock, shop, customer, authorization_id, laptop } = await licensedPair(t, {
    max_borrow_seconds: DAY,
  });
  const loan = await laptop.acquire({ borrow_seconds: DAY });
  const other = await shop.sell();
  const again = await recovered(t, server);
  const { url, admin, held_until } = again;
  const borrower = device(apiAs(url, customer.token), authorization_id, laptop.device_id);
  const newcomer = device(apiAs(url, other.customer.token), other.authorization_id);
  t.equal(Date.parse(held_until) - Date.parse(await clock.now()), 120_000);
  t.has(await newcomer.tryAcquire(), { error: 'lease_conflict', reason: 'recovery', retry_after: held_until });
  t.has(await borrower.heartbeat(loan), { expires_at: loan.expires_at });
  t.has(await borrower.tryAcquire(), { reason: undefined, retry_after: loan.expires_at }, 'a holder is no recovery');
  const show = (id) => admin.get(`/admin/authorizations/${id}`);
  t.has(await show(authorization_id), { held_until: loan.expires_at, recovery_until: null });
  t.has(await show(other.authorization_id), { held_until: null, recovery_until: held_until });
  t.has(await admin.get(`/admin/authorizations/${other.authorization_id}/timeline`), { recovery_until: held_until });
  const staff = await consoleAs(again);
  t.match(await staff.words('/console/authorizations'), /recovery until \S/);
  t.match(await staff.words('/console/overview'), /recovered by command Holders on record kept running/);

  const store = {
    deviceId: async () => randomUUID(),
    readTokens: async () => ({ access_token: other.customer.token }),
  };
  const seat = new LicenseClient({ url, clientId: shop.client_id, store }).holdSeat(
    { authorization_id: other.authorization_id },
    { work() {} },
  );
  await until(() => seat.status.state === 'waiting');
  t.has(seat.status, { reason: 'recovery' });
  await seat.close();

  await clock.advanceTo(held_until);
  t.has(await newcomer.tryAcquire({ borrow_seconds: DAY }), { status: 200 });
});

t.test('the hold lasts for the longest TTL that any server had', async (t) => {
  const { server, clock } = await licensedPair(t, {}, { LICENSE_LEASE_TTL_SECONDS: '300' });
  const { held_until } = await recovered(t, server);
  t.equal(Date.parse(held_until) - Date.parse(await clock.now()), 300_000);
});

t.test("a pool grants no seat during a recovery's hold, not even a new one, and names no holder", async (t) => {
  const { server, clock, alice, pool, pool_id } = await team(t, 1);
  await alice.release(await alice.acquire());
  const { admin, url, held_until } = await recovered(t, server);
  await admin.patch(pool, { seats: 2 });
  const held = { recovery_until: held_until, held_until: null, user_name: null };
  t.has((await admin.get(`${pool}/seats`)).seats, [held, held]);
  t.has(await admin.get(pool), { seats_in_use: 0 });
  const returning = member(apiAs(url, alice.token), pool_id);
  t.has(await returning.tryAcquire(), { error: 'lease_conflict', reason: 'recovery', retry_after: held_until });
  await clock.advanceTo(held_until);
  t.ok((await returning.acquire()).generation > 1e15);
});
