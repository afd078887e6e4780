import t from 'tap';
import { parseInventory } from '../../src/beds/inventory/parse.ts';
import { pidsOf, startRun } from '../cli/run-lab.ts';
import { accept, jobBecomes, startExecutor } from '../support/executor.ts';
import { unavailable } from '../support/lab.ts';
import { until } from '../support/until.ts';
import { startReceiver } from '../webhooks/receiver.ts';
import { names, openBedLab } from './bed-lab.ts';

t.test('a mistake in how a bed looks after itself is refused with its line', async (t) => {
  for (const [field, detail] of [
    ['cleanup: wiper', /cleanup must be a mapping/],
    ['cleanup:', /cleanup needs "executor"/],
    ['check: { executor: x }', /check needs "every"/],
    ['check: { executor: x, every: often }', /every is not a length of time/],
    ['reclaim_after: 1s', /from 5s/],
    ['access: alice', /must be a list/],
    ['access:', /must be a list/],
  ]) {
    const { fields } = parseInventory(`beds:\n  a:\n    devices: { dut: }\n    ${field}\n`);
    t.match(fields.detail, new RegExp(`^Line 4: .*${detail.source}`), field);
  }
});

t.test('a lab that looks after itself', async (t) => {
  const { admin, alice, bob, carol, database, verify } = await openBedLab(t, null);
  const clock = await database.stopClock();
  const executor = await startExecutor(t, admin, { prefix: 'bed/' }, accept);
  const bed = (name, more) => `  ${name}: { labels: { use: ${name} }, devices: { dut: , power: }, ${more} }\n`;
  const cleanup = `cleanup: { executor: ${executor.name}, timeout: 10m }`;
  const beds = [
    ...['shared', 'stuck', 'killed'].map((name) => bed(name, cleanup)),
    bed('haunted', `${cleanup}, reclaim_after: 1m`),
    bed('brief', 'reclaim_after: 5s'),
    bed('private', 'access: [BOB]'),
    bed('plain', ''),
  ];
  t.match(await admin.publish(`beds:\n${beds.join('')}`), { status: 200 });
  const status = (name) => admin.get(`/beds/status?bed=${name}`);
  const becomes = (name, state) => until(async () => (await status(name)).state === state);
  const careJob = (name) => until(() => executor.received.findLast(({ payload }) => payload?.bed?.name === name));

  t.test('an inventory must name executors and users that exist', async (t) => {
    t.match(await admin.publish(`beds:\n${bed('a', 'cleanup: { executor: nobody }')}`), {
      status: 400,
      detail: /"nobody"/,
    });
    t.match(await admin.publish(`beds:\n${bed('a', 'access: [bob, dave]')}`), { status: 400, detail: /"dave"/ });
  });

  t.test('the clean-up waits for the last holder, and comes before the first waiter', async (t) => {
    const [first, second] = await Promise.all(
      ['dut', 'power'].map((each) => bob.bed('acquire', { bed: 'shared', devices: [each] })),
    );
    const waiter = await carol.bed('acquire', { bed: 'shared', devices: ['dut'], wait_seconds: 600 });
    await bob.cancel(first);
    t.match(
      [await carol.poll(waiter), await status('shared')],
      [{ status: 'waiting' }, { state: 'cleaning', leases: { length: 1 } }],
    );
    const granted = carol.wait(waiter);
    await bob.cancel(second);
    const job = await careJob('shared');
    t.match(job, { payload: { kind: 'cleanup' }, fences: [{ token: 2 }, { token: 2 }] });
    await executor.report(job.job_id);
    t.match(await granted, { status: 'done' });
  });

  t.test("a job past its deadline is unknown, and the bed's owner sees it and disposes of it", async (t) => {
    await alice.bed('register', { bed: 'stuck' });
    await bob.cancel(await bob.bed('acquire', { bed: 'stuck' }));
    const { job_id } = await careJob('stuck');
    await jobBecomes(alice, job_id, 'running');
    await clock.advance(600);
    t.match(await jobBecomes(alice, job_id, 'unknown'), { detail: /deadline passed/, may_dispose: true });
    await becomes('stuck', 'quarantined');
    t.match(await alice.get('/jobs?prefix=bed/stuck/'), { jobs: [{ job_id }] });
    t.same((await bob.get('/jobs?prefix=bed/stuck/')).jobs, []);
    t.match(await bob.send('POST', `/jobs/${job_id}/dispose`, { reason: 'x' }), { status: 404 });
    t.match(await alice.post(`/jobs/${job_id}/dispose`, { reason: 'unplugged' }), { status: 'disposed' });
    await until(async () => (await status('stuck')).leases.length === 0);

    await clock.advance(1);
    await admin.post('/admin/registrations', { prefix: 'bed/stuck/', owner_id: carol.user_id, reason: 'moved' });
    t.match(await carol.send('GET', `/jobs/${job_id}`), { status: 404 }, 'a later owner does not see it');
  });

  t.test('a job that no executor took fails at its deadline, and its submitter cannot dispose of it', async (t) => {
    const absent = await startExecutor(t, admin, { prefix: 'lab/' });
    await absent.stop();
    const { run_id } = await bob.acquire('lab/a');
    const { job_id } = await bob.post('/jobs', {
      executor: absent.name,
      run_id,
      keys: ['lab/a'],
      deadline_seconds: 60,
    });
    await jobBecomes(bob, job_id, (job) => job.status === 'queued' && job.attempts > 0);
    t.match(await bob.send('POST', `/jobs/${job_id}/dispose`, { reason: 'x' }), unavailable('not_owner'));
    await clock.advance(60);
    t.match(await jobBecomes(bob, job_id, 'failed'), { detail: /before its executor took it/ });
  });

  t.test('only those on the list get a bed, by any route, and nobody else can claim it or sees the list', async (t) => {
    t.match(await carol.tryAcquire('bed/private/device/dut'), unavailable('closed'));
    t.match(await carol.tryBed('acquire', { need: { use: 'private' }, wait_seconds: 60 }), unavailable('closed'));
    t.match(await carol.tryBed('register', { bed: 'private' }), unavailable('closed'));
    t.match(await carol.tryRegister('bed/private/device/'), unavailable('closed'));
    const facts = await carol.bed('facts', { bed: 'private' });
    t.equal(facts.beds[0].state, 'restricted');
    t.notMatch(JSON.stringify(facts), new RegExp(`BOB|${bob.user_id}`));
    t.same(names(await bob.bed('acquire', { need: { use: 'private' } })), ['private']);
  });

  t.test('nothing is reclaimed or cleaned while something on it could not be ended', async (t) => {
    const run = await bob.bed('acquire', { bed: 'haunted', accept_reclaim: true });
    const control = await bob.bed('acquire', { bed: 'brief', accept_reclaim: true });
    await bob.bed('report', { bed: 'haunted', reason: 'a flasher runs on', still_running: true });
    await clock.advance(60);
    await becomes('brief', 'free');
    t.match(await status('haunted'), { leases: [{ run: run.run_id }] });
    t.match((await admin.get('/leases/history?prefix=bed/brief/')).entries[0], {
      op: 'force_release',
      previous_run: control.run_id,
      user_name: 'Leasehold',
      reason: /reclaim_after/,
    });
  });

  t.test('a waiter is told while a quarantine keeps it waiting', async (t) => {
    const holder = await bob.bed('acquire', { bed: 'plain' });
    const waiter = await carol.bed('acquire', { bed: 'plain', wait_seconds: 600 });
    await bob.bed('report', { bed: 'plain', reason: 'smoke' });
    t.match(await carol.poll(waiter), { status: 'waiting', conclusion: /Since then: .* is quarantined.*smoke/ });
    await bob.cancel(holder);
    await admin.bed('maintenance', { bed: 'plain', reason: null });
    t.has(await carol.wait(waiter), { status: 'done', detail: null });
    await carol.cancel(waiter);
  });

  t.test('the watchdog of a killed wrapper releases a bed that has a clean-up, and no other', async (t) => {
    const run = startRun(t, bob, '--bed killed --bed plain', 'echo "pids $$ $$"; exec sleep 600');
    await pidsOf(run);
    run.child.kill('SIGKILL');
    await careJob('killed');
    t.match(await status('plain'), { state: 'held' });
  });

  t.test('webhooks announce grants, silence, quarantine and releases', async (t) => {
    await bob.bed('release', { bed: 'plain' });
    // The receiver refuses a signature whose time is far from its own.
    await clock.advance(-900);
    const receiver = await startReceiver(t, admin);
    const heard = (type, data) =>
      until(() => receiver.received.find((event) => event.type === type && event.data.run_id === data.run_id));
    const { run_id } = await carol.bed('acquire', { bed: 'plain', devices: ['dut'], checks_in: true });
    await clock.advance(300);
    const data = { run_id, user_id: carol.user_id, keys: ['bed/plain/device/dut'] };
    t.match(await heard('run.silent', data), { data });
    const report = await carol.bed('report', { bed: 'plain', reason: 'smoke' });
    await carol.bed('release', { bed: 'plain' });
    for (const type of ['run.granted', 'run.released']) t.same((await heard(type, data)).data, data);
    t.match(await heard('bed.quarantined', report), { data: { bed: 'plain', reason: 'smoke' } });
    t.same((await verify()).mismatches, []);
  });
});
