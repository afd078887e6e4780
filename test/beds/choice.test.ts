import t from 'tap';
import { accept, jobBecomes, startExecutor } from '../support/executor.ts';
import { unavailable } from '../support/lab.ts';
import { names, openBedLab } from './bed-lab.ts';

const PATIENT = { wait_seconds: 600 };
const need = { board: 'rpi5' };
const dut = (name) => `bed/${name}/device/dut`;
const bedsNamed = (all, labels = need) =>
  Object.fromEntries(all.map((name) => [name, { labels, devices: { dut: {} } }]));
const inventoryOf = (beds) => JSON.stringify({ beds });
const many = (length) => Array.from({ length }, (_, n) => `b${n}`);

t.test('a choice queues for every match, takes the first to be free and can be derived again', async (t) => {
  const { alice, bob, carol, verify, database } = await openBedLab(t, inventoryOf(bedsNamed(['a', 'b'])));
  const [a, b] = [await alice.acquire(dut('a')), await alice.acquire(dut('b'))];
  const waiter = await bob.bed('acquire', { need, keys: ['timed/meter'], ...PATIENT });
  await alice.release(b, dut('b'));
  for (const key of [dut('b'), 'timed/meter']) t.match(await carol.tryAcquire(key), unavailable('queued'));
  t.match(await bob.poll(waiter), {
    leases: [{ key: 'timed/meter' }, { key: dut('b') }],
    lease_context: { leases: { length: 1 } },
  });
  await alice.release(a, dut('a'));
  t.match(await carol.tryBed('acquire', { need, count: 2 }), unavailable('held'));
  t.same(names(await carol.bed('acquire', { need })), ['a']);
  t.match(await verify(), { actions: 2, mismatches: { length: 0 } });
  await database.sql("update runs set requests = '[]' where id = $1", [waiter.run_id]);
  t.match((await verify()).mismatches, [{ subject: waiter.run_id }]);
});

for (const size of [1, 150]) {
  t.test(`of ${size}, a bed that its own job drains comes back to a lineage by name and by labels alike`, async (t) => {
    const all = many(size);
    const bed = all.at(-1);
    const { admin, alice, bob, verify } = await openBedLab(t, inventoryOf(bedsNamed(all)));
    const executor = await startExecutor(t, admin, { prefix: 'bed/' }, accept);
    if (size > 1) await alice.acquire(all.slice(0, -1).map(dut));
    const { run_id } = await bob.bed('acquire', { bed });
    const { job_id } = await bob.post('/jobs', { executor: executor.name, run_id, keys: [dut(bed)] });
    await jobBecomes(bob, job_id, 'running');
    for (const wanted of [{ bed }, { need }]) {
      await bob.bed('release', { predecessor: run_id });
      t.match(await bob.tryBed('acquire', wanted), { status: 409 }, 'another lineage is refused');
      t.same(names(await bob.bed('acquire', { ...wanted, predecessor: run_id })), [bed]);
    }
    t.same((await verify()).mismatches, []);
  });
}

t.test("a job's end wakes a waiter for a bed that is not on its shortlist", async (t) => {
  const all = many(150);
  const { admin, alice, bob, carol, server } = await openBedLab(t, inventoryOf(bedsNamed(all)));
  const executor = await startExecutor(t, admin, { prefix: 'bed/' }, accept);
  await alice.acquire(all.slice(0, -1).map(dut));
  const { run_id } = await bob.bed('acquire', { need });
  const { job_id } = await bob.post('/jobs', { executor: executor.name, run_id, keys: [dut('b149')] });
  await jobBecomes(bob, job_id, 'running');
  await bob.bed('release', { predecessor: run_id });
  const waiter = await carol.bed('acquire', { need, ...PATIENT });
  const listener = server.app.services.wakeups.listen([waiter.run_id]);
  await executor.report(job_id);
  await listener.next(600_000, new AbortController().signal);
  t.same(names(await carol.poll(waiter)), ['b149']);
});

t.test('a waiter follows a change in the inventory', async (t) => {
  const other = { board: 'imx8' };
  const before = inventoryOf({ ...bedsNamed(['a', 'b']), ...bedsNamed(['c'], other) });
  const { admin, alice, bob, carol } = await openBedLab(t, before);
  const held = await alice.acquire(['a', 'b', 'c'].map(dut));
  const waiter = await bob.bed('acquire', { need, ...PATIENT });
  await admin.publish(inventoryOf({ ...bedsNamed(['a', 'b'], other), ...bedsNamed(['c']) }));
  await bob.poll(waiter);
  await alice.release(held, ['a', 'c'].map(dut));
  t.match(await carol.acquire(dut('a')), { status: 'done' });
  t.match(await carol.tryAcquire(dut('c')), unavailable('queued'));
  t.same(names(await bob.poll(waiter)), ['c']);
});

t.test('a bed that is kept for its owner admits nobody else by its keys, whose wait then does not count', async (t) => {
  const { alice, bob, carol, admin, verify } = await openBedLab(t);
  const [bed, key] = ['rack-2', dut('rack-2')];
  const executor = await startExecutor(t, admin, { prefix: 'bed/' }, accept);
  const close = { bed, reason: 'new cables', stop_jobs: true };
  await alice.bed('register', { bed });
  const held = await bob.acquire(key);
  const waiter = await carol.acquire(key, PATIENT);
  t.match(await bob.tryBed('maintenance', close), unavailable('not_owner'));
  await alice.bed('maintenance', close);
  const submit = (user, { run_id }) => user.send('POST', '/jobs', { executor: executor.name, run_id, keys: [key] });
  t.match(await submit(bob, held), { ...unavailable('closed'), detail: /new cables/ });
  await bob.release(held, key);
  t.match(await bob.tryAcquire(key, PATIENT), { ...unavailable('closed'), detail: /new cables/ });
  t.match(await carol.poll(waiter), { status: 'waiting' });
  await admin.release(await admin.acquire(key), key);
  const own = await alice.acquire(key);
  const { data: job } = await submit(alice, own);
  await jobBecomes(alice, job.job_id, 'running');
  await executor.report(job.job_id);
  await alice.release(own, key);
  t.same((await verify()).mismatches, []);
  await alice.bed('maintenance', { bed, reason: null });
  t.match(await carol.poll(waiter), { status: 'done' });
});

t.test("a bed's removal keeps the holder of its keys, ends the waits and admits nobody until it is back", async (t) => {
  const inventory = inventoryOf(bedsNamed(['a']));
  const { alice, bob, admin } = await openBedLab(t, inventory);
  const held = await alice.acquire(dut('a'));
  const waiter = await bob.acquire(dut('a'), PATIENT);
  await admin.publish(inventoryOf({}));
  t.match(await bob.poll(waiter), { status: 'cancelled', detail: /closed/ });
  await alice.release(held, dut('a'));
  t.match(await admin.tryAcquire(dut('a')), unavailable('closed'));
  await admin.publish(inventory);
  t.match(await bob.acquire(dut('a')), { status: 'done' });
});

t.test('a closed bed is the reason that a choice gives first, even to a lineage that waits elsewhere', async (t) => {
  const { admin, alice, bob } = await openBedLab(t, inventoryOf(bedsNamed(['closed', 'held', 'free'])));
  await admin.bed('maintenance', { bed: 'closed', reason: 'repair' });
  await alice.acquire(dut('held'));
  const { run_id: predecessor } = await bob.bed('acquire', { bed: 'held', ...PATIENT });
  t.match(await bob.tryBed('acquire', { need, bed: 'closed', predecessor }), unavailable('closed'));
  t.match(await bob.tryBed('acquire', { need, predecessor }), unavailable('would_deadlock'));
});
