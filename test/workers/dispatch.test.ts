import t from 'tap';
import { labWithExecutor } from '../jobs/setting.ts';
import { hang, jobBecomes, startExecutor, succeed } from '../support/executor.ts';
import { startServer } from '../support/server.ts';
import { until } from '../support/until.ts';

const hangIfSlow = (job) => (job.payload === 'slow' ? hang() : succeed(job));
const times = (count, work) => Promise.all(Array.from({ length: count }, work));

t.test('slow jobs hold up no other job of their executor, in their own batch or a later one', async (t) => {
  const { alice, executor, submit, database } = await labWithExecutor(t, hangIfSlow, { workers: false });
  await submit({ payload: 'slow' });
  const inSameBatch = await times(200, () => submit());
  await startServer(t, { database });
  for (const id of inSameBatch) await jobBecomes(alice, id, 'succeeded');
  for (let slow = 0; slow < 20; slow++) await executor.arrival(await submit({ payload: 'slow' }));
  await jobBecomes(alice, await submit(), 'succeeded');
  t.match(await alice.get('/jobs?unfinished=true'), { jobs: { length: 21 } });
  t.equal(executor.received.length, 222);
  await executor.stop();
});

t.test('every process with workers sends to a new executor, 128 jobs at once and no more', async (t) => {
  const { admin, alice, submit, database, executor: quick } = await labWithExecutor(t, succeed, { workers: false });
  await times(2, () => startServer(t, { database }));
  const silent = await startExecutor(t, admin, { prefix: 'lab/' }, hang);
  await times(300, () => submit({ executor: silent.name }));
  await until(() => silent.received.length >= 256);
  await jobBecomes(alice, await submit({ executor: quick.name }), 'succeeded');
  t.equal(silent.received.length, 256);
  await silent.stop();
});

t.test('a retry is sent when it falls due, and so is a task that met a fault', async (t) => {
  const { alice, executor, submit, database, server } = await labWithExecutor(t, () => {
    executor.answer = succeed;
    return { status: 429 };
  });
  t.match(await jobBecomes(alice, await submit(), 'succeeded'), { attempts: 2 });

  await database.sql(`create trigger fails before update on jobs execute function refuse_change('a fault')`);
  const id = await submit();
  await until(() => server.logLines.some((line) => line.includes('Dispatch met a fault')));
  await database.sql('drop trigger fails on jobs');
  t.match(await jobBecomes(alice, id, 'succeeded'), { attempts: 1 });
});

t.test('a task comes back if a worker that had lost it starts a later attempt and then dies', async (t) => {
  const { alice, executor, submit, database } = await labWithExecutor(t, async (job) => {
    await database.sql('update jobs set attempts = 2, in_doubt = true where id = $1', [job.job_id]);
    executor.answer = succeed;
    return { status: 500 };
  });
  t.match(await jobBecomes(alice, await submit(), 'succeeded'), { attempts: 3 });
});
