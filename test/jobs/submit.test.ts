import t from 'tap';
import { accept, jobBecomes, startExecutor, succeed } from '../support/executor.ts';
import { unavailable } from '../support/lab.ts';
import { startServer } from '../support/server.ts';
import { labWithExecutor } from './setting.ts';

t.test('a job needs every key held now by the lineage of its run', async (t) => {
  const { alice, bob, run, trySubmit, database } = await labWithExecutor(t);
  const fenced = { status: 409, error: 'fenced' };
  const theirs = await bob.acquire('lab/psu');
  const separate = await alice.acquire('lab/scope');
  t.match(await trySubmit({ keys: ['lab/dut', 'lab/psu'] }), fenced, "another user's key");
  t.match(await trySubmit({ keys: ['lab/scope'] }), fenced, "another lineage's key");
  t.match(await trySubmit({ run_id: separate.run_id }), fenced);
  t.match(await trySubmit({ keys: ['lab/never-used'] }), fenced);
  t.match(await trySubmit({ run_id: theirs.run_id, keys: ['lab/psu'] }), { status: 404, error: 'run_not_found' });
  t.same(
    await database.sql(
      'select 1 from jobs union all select 1 from job_pins union all select 1 from leasehold_tasks.job',
    ),
    [],
  );

  const successor = await alice.acquire('lab/fan', { predecessor: run });
  t.match(await trySubmit({ run_id: successor.run_id, keys: ['lab/dut', 'lab/fan', 'lab/dut'] }), {
    data: { status: 'queued' },
  });
  await alice.release(run, 'lab/dut');
  t.match(await trySubmit(), fenced, 'a released key');
});

t.test('a malformed submission, or one outside its executor, is refused by name', async (t) => {
  const { alice, trySubmit } = await labWithExecutor(t);
  const timed = await alice.acquire('timed/a');
  t.match(await trySubmit({ run_id: timed.run_id, keys: ['timed/a'] }), { status: 400, detail: /serves lab\/ alone/ });
  t.match(await trySubmit({ executor: 'nobody' }), { status: 404, error: 'executor_not_found' });
  t.match(await trySubmit({ keys: undefined }), { status: 400, detail: /either run_id and keys, or seat/ });
  t.match(await trySubmit({ keys: [] }), { status: 400, detail: /keys/ });
  t.match(await trySubmit({ url: 'http://192.0.2.1/' }), { status: 400, detail: /url is not a known field/ });
  t.match(await trySubmit({ payload: 'x'.repeat(70_000) }), { status: 413 });
  t.match(await trySubmit({}, { headers: { authorization: 'Bearer wrong' } }), { status: 401 });
});

t.test('repeats with one Idempotency-Key make one job, on any server', async (t) => {
  const { alice, run, database, body, trySubmit } = await labWithExecutor(t);
  const elsewhere = alice.at(await startServer(t, { database }));
  const options = { headers: { 'idempotency-key': 'once' } };
  const answers = await Promise.all(
    [alice, elsewhere, alice, elsewhere].map((api) => api.post('/jobs', body(), options)),
  );
  const [{ job_id }] = answers;
  t.same(await database.sql('select id from jobs'), [{ id: job_id }]);
  t.same(new Set(answers.map((answer) => answer.job_id)), new Set([job_id]));
  await jobBecomes(alice, job_id, 'succeeded');
  await alice.release(run, 'lab/dut');
  t.match(await trySubmit({}, options), { data: { job_id, status: 'succeeded' } });
  t.match(await trySubmit({ payload: 2 }, options), { status: 409, error: 'idempotency_conflict' });
});

t.test('a job is seen by its submitter and admins alone, and never with a token', async (t) => {
  const { alice, bob, admin, run, submit, executor } = await labWithExecutor(t, accept);
  const id = await submit();
  const job = await jobBecomes(alice, id, 'running');
  t.strictSame(job, {
    job_id: id,
    status: 'running',
    executor: executor.name,
    user_id: alice.user_id,
    run_id: run.run_id,
    keys: ['lab/dut'],
    authorization_id: null,
    attempts: 1,
    detail: null,
    fix: null,
    created_at: job.created_at,
    deadline_at: null,
    ended_at: null,
    result: null,
    may_dispose: false,
  });
  t.same(await admin.get(`/jobs/${id}`), { ...job, may_dispose: true });
  t.match(await bob.send('GET', `/jobs/${id}`), { status: 404, error: 'job_not_found' });
  t.match(await bob.send('POST', `/jobs/${id}/cancel`), { status: 404 });
  t.match(await bob.send('GET', `/jobs?run_id=${run.run_id}`), { status: 404, error: 'run_not_found' });
  t.same((await bob.get('/jobs')).jobs, []);
});

t.test("a list finds a lineage's unfinished jobs from any of its runs, a page at a time", async (t) => {
  const { alice, admin, run, submit, executor } = await labWithExecutor(t, (job) =>
    job.payload ? accept() : succeed(job),
  );
  const successor = await alice.acquire('lab/fan', { predecessor: run });
  const ids = [await submit(), await submit({ run_id: successor.run_id })];
  const done = await submit({ payload: false });
  await submit({ run_id: (await alice.acquire('lab/other')).run_id, keys: ['lab/other'] });
  await jobBecomes(alice, done, 'succeeded');
  const list = async (query, api = alice) => (await api.get(`/jobs?${query}`)).jobs.map(({ job_id }) => job_id);
  t.same(await list(`run_id=${run.run_id}&unfinished=true`), ids.toReversed());
  t.same(await list(`run_id=${successor.run_id}&unfinished=true&limit=1&cursor=${ids[1]}`, admin), [ids[0]]);
  t.same(await list(`status=succeeded&executor=${executor.name}`), [done]);
});

t.test('a job that was sent keeps its key from others until an admin disposes of it', async (t) => {
  const { alice, bob, admin, run, submit, executor, database } = await labWithExecutor(t, accept);
  const id = await submit();
  await jobBecomes(alice, id, 'running');
  t.match(await alice.send('POST', `/jobs/${id}/cancel`), { status: 409, error: 'job_conflict', reason: 'running' });
  t.match(await admin.tryForceRelease('lab/dut', 'mine'), { ...unavailable('job_unfinished'), fix: new RegExp(id) });
  await alice.release(run, 'lab/dut');
  t.match(await bob.tryAcquire('lab/dut'), unavailable('job_unfinished'));

  const dispose = (api, reason) => api.send('POST', `/admin/jobs/${id}/dispose`, { reason });
  t.match(await dispose(alice, 'gone'), { status: 403 });
  t.match(await dispose(admin, ' '), { status: 400 });
  const waiting = alice.get(`/jobs/${id}?wait_seconds=25`);
  t.match(await dispose(admin, 'rig was rebooted'), { data: { status: 'disposed', detail: /rig was rebooted/ } });
  t.match(await waiting, { status: 'disposed' });
  t.match(await bob.acquire('lab/dut'), { status: 'done' });
  t.match(await executor.report(id), { error: 'job_conflict', reason: 'disposed' });
  await t.rejects(database.sql(`update jobs set status = 'failed'`), /a final status never changes/);
});

t.test('where new jobs are stopped, only an owner or admin submits', async (t) => {
  const { admin, database, trySubmit, body } = await labWithExecutor(t);
  const { run_id } = await admin.acquire('lab/fan');
  await database.sql(`insert into closures select unnest(array['lab/dut', 'lab/fan']), 'owner', 'rewiring', true`);
  t.match(await trySubmit(), { ...unavailable('closed'), detail: /rewiring/ });
  t.match(await admin.post('/jobs', body({ run_id, keys: ['lab/fan'] })), { status: 'queued' });
});

t.test('only admins declare executors, each with a sound URL and one bound', async (t) => {
  const { admin, alice, executor } = await labWithExecutor(t);
  const declare = (fields, api = admin) =>
    api.send('POST', '/admin/executors', { name: 'rig', url: executor.url, prefix: 'lab/', ...fields });
  t.match(await declare({}, alice), { status: 403 });
  for (const url of ['rig:8080', 'not a url', 'http://user:pass@192.0.2.1/'])
    t.match(await declare({ url }), { status: 400, detail: /^url/ });
  t.match(await declare({ prefix: 'lab' }), { status: 400, detail: /^prefix/ });
  t.match(await declare({ prefix: undefined }), { status: 400 });
  t.match(await declare({ application_id: 'app' }), { status: 400 });
  t.match(await declare({ prefix: undefined, application_id: 'app' }), { error: 'application_not_found' });
  t.match(await declare({ name: executor.name }), { error: 'name_taken' });
  t.notMatch(
    JSON.stringify([await admin.get('/admin/executors'), await admin.get(`/admin/executors/${executor.name}`)]),
    /whsec_/,
  );
});

t.test('an executor can be moved, and disabled', async (t) => {
  const { admin, executor, submit, trySubmit } = await labWithExecutor(t);
  const replacement = await startExecutor(t, admin, { prefix: 'lab/' });
  await admin.patch(`/admin/executors/${executor.executor_id}`, { url: replacement.url });
  t.ok(await replacement.arrival(await submit()));
  await admin.patch(`/admin/executors/${executor.name}`, { disabled: true });
  t.match(await trySubmit(), { error: 'executor_not_found', detail: /disabled/ });
});

t.test('a payload with a number that would be rounded is refused', async (t) => {
  const { trySubmit } = await labWithExecutor(t);
  for (const id of [2 ** 53, -(2 ** 64)]) {
    t.match(await trySubmit({ payload: { items: [{ id }] } }), { status: 400, fix: /as a string/ });
  }
  t.match(await trySubmit({ payload: [Number.MAX_SAFE_INTEGER, 0.1] }), { status: 200 });
});
