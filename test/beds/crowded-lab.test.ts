import t from 'tap';
import { unavailable } from '../support/lab.ts';
import { lockWaiters } from '../support/locks.ts';
import { until } from '../support/until.ts';
import { names, openBedLab } from './bed-lab.ts';

const PATIENT = { wait_seconds: 600 };
const need = { board: 'rpi5' };
const dut = (name) => `bed/${name}/device/dut`;

/** Beds named b0, b1 and so on, which all match `need`. */
async function openLargeLab(t, length) {
  const all = Array.from({ length }, (_, n) => `b${n}`);
  const beds = Object.fromEntries(all.map((name) => [name, { labels: need, devices: { dut: {} } }]));
  return { ...(await openBedLab(t, JSON.stringify({ beds }))), all };
}

t.test('a waiter that maintenance stalls holds up nobody on its other beds, and keeps its place', async (t) => {
  const { alice, bob, carol } = await openBedLab(t);
  await alice.bed('register', { bed: 'rack-1' });
  await alice.bed('acquire', { bed: 'rack-1' });
  const both = await bob.bed('acquire', { beds: ['rack-1', 'rack-2'], ...PATIENT });
  const behind = await carol.bed('acquire', { bed: 'rack-2', ...PATIENT });
  await alice.bed('maintenance', { bed: 'rack-1', reason: 'new cables' });
  await alice.bed('release', { bed: 'rack-1' });
  t.match(await bob.poll(both), { status: 'waiting' });
  t.match(await carol.poll(behind), { status: 'done' });
  await carol.bed('release', { bed: 'rack-2' });
  t.match(await carol.get('/beds?condition=free'), { counts: { free: 2 } });

  await alice.bed('maintenance', { bed: 'rack-1', reason: null });
  t.match(await carol.tryBed('acquire', { bed: 'rack-2' }), unavailable('queued'));
  t.same(names(await bob.poll(both)), ['rack-1', 'rack-2']);
});

t.test('a waiter that can do without the bed under maintenance still comes first for the others', async (t) => {
  const { admin, alice, bob, carol } = await openBedLab(t);
  await alice.bed('acquire', { beds: ['rack-1', 'rack-2'] });
  const any = await bob.bed('acquire', { need: { board: 'rpi5' }, ...PATIENT });
  await admin.bed('maintenance', { bed: 'rack-1', reason: 'new cables' });
  await bob.poll(any);
  await alice.bed('release', { bed: 'rack-2' });
  t.match(await carol.tryBed('acquire', { bed: 'rack-2' }), unavailable('queued'));
  t.same(names(await bob.poll(any)), ['rack-2']);
});

t.test('the record of an acquire by labels does not grow with the lab, and can be derived again', async (t) => {
  const { alice, bob, carol, verify, all } = await openLargeLab(t, 400);
  const held = await alice.acquire(all.filter((name) => name !== 'b350').map(dut));
  const granted = await bob.bed('acquire', { need });
  t.same(names(granted), ['b350']);
  const waiter = await carol.bed('acquire', { need, count: 2, ...PATIENT });
  t.match(waiter.conclusion, /b0 \(board=rpi5\): dut is held.*395 other beds/s);
  t.same((await verify()).mismatches, []);

  await alice.release(held, ['b7', 'b399'].map(dut));
  t.match(await bob.tryBed('acquire', { bed: 'b399' }), unavailable('queued'));
  const served = await carol.poll(waiter);
  t.same(names(served), ['b7', 'b399']);
  t.same(
    [granted, waiter, served].map(({ lease_context }) => lease_context.leases.length),
    [0, 5, 0],
  );
  t.same((await verify()).mismatches, []);
});

t.test('among many matches the earliest free bed is chosen, past those closed, held or queued', async (t) => {
  const { admin, alice, bob, carol, verify, all } = await openLargeLab(t, 150);
  const choose = async (user, order = {}) => names(await user.bed('acquire', { need, ...order }));
  await admin.bed('maintenance', { bed: 'b0', reason: 'new cables' });
  await alice.acquire(dut('b1'));
  t.same(await choose(admin), ['b2']);
  t.same(await choose(bob, { bed: 'b3', count: 2, keys: ['lab/scope'] }), ['b3', 'b4', 'b5']);

  await carol.bed('acquire', { beds: ['b2', 'b6'], ...PATIENT });
  t.same(await choose(bob), ['b7']);
  await carol.bed('acquire', { beds: ['b2', ...all.slice(8, 30)], ...PATIENT });
  t.same(await choose(bob), ['b30']);
  t.same((await verify()).mismatches, []);
});

t.test(
  'in a full lab, the refusal says whether waiting can help, and not even an admin gets a closed bed',
  async (t) => {
    const { admin, alice, bob, verify, all } = await openLargeLab(t, 150);
    const closed = [...all.slice(0, 10), 'b140'];
    await alice.acquire(all.filter((name) => name !== 'b140').map(dut));
    t.same(names(await bob.bed('acquire', { need })), ['b140']);
    t.match(await bob.tryBed('acquire', { need }), {
      ...unavailable('held'),
      detail: /too few are free. bed.b0.device/,
    });
    await bob.bed('release', { bed: 'b140' });
    for (const bed of closed) await admin.bed('maintenance', { bed, reason: 'new cables' });
    t.match(await bob.tryBed('acquire', { need }), { ...unavailable('held'), detail: /bed.b10.device/ });
    t.match(await admin.tryBed('acquire', { need, count: 2 }), unavailable('held'));
    t.match(await admin.tryBed('acquire', { need }), unavailable('held'));
    t.same((await verify()).mismatches, []);
  },
);

t.test('a run that has to wait although its beds were free queues for every match', async (t) => {
  const { alice, bob, carol, database, verify } = await openLargeLab(t, 150);
  await alice.release(await alice.acquire('timed/scope'), 'timed/scope');
  // A worker has authorised a job just before the key came free, and has yet to commit.
  const commit = await database.hold(`
    select from leases where key = 'timed/scope' for update;
    insert into job_pins values ('timed/scope', 'job_late', 'lin_gone', 1, true)`);
  const asking = bob.bed('acquire', { need, keys: ['timed/scope'], ...PATIENT });
  await until(async () => (await lockWaiters(database)) > 0);
  await commit();
  t.match(await asking, { status: 'waiting' });
  t.match(await carol.tryBed('acquire', { bed: 'b149' }), unavailable('queued'));
  t.same((await verify()).mismatches, []);
});

t.test("a release by bed alone says so when several of the user's lineages share the bed", async (t) => {
  const { alice, bob } = await openBedLab(t);
  const bed = 'rack-1';
  const runs = await Promise.all(['dut', 'power'].map((name) => alice.bed('acquire', { bed, devices: [name] })));
  t.match(await alice.tryBed('release', { bed }), { ...unavailable('not_holder'), detail: /Several of your lineages/ });
  t.match(await bob.tryBed('release', { bed }), { ...unavailable('not_holder'), detail: /hold no part of rack-1/ });
  await alice.bed('release', { bed, predecessor: runs[0].run_id });
  t.match(await alice.bed('release', { bed }), { leases: [{ key: 'bed/rack-1/device/power' }] });
});
