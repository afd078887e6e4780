import t from 'tap';
import { openBedLab } from '../../beds/bed-lab.ts';
import { runCli } from '../../support/cli.ts';
import { jobBecomes, startExecutor } from '../../support/executor.ts';
import { mismatches } from '../../support/lab.ts';

t.test('prune shows, and then removes, only what is old and that no rule reads', async (t) => {
  const { alice, admin, database } = await openBedLab(t);
  const clock = await database.stopClock();
  const prune = (...args) => runCli(t, ['prune', '--before', ...args], { DATABASE_URL: database.url });
  const executor = await startExecutor(t, admin, { prefix: 'lab/' }, () => ({ status: 202 }));
  const holder = await alice.acquire('lab/dut');
  const key = (name) => ({ headers: { 'idempotency-key': name } });
  const job = { executor: executor.name, run_id: holder.run_id, keys: ['lab/dut'], payload: 'secret' };

  async function makeHistory(name) {
    const { job_id } = await alice.post('/jobs', job, key(name));
    await jobBecomes(alice, job_id, 'running');
    await executor.report(job_id, { status: 'succeeded', result: 'output' });
    const { token_id } = await admin.post('/admin/tokens', { user_id: alice.user_id, name, scopes: ['reservations'] });
    await database.sql(`update tokens set expires_at = leasehold_now() + interval '1 second' where id = $1`, [
      token_id,
    ]);
    return { job_id, token_id, search: await alice.bed('search', {}, key(name)) };
  }
  const old = await makeHistory('old');
  await alice.bed('facts', { bed: 'rack-1' });
  const continued = await alice.bed('search');
  await alice.release(await alice.acquire('lab/fan', { predecessor: continued }), 'lab/fan');
  const handle = await alice.bed('search', { predecessor: holder.run_id });
  const taken = await alice.bed('acquire', { bed: 'rack-2' });
  const { job_id: unfinished } = await alice.post('/jobs', job);
  const cutoff = await clock.advance(60);
  const recent = await makeHistory('recent');

  const counts = /bodies: 1 .*\nread-only runs: 2 .*\nexpired tokens: 1 /;
  t.match(await prune(cutoff), { code: 0, stdout: counts });
  t.match(await prune(cutoff, '--apply'), { code: 0, stdout: counts });

  t.has(await alice.get(`/jobs/${old.job_id}`), {
    status: 'succeeded',
    result: null,
    detail: 'Its payload and result were pruned.',
  });
  t.has(await alice.get(`/jobs/${recent.job_id}`), { result: 'output' });
  const withPayload = await database.sql(`select id from jobs where payload like '%secret%' order by id`);
  t.strictSame(withPayload, [{ id: unfinished }, { id: recent.job_id }]);
  t.has(await alice.send('GET', `/runs/${old.search.run_id}`), { error: 'run_not_found' });
  for (const run of [holder, handle, continued, taken, recent.search]) t.has(await alice.show(run), { status: 'done' });
  t.has(await alice.post('/jobs', job, key('old')), { job_id: old.job_id }, 'a repeat still runs no job twice');
  t.not((await alice.bed('search', {}, key('old'))).run_id, old.search.run_id);
  t.strictSame(await mismatches(admin), []);

  t.match(await prune('2999-01-01'), { stdout: /bodies: 1 .*\nexpired tokens: 0 /s }, 'a valid token is never counted');
  await t.rejects(database.sql('delete from runs where id = $1', [taken.run_id]), /not allowed/);
});

t.test('a date that is not plain is refused', async (t) => {
  for (const date of ['01/02/2027', '2027-02-30', '2027-13-01', '2027-01-31T18:00']) {
    t.match(await runCli(t, ['prune', '--apply', '--before', date]), { code: 1, stderr: /Give a day in UTC/ }, date);
  }
});
