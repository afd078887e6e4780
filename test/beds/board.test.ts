import t from 'tap';
import { accept, jobBecomes, startExecutor } from '../support/executor.ts';
import { names, openBedLab } from './bed-lab.ts';

const manyBeds = (count) =>
  `beds:\n${Array.from({ length: count }, (_, n) => `  bed-${n}: { labels: { row: r${n % 2} }, devices: { dut: } }\n`).join('')}`;

t.test('the board counts and lists the beds in each condition, and leaves no run', async (t) => {
  const { admin, alice, bob, database } = await openBedLab(t, manyBeds(6));
  const clock = await database.stopClock();
  const executor = await startExecutor(t, admin, { prefix: 'bed/' }, accept);
  await bob.bed('acquire', { bed: 'bed-0', checks_in: true });
  await clock.advance(300);
  await bob.bed('acquire', { bed: 'bed-1' });
  const { run_id } = await bob.bed('acquire', { bed: 'bed-2' });
  const { job_id } = await bob.post('/jobs', { executor: executor.name, run_id, keys: ['bed/bed-2/device/dut'] });
  await jobBecomes(bob, job_id, 'running');
  await bob.bed('release', { bed: 'bed-2' });
  await alice.bed('register', { bed: 'bed-3' });
  await alice.bed('maintenance', { bed: 'bed-3', reason: 'rewiring' });
  await alice.bed('acquire', { bed: 'bed-0', beds: ['bed-4'], wait_seconds: 60 });

  const runs = () => database.sql('select count(*) from runs');
  const before = await runs();
  const board = await alice.get('/beds');
  t.same(board.counts, {
    free: 1,
    held: 2,
    silent: 1,
    queued: 1,
    draining: 1,
    cleaning: 0,
    maintenance: 1,
    quarantined: 0,
    restricted: 0,
  });
  t.same(
    board.beds.map(({ state }) => state),
    ['held', 'held', 'draining', 'maintenance', 'queued', 'free'],
  );
  t.same(names(await alice.get('/beds?condition=silent')), ['bed-0']);
  t.same(names(await alice.get('/beds?mine=true')), ['bed-3']);
  t.same(names(await bob.get('/beds?holding=true')), ['bed-0', 'bed-1']);
  t.same(names(await alice.get('/beds?q=BED+row%3Dr1&condition=held')), ['bed-1']);
  t.match(await alice.get('/beds?q=r0&limit=2'), { total: 3, counts: { held: 1 }, next_cursor: 'bed-2' });
  t.same(names(await alice.get('/beds?q=r0&cursor=bed-2')), ['bed-4']);
  t.match(await alice.get('/beds/status?bed=bed-2'), { draining: [{ unfinished_job: job_id }] });
  t.match(await alice.send('GET', '/beds/status?bed=bed-9'), { error: 'bed_not_found' });
  t.same(await runs(), before);
});

t.test('the board shows each viewer what facts would, also of a bed that was removed', async (t) => {
  const { admin, alice, bob, carol } = await openBedLab(t);
  await alice.bed('register', { bed: 'rack-1' });
  await bob.bed('acquire', { bed: 'rack-1', label: 'nightly' });
  await admin.publish('beds: {}');
  for (const viewer of [admin, alice, bob, carol]) {
    const [{ draining: _draining, wanted: _wanted, owner, ...shown }] = (await viewer.get('/beds')).beds;
    t.strictSame(shown, (await viewer.bed('facts', { bed: 'rack-1' })).beds[0]);
    t.equal(owner?.name, viewer === admin ? 'alice' : undefined);
  }
});

t.test('usage counts overlapping holders once, a hold from before the period, and waits', async (t) => {
  const { alice, bob, carol, database } = await openBedLab(t);
  const clock = await database.stopClock();
  await clock.advanceTo('2040-01-01T00:00:00Z');
  await alice.bed('acquire', { bed: 'rack-1', devices: ['dut'] });
  await clock.advanceTo('2040-01-03T10:10:00Z');
  await bob.bed('acquire', { bed: 'rack-1', devices: ['power'] });
  const waiter = await carol.bed('acquire', { bed: 'rack-1', wait_seconds: 60 });
  await clock.advance(20);
  for (const holder of [alice, bob]) await holder.bed('release', { bed: 'rack-1' });
  await carol.poll(waiter);
  await clock.advance(100);
  await carol.bed('release', { bed: 'rack-1' });
  await clock.advanceTo('2040-01-03T11:30:00Z');

  const { steps } = await bob.get('/beds/usage?bed=rack-1');
  t.same(
    steps.map(({ held_seconds }) => held_seconds),
    [...Array(22).fill(3600), 720, 0],
  );
  t.match(steps[22], { from: /^2040-01-03T10:00:00/, grants: 2, waited_seconds: 20, longest_wait_seconds: 20 });
  t.match(steps[23], { seconds: 1800, grants: 0 });
  t.equal((await bob.get('/beds/usage?bed=rack-2&period=week')).steps.length, 28);
});

t.test('a large inventory is read as a small one is, its mistakes included', async (t) => {
  const { admin } = await openBedLab(t, manyBeds(1000));
  t.match(await admin.get('/beds?cursor=bed-998'), { total: 1000, beds: [{ name: 'bed-999', labels: { row: 'r1' } }] });
  t.match(await admin.publish(`${manyBeds(1000)}  bed-7: {}\n`), { status: 400, detail: /^Line 1002: .*twice/ });
});
