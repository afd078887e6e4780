import t from 'tap';
import { accept, jobBecomes, startExecutor } from '../support/executor.ts';
import { unavailable } from '../support/lab.ts';
import { names, openBedLab } from './bed-lab.ts';

const NOT_FOUND = { status: 404, error: 'bed_not_found' };
const INVALID = { status: 400, error: 'invalid_request' };

t.test('search finds beds by their labels, pages them, and says why it finds none', async (t) => {
  const { alice, bob } = await openBedLab(t);
  await bob.bed('acquire', { bed: 'rack-1', devices: ['dut'] });
  t.match(await alice.bed('search', { need: { board: 'rpi5' } }), {
    beds: [
      { name: 'rack-1', state: 'partly_held' },
      { name: 'rack-2', state: 'free' },
    ],
    conclusion: /^Found 2 beds with board=rpi5, of which 1 is free.*does not rule out use outside it\.$/s,
    next_cursor: null,
  });
  const page = await alice.bed('search', { limit: 2 });
  t.same(names(await alice.bed('search', { cursor: page.next_cursor })), ['rack-3']);

  const why = async (need) => (await alice.bed('search', { need })).conclusion;
  t.match(await why({ board: 'rpi4' }), 'No bed has board=rpi4. The values of board are "rpi5" and "imx8".');
  t.match(
    await why({ constructor: 'x' }),
    'No bed has a label "constructor". The labels in use are board, site and fw.',
  );
  t.match(await why({ board: 'imx8', site: 'lab-b' }), 'No bed has all of board=imx8, site=lab-b.');
  t.match(await alice.tryBed('search', { need: { fw: 1.1 } }), { ...INVALID, detail: /need.fw/ });
  t.match(await alice.tryBed('search', { cursor: 'gone' }), INVALID);
});

t.test('with no need, owners see their own beds first, with who holds each device and since when', async (t) => {
  const { alice, bob } = await openBedLab(t);
  await alice.bed('register', { bed: 'rack-3' });
  const { run_id, created_at } = await bob.bed('acquire', { bed: 'rack-3', label: 'nightly' });
  const found = await alice.bed('search', { limit: 1 });
  t.match(found.beds, [{ name: 'rack-3', ownership: 'yours', leases: [{ holder: { name: 'bob' } }] }]);
  t.match(found.conclusion, `dut is held by bob's run ${run_id} ("nightly") since ${created_at.slice(0, 10)}`);
});

t.test('facts tell of unfinished jobs and silent holders, and refuse an unknown bed', async (t) => {
  const { admin, alice, bob, database } = await openBedLab(t);
  const executor = await startExecutor(t, admin, { prefix: 'bed/' }, accept);
  const { run_id } = await bob.bed('acquire', { bed: 'rack-2' });
  const { job_id } = await bob.post('/jobs', {
    executor: executor.name,
    run_id,
    keys: ['bed/rack-2/device/dut'],
    payload: {},
  });
  await jobBecomes(bob, job_id, 'running');
  await bob.checkIn(run_id);
  await (await database.stopClock()).advance(301);
  const facts = async () => alice.bed('facts', { bed: 'rack-2' });
  t.match((await facts()).conclusion, new RegExp(`silent since .* Job ${job_id} is unfinished`));
  t.match(await admin.tryBed('force_release', { bed: 'rack-2', reason: 'x' }), unavailable('job_unfinished'));
  t.match((await bob.bed('release', { bed: 'rack-2' })).conclusion, `Job ${job_id} is unfinished`);
  t.match(await facts(), { beds: [{ state: 'draining' }], conclusion: `released, but job ${job_id} is unfinished` });
  t.match(await alice.tryBed('acquire', { bed: 'rack-2' }), unavailable('job_unfinished'));
  t.match(await alice.tryBed('facts', { bed: 'rack-9' }), NOT_FOUND);
  t.match(await alice.tryBed('facts', { bed: 'rack-1/device' }), INVALID);
});

t.test('acquire answers the properties of what it took, and nothing of what it left', async (t) => {
  const { alice, bob, carol } = await openBedLab(t);
  const run = await alice.bed('acquire', { bed: 'rack-1', devices: ['dut'] });
  t.strictSame(run.beds[0].devices, { dut: { model: 'rpi5', console: '192.0.2.10:7001' } });
  t.same(run.beds[0].addresses, []);
  t.match(await bob.bed('acquire', { bed: 'rack-1', devices: ['power', '192.0.2.20'] }), { leases: { length: 2 } });
  t.match(await carol.tryBed('acquire', { bed: 'rack-1' }), unavailable('held'));
  t.match(await carol.tryBed('acquire', { need: { board: 'rpi5' }, count: 2 }), {
    ...unavailable('held'),
    detail: /^The run needs 2 beds with board=rpi5, and too few are free/,
  });
  const mixed = await carol.bed('acquire', { bed: 'rack-3', need: {}, keys: ['lab/scope'] });
  t.match(mixed, { beds: [{ name: 'rack-3' }, { name: 'rack-2' }], leases: { length: 3 } });
});

t.test('acquire refuses at once what no wait could give, and says why', async (t) => {
  const { alice, held } = await openBedLab(t);
  const refusals = [
    [{ bed: 'rack-9' }, NOT_FOUND],
    [{ need: { board: 'rpi4' } }, { ...NOT_FOUND, detail: /The values of board are/ }],
    [
      { need: { board: 'rpi5' }, count: 3 },
      { ...NOT_FOUND, detail: /needs 3 beds with board=rpi5, .* has 2/ },
    ],
    [
      { bed: 'rack-1', devices: ['scope'] },
      { ...INVALID, detail: /dut, power and 192.0.2.20/ },
    ],
    [{}, INVALID],
    [{ bed: 'rack-1', count: 2 }, INVALID],
    [{ need: {}, devices: ['dut'] }, INVALID],
    [{ bed: 'rack-1', keys: ['a//b'] }, INVALID],
    [{ bed: 'rack-1', keys: ['nowhere/x'] }, unavailable('outside_space')],
    [
      { bed: 'rack-1', hours: 2 },
      { ...INVALID, fix: /no time limit and are released by their run/ },
    ],
  ];
  for (const [body, refusal] of refusals) t.match(await alice.tryBed('acquire', { ...body, wait_seconds: 9 }), refusal);
  t.match(await alice.tryBed('extend', { bed: 'rack-1', hours: 1 }), { ...INVALID, fix: /no time limit/ });
  t.same(await held(), []);
});

t.test('a repeated acquire answers the first run, and takes no second bed', async (t) => {
  const { alice, held } = await openBedLab(t);
  const once = { headers: { 'idempotency-key': 'k' } };
  const first = await alice.bed('acquire', { need: { site: 'lab-a' } }, once);
  t.same(await alice.bed('acquire', { need: { site: 'lab-a' } }, once), first);
  t.match(await alice.tryBed('search', { need: { site: 'lab-a' } }, once), { error: 'idempotency_conflict' });
  t.equal((await held()).length, 3);
});

t.test("release takes a run, a bed or both, and only the caller's", async (t) => {
  const { alice, bob, held, verify } = await openBedLab(t);
  const run = await alice.bed('acquire', { need: {}, count: 3 });
  t.match(await bob.tryBed('release', { bed: 'rack-1' }), unavailable('not_holder'));
  t.match(await bob.tryBed('release', { predecessor: run.run_id }), { error: 'run_not_found' });
  t.match(await alice.tryBed('release'), INVALID);
  t.match(await alice.tryBed('release', { bed: 'rack-9' }), NOT_FOUND);

  t.match(await alice.bed('release', { bed: 'rack-1' }), { lineage_id: run.lineage_id, beds: [{ name: 'rack-1' }] });
  await alice.bed('acquire', { bed: 'rack-1', devices: ['dut'] });
  t.match(await alice.tryBed('release', { predecessor: run.run_id, bed: 'rack-1' }), unavailable('not_holder'));
  t.same(names(await alice.bed('release', { predecessor: run.run_id, bed: 'rack-2' })), ['rack-2']);
  t.same(names(await alice.bed('release', { predecessor: run.run_id })), ['rack-3']);
  t.same(await held(), ['bed/rack-1/device/dut']);
  t.match(await verify(), { actions: 5, mismatches: { length: 0 } });
});

t.test('a bed has one owner, who cannot come or go under another holder', async (t) => {
  const { alice, bob } = await openBedLab(t);
  t.match(await alice.tryBed('register', { bed: 'rack-9' }), NOT_FOUND);
  t.match(await alice.bed('register', { bed: 'rack-1' }), { conclusion: /^rack-1 is yours/ });
  t.match(await bob.tryBed('register', { bed: 'rack-1' }), unavailable('already_owned'));
  t.match(await bob.tryBed('unregister', { bed: 'rack-1' }), unavailable('not_owner'));
  await bob.bed('acquire', { need: { board: 'rpi5' }, count: 2 });
  t.match(await alice.tryBed('register', { bed: 'rack-2' }), unavailable('leases_held'));
  t.match(await alice.tryBed('unregister', { bed: 'rack-1' }), unavailable('leases_held'));
  await bob.bed('release', { bed: 'rack-1' });
  t.match(await alice.bed('unregister', { bed: 'rack-1', reason: 'moved' }), { conclusion: /no owner now/ });
});

t.test('a force release needs a holder and a reason, and can take one device alone', async (t) => {
  const { admin, bob, held } = await openBedLab(t);
  t.match(await bob.tryBed('force_release', { bed: 'rack-1', reason: 'x' }), unavailable('not_owner'));
  t.match(await admin.tryBed('force_release', { bed: 'rack-1', reason: 'x' }), unavailable('not_held'));
  await bob.bed('acquire', { bed: 'rack-1' });
  t.match(await admin.tryBed('force_release', { bed: 'rack-1', reason: ' ' }), unavailable('reason_required'));
  await admin.bed('force_release', { bed: 'rack-1', devices: ['power'], reason: 'sparks' });
  t.same(await held(), ['bed/rack-1/address/192.0.2.20', 'bed/rack-1/device/dut']);
  t.match(await admin.bed('force_release', { bed: 'rack-1', reason: 'smoke' }), { leases: { length: 2 } });
});

t.test('maintenance lets the holder finish, and then admits only the owner until it ends', async (t) => {
  const { admin, alice, bob, carol, verify } = await openBedLab(t);
  const executor = await startExecutor(t, admin, { prefix: 'bed/' });
  await alice.bed('register', { bed: 'rack-1' });
  const { run_id } = await bob.bed('acquire', { bed: 'rack-1' });
  const waiter = await carol.bed('acquire', { bed: 'rack-1', wait_seconds: 60 });
  const submit = () =>
    bob.send('POST', '/jobs', { executor: executor.name, run_id, keys: ['bed/rack-1/device/dut'], payload: {} });
  t.match(await bob.tryBed('maintenance', { bed: 'rack-1', reason: 'x' }), unavailable('not_owner'));
  t.match(await alice.tryBed('maintenance', { bed: 'rack-1' }), INVALID);

  t.match(await alice.bed('maintenance', { bed: 'rack-1', reason: 'new SD card' }), {
    conclusion: /may finish: .*bob's/,
  });
  await jobBecomes(bob, (await submit()).data.job_id, 'succeeded');
  await alice.bed('maintenance', { bed: 'rack-1', reason: 'new SD card', stop_jobs: true });
  t.match(await submit(), unavailable('closed'));
  await bob.bed('release', { bed: 'rack-1' });

  t.match(await bob.tryBed('acquire', { bed: 'rack-1' }), { ...unavailable('closed'), detail: /new SD card/ });
  t.match(await bob.tryAcquire('bed/rack-1/device/dut'), unavailable('closed'));
  t.match((await bob.bed('facts', { bed: 'rack-1' })).beds, [
    { state: 'maintenance', maintenance: { stop_jobs: true } },
  ]);
  t.equal((await carol.poll(waiter)).status, 'waiting');
  t.same(names(await alice.bed('acquire', { need: { board: 'rpi5' } })), ['rack-2']);
  await alice.bed('release', { predecessor: (await alice.bed('acquire', { bed: 'rack-1' })).run_id });
  await alice.bed('maintenance', { bed: 'rack-1', reason: null });
  t.same(names(await carol.wait(waiter)), ['rack-1']);
  t.same((await verify()).mismatches, []);
});
