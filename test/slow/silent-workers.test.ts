import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { labWithExecutor } from '../jobs/setting.ts';
import { startCli } from '../support/cli.ts';
import { hang, jobBecomes, succeed } from '../support/executor.ts';
import { until } from '../support/until.ts';

// Each of these waits out a task's ten seconds of silence, so they do it side by side.
t.jobs = 4;

async function startWorker(t, { database, server }) {
  const worker = startCli(t, ['work'], { DATABASE_URL: database.url, LEASEHOLD_PUBLIC_URL: server.url });
  await worker.printed(/working for/);
  return worker;
}

t.test('a worker killed in mid-send loses no job and strands none, and no process runs DDL', async (t) => {
  const lab = await labWithExecutor(t, hang, { workers: false });
  const { alice, executor, submit, database, run } = lab;
  await database.sql(`
    create table ddl (tag text);
    create function note_ddl() returns event_trigger language plpgsql as $$ begin insert into leasehold.ddl values (tg_tag); end $$;
    create event trigger note_ddl on ddl_command_start execute function note_ddl()`);
  await alice.acquire('lab/fan', { predecessor: run });
  const doomed = await startWorker(t, lab);
  const [kept, released] = [await submit(), await submit({ keys: ['lab/fan'] })];
  await until(() => executor.received.length === 2);
  doomed.child.kill('SIGKILL');
  await doomed.exited;
  await alice.release(run, 'lab/fan');
  executor.answer = succeed;

  await startWorker(t, lab);
  t.match(await jobBecomes(alice, kept, 'succeeded'), { attempts: 2 });
  t.match(await jobBecomes(alice, released, ({ fix }) => /not be sent again/.test(fix)), {
    status: 'unknown',
    attempts: 1,
  });
  t.match(await executor.report(released), { status: 200 });
  t.same(await database.sql('select * from ddl'), []);
});

t.test('a frozen worker that wakes with a refusal cannot undo the attempt that replaced its own', async (t) => {
  const lab = await labWithExecutor(t, hang, { workers: false });
  const { alice, executor, submit } = lab;
  const frozen = await startWorker(t, lab);
  executor.answer = () => {
    frozen.child.kill('SIGSTOP');
    executor.answer = hang;
    return { status: 400 };
  };
  const id = await submit();
  await executor.arrival(id);
  await startWorker(t, lab);
  await executor.arrival(id, 2);
  frozen.child.kill('SIGTERM');
  frozen.child.kill('SIGCONT');
  t.equal((await frozen.exited).code, 0);
  t.match(await alice.get(`/jobs/${id}`), { status: 'unknown', attempts: 2 });
  await executor.stop();
});

t.test('a slow answer is waited for, and the job is not sent twice', async (t) => {
  const { alice, submit } = await labWithExecutor(t, (job) => sleep(14_000, succeed(job)));
  t.match(await jobBecomes(alice, await submit(), 'succeeded'), { attempts: 1 });
});

t.test('a worker that is stopped in mid-send records the doubt, and exits cleanly', async (t) => {
  const lab = await labWithExecutor(t, hang, { workers: false });
  const worker = await startWorker(t, lab);
  const id = await lab.submit();
  await lab.executor.arrival(id);
  worker.child.kill('SIGTERM');
  t.equal((await worker.exited).code, 0);
  t.match(await lab.alice.get(`/jobs/${id}`), { status: 'unknown', detail: /gave no answer/, fix: /next attempt/ });
});
