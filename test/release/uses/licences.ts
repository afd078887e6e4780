import { device } from '../../support/licensing.ts';
import { member } from '../../support/pools.ts';
import { facts } from '../fixture.ts';

const { seats, sales, pool, trial } = facts.licences;

export function useSales(t, { as, admin }) {
  const activate = (code) => as(sales.token).send('POST', '/authorizations/activate', { code });

  t.test('an order gives the same codes, and each code is as usable as it was', async (t) => {
    t.same((await admin.post('/admin/codes', sales.order)).codes, sales.codes);
    for (const code of [sales.codes[0], sales.imported]) {
      t.has(await activate(code), { data: { status: 'active', features: ['raw'] } });
    }
    t.has(await activate(sales.voided), { error: 'code_not_found' });
  });

  t.test('a trial is still the only one of its user and its device', async (t) => {
    const start = (token) => as(token).send('POST', '/authorizations/trial', trial.request);
    t.has(await start(trial.token), { data: { authorization_id: trial.authorization_id, trial: true } });
    t.has(await start(sales.token), { error: 'trial_already_used' });
  });
}

export function useSeats(t, { as, admin, clock }) {
  const deviceOf = ({ token, claim }, id = claim.device_id) => device(as(token), claim.authorization_id, id);

  t.test('the holder of a seat heartbeats, passes the fence and hands over', async (t) => {
    const { claim } = seats.open;
    const [laptop, desktop] = [deviceOf(seats.open), deviceOf(seats.open, 'the-desktop-of-this-test')];
    t.has(await laptop.heartbeat(claim), { generation: claim.generation });
    const fence = { authorization_id: claim.authorization_id, generation: claim.generation };
    t.has(await admin.post('/fence/check', fence), { valid: true });
    t.has(await desktop.tryAcquire(), { error: 'lease_conflict' });
    await laptop.release(claim);
    t.has(await desktop.acquire(), { generation: claim.generation + 1 });
  });

  t.test('a released seat remembers its instances and its history, and a refunded one stays dead', async (t) => {
    const { authorization_id, instance_id } = seats.released.claim;
    t.has(await deviceOf(seats.released).tryAcquire({ instance_id }), { error: 'lease_stale' });
    const { devices } = await admin.get(`/admin/authorizations/${authorization_id}/timeline`);
    t.same(devices.map(({ device_name }) => device_name).sort(), ['Laptop', 'Old desktop']);
    t.has(await deviceOf(seats.refunded).tryHeartbeat(seats.refunded.claim), { status: 403 });
  });

  t.test("a pool's only seat is held until its holder releases it", async (t) => {
    const [holder, other] = [pool.token, pool.otherToken].map((token) => member(as(token), pool.pool_id));
    t.has(await holder.tryHeartbeat(pool.claim), { status: 200 });
    t.has(await other.tryAcquire(), { error: 'lease_conflict' });
    await holder.release(pool.claim);
    t.has(await other.acquire(), { generation: pool.claim.generation + 1 });
  });

  t.test('a transfer ends with the old window, while a loan and the hold of a recovery go on', async (t) => {
    const target = deviceOf(seats.moving, seats.moving.target);
    t.has(await deviceOf(seats.moving).tryHeartbeat(seats.moving.claim), { error: 'lease_revoked' });
    await clock.advanceTo((await target.tryAcquire()).retry_after);
    t.has(await target.acquire(), { generation: seats.moving.claim.generation + 1 });

    await clock.advance(3 * 86_400);
    const { expires_at, server_time } = await deviceOf(seats.loan).heartbeat(seats.loan.claim);
    t.equal(
      Math.round((Date.parse(expires_at) - Date.parse(server_time)) / 86_400_000),
      4,
      'days are left of the week',
    );
    const { token, authorization_id, device_id } = facts.recovery.seat;
    t.has(await device(as(token), authorization_id, device_id).tryAcquire(), { reason: 'recovery' });
  });
}
