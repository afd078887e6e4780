import { randomUUID } from 'node:crypto';
import t from 'tap';
import { LicenseClient } from '../../src/client/index.ts';
import { readDue } from '../../src/runs/care/due.ts';
import { openBedLab } from '../beds/bed-lab.ts';
import { apiAs } from '../support/api.ts';
import { consoleAs } from '../support/console.ts';
import { accept, startExecutor } from '../support/executor.ts';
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

t.test('after a recovery a free bed is cleaned up, and a silence counts afresh', async (t) => {
  const { server, database, admin, alice } = await openBedLab(t, null);
  const clock = await database.stopClock();
  const executor = await startExecutor(t, admin, { prefix: 'bed/' }, accept);
  const care = `devices: { dut: }, cleanup: { executor: ${executor.name} }, reclaim_after: 10m`;
  await admin.publish(`beds: { free: { ${care} }, held: { ${care} }, plain: { devices: { dut: } } }`);
  await alice.bed('acquire', { bed: 'held', accept_reclaim: true });
  await clock.advance(590);
  const { app, held_until } = await recovered(t, server);
  t.same(await database.sql('select prefix, kind from closures'), [{ prefix: 'bed/free/', kind: 'cleaning' }]);
  await clock.advanceTo(held_until);
  t.match(await until(() => executor.received[0]), { payload: { kind: 'cleanup', bed: { name: 'free' } } });
  t.same(await readDue(app.services.db), []);
  t.same(await database.sql(`select from action_log where op = 'force_release'`), []);
});
