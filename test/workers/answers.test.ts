import { Webhook } from 'standardwebhooks';
import t from 'tap';
import { labWithExecutor } from '../jobs/setting.ts';
import { accept, jobBecomes, skipBackoff, succeed } from '../support/executor.ts';
import { unavailable } from '../support/lab.ts';

const answers = (status, body?, headers?) => () => ({ status, body, headers });

/** Resolves once the outcome of this attempt is on record. */
const afterAttempt = (api, id, attempt) =>
  jobBecomes(api, id, ({ detail }) => Number(/On attempt (\d+)/.exec(detail)?.[1]) >= attempt);

t.test('a job is committed as unknown, then sent signed, with its tokens', async (t) => {
  const { alice, executor, submit, server } = await labWithExecutor(t, async (job) => ({
    status: 200,
    body: { status: 'succeeded', result: (await alice.get(`/jobs/${job.job_id}`)).status },
  }));
  const id = await submit({ payload: ['刷机', { '"': 1 }] });
  t.match(await jobBecomes(alice, id, 'succeeded'), { result: 'unknown', attempts: 1, ended_at: String, fix: null });
  const [{ raw, headers }] = executor.received;
  t.strictSame(new Webhook(executor.secret).verify(raw, headers), {
    job_id: id,
    payload: ['刷机', { '"': 1 }],
    fences: [{ key: 'lab/dut', token: 1 }],
    report_url: `${server.url}/api/v1/jobs/${id}/report`,
    report_token: executor.received[0].report_token,
  });
  t.equal(headers['webhook-id'], id);
});

t.test('a 200 ends a job as it says, whatever its result holds, and leaves nothing behind', async (t) => {
  const result = { console: 'boot\0\ud800' };
  const { alice, submit, database } = await labWithExecutor(t, answers(200, { status: 'failed', result }));
  t.strictSame((await jobBecomes(alice, await submit(), 'failed')).result, result);
  t.same(await database.sql('select 1 from job_pins union all select 1 from leasehold_tasks.job'), []);
});

t.test('after a 202 a job runs until its own token reports on it', async (t) => {
  const { alice, executor, submit } = await labWithExecutor(t, accept);
  const [id, other] = [await submit(), await submit()];
  await jobBecomes(alice, id, 'running');
  for (const token of [alice.token, (await executor.arrival(other)).report_token]) {
    const headers = { authorization: `Bearer ${token}` };
    t.match(await alice.send('POST', `/jobs/${id}/report`, { status: 'failed' }, { headers }), { status: 401 });
  }
  t.match(await executor.report(id, { status: 'done' }), { status: 400 });
  t.match(await executor.report(id, { status: 'succeeded', result: 7 }), { data: { status: 'succeeded' } });
  t.match(await executor.report(id, { status: 'succeeded', result: 8 }), { status: 200 }, 'a repeat is harmless');
  t.match(await executor.report(id, { status: 'failed' }), { error: 'job_conflict', reason: 'succeeded' });
  t.match(await alice.get(`/jobs/${id}`), { status: 'succeeded', result: 7 });
});

t.test('a report that overtakes the 202 stands', async (t) => {
  const { alice, executor, submit, server, database } = await labWithExecutor(t, async ({ job_id }) => {
    await executor.report(job_id);
    return { status: 202 };
  });
  await jobBecomes(alice, await submit(), 'succeeded');
  await server.stop();
  t.same(await database.sql('select status from jobs'), [{ status: 'succeeded' }]);
});

t.test('a 4xx fails a job at once, and says what the executor said', async (t) => {
  const { alice, submit } = await labWithExecutor(t, answers(422, 'no such image'));
  t.match(await jobBecomes(alice, await submit(), 'failed'), { attempts: 1, detail: /422 "no such image"/ });
});

t.test('a job that is not taken is queued again, and goes through once the executor is back', async (t) => {
  const { alice, executor, submit, database } = await labWithExecutor(t);
  await executor.stop();
  const id = await submit();
  t.match(await jobBecomes(alice, id, (job) => job.status === 'queued' && job.attempts > 0), {
    detail: /ECONNREFUSED/,
  });
  await executor.restart();
  await skipBackoff(database);
  await jobBecomes(alice, id, 'succeeded');
  t.equal(executor.received.length, 1);
});

t.test('an executor that stays busy fails the job after ten attempts, each after a longer pause', async (t) => {
  const { alice, executor, submit, database } = await labWithExecutor(t, answers(429));
  const id = await submit();
  const pauses = [];
  const pauseAfter = `select round(extract(epoch from start_after - created_on))::int as seconds
    from jobs join leasehold_tasks.job t on t.id = task_id where status = 'queued' and attempts = $1`;
  for (let attempt = 1; attempt < 10; attempt++) {
    await afterAttempt(alice, id, attempt);
    pauses.push((await database.sql(pauseAfter, [attempt]))[0]?.seconds);
    await skipBackoff(database);
  }
  t.match(await jobBecomes(alice, id, 'failed'), { attempts: 10, detail: /busy/ });
  t.equal(executor.received.length, 10);
  t.same(pauses.slice(3), [8, 16, 30, 30, 30, 30]);
});

t.test('anything else leaves a job in doubt, and it is sent again under the same id', async (t) => {
  const { alice, executor, submit, database } = await labWithExecutor(t);
  const cases = {
    'a 500': answers(500),
    'a 408': answers(408),
    'a 204': answers(204),
    'a redirect': answers(307, '', { location: '/elsewhere' }),
    'a 200 that is not JSON': answers(200, 'OK'),
    'a 200 that is null': answers(200, 'null'),
    'a 200 with another status': answers(200, { status: 'running' }),
    'a 200 that is too large': answers(200, { status: 'succeeded', result: 'x'.repeat(70_000) }),
    'a broken connection': (_, response) => void response.destroy(),
    'half an answer': (_, response) => void response.writeHead(200).write('{', () => response.destroy()),
  };
  for (const [name, answer] of Object.entries(cases)) {
    executor.answer = answer;
    const id = await submit();
    t.match(
      await afterAttempt(alice, id, 1),
      { status: 'unknown', detail: /not known whether/, fix: /job dispose/ },
      name,
    );
    executor.answer = succeed;
    await skipBackoff(database);
    await jobBecomes(alice, id, 'succeeded');
    t.equal((await executor.arrival(id, 2)).report_token, (await executor.arrival(id)).report_token);
  }
  t.same([...new Set(executor.received.map(({ path }) => path))], ['/jobs']);
});

t.test('no later refusal settles a job that is in doubt', async (t) => {
  const statuses = [500, 400, 429];
  const { alice, executor, submit, database } = await labWithExecutor(t, () => ({ status: statuses.shift() ?? 400 }));
  const id = await submit();
  for (let attempt = 1; attempt <= 12; attempt++) {
    t.equal((await afterAttempt(alice, id, attempt)).status, 'unknown');
    if (attempt === 3) await executor.stop();
    await skipBackoff(database);
  }
});

t.test('a job in doubt is not sent once its lease has gone, and keeps the key until it is reported', async (t) => {
  let resolve;
  const released = new Promise((settle) => (resolve = settle));
  const { alice, bob, executor, submit, database, run } = await labWithExecutor(t, () => released.then(answers(503)));
  const id = await submit();
  await executor.arrival(id);
  await alice.release(run, 'lab/dut');
  resolve();
  await afterAttempt(alice, id, 1);
  await skipBackoff(database);
  t.match(await jobBecomes(alice, id, ({ fix }) => /not be sent again/.test(fix)), { status: 'unknown', attempts: 1 });
  t.match(await bob.tryAcquire('lab/dut'), unavailable('job_unfinished'));
  const waiting = bob.wait(await bob.acquire('lab/dut', { wait_seconds: 60 }));
  await executor.report(id);
  t.match(await waiting, { status: 'done' });
});
