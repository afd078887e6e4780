import t from 'tap';
import { accept, jobBecomes, startExecutor } from '../support/executor.ts';
import { stoppedLab, unavailable } from '../support/lab.ts';

/** Alice owns the prefix, and Bob has a job running on a key under it. */
async function withRunningJob(t) {
  const lab = await stoppedLab(t);
  const executor = await startExecutor(t, lab.admin, { prefix: 'timed/' }, accept);
  const key = 'timed/x/dut';
  await lab.alice.register('timed/x/');
  const run = await lab.bob.acquire(key, { ttl_seconds: 10 });
  const { job_id } = await lab.bob.post('/jobs', { executor: executor.name, run_id: run.run_id, keys: [key] });
  await jobBecomes(lab.bob, job_id, 'running');
  return { ...lab, executor, key, run, job_id };
}

t.test('an unfinished job stops a force release, by an admin too, until it is disposed of', async (t) => {
  const { alice, carol, admin, key, job_id } = await withRunningJob(t);
  t.equal((await carol.leases()).leases[0].unfinished_job, job_id);
  t.match(await carol.tryForceRelease(key, 'hung'), unavailable('not_owner'));
  const fix = new RegExp(`cannot stop job ${job_id}.*leasehold job status.*job dispose`);
  for (const user of [alice, admin]) {
    t.match(await user.tryForceRelease(key, 'hung'), { ...unavailable('job_unfinished'), fix });
    t.match(await user.tryUnregister('timed/x/'), unavailable('leases_held'));
  }
  await admin.post(`/admin/jobs/${job_id}/dispose`, { reason: 'powered off' });
  t.match(await alice.forceRelease(key, 'hung'), { status: 'done' });
});

t.test('a released key drains, and reaches its waiter when the job ends', async (t) => {
  const { bob, carol, executor, key, run, job_id } = await withRunningJob(t);
  await bob.release(run, key);
  t.match(await carol.leases(), { leases: { length: 0 }, draining: [{ key, unfinished_job: job_id }] });
  t.match(await carol.tryAcquire(key), unavailable('job_unfinished'));
  const waiter = await carol.acquire(key, { wait_seconds: 60 });
  t.match(await carol.poll(waiter), { status: 'waiting' });
  const poll = carol.wait(waiter);
  await executor.report(job_id);
  t.match(await poll, { status: 'done', lease_context: { draining: { length: 0 } } });
});

t.test('an expired key drains too, and only its own lineage can take it back', async (t) => {
  const { bob, clock, key, run } = await withRunningJob(t);
  await clock.advance(10);
  t.match(await bob.tryAcquire(key), unavailable('job_unfinished'));
  t.match(await bob.acquire(key, { predecessor: run }), { status: 'done' });
});
