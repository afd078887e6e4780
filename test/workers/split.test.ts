import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { apiAs } from '../support/api.ts';
import { runCli, startCli, startServeProcess, temporaryDirectory } from '../support/cli.ts';
import { accept, jobBecomes, startExecutor, succeed } from '../support/executor.ts';
import { reserver } from '../support/lab.ts';
import { ADMIN_TOKEN } from '../support/server.ts';
import { until } from '../support/until.ts';

t.test('work with no server to join says what to start', async (t) => {
  t.match(await runCli(t, ['work']), { code: 1, stderr: /serve --no-workers/ });
});

t.test("work joins a server's private cluster, and loses no answer when that restarts", async (t) => {
  const env = { LEASEHOLD_DATA_DIR: temporaryDirectory(t), LEASEHOLD_ADMIN_TOKEN: ADMIN_TOKEN };
  const server = await startServeProcess(t, env, ['--no-workers']);
  const admin = reserver(apiAs(server.url, ADMIN_TOKEN));
  await admin.post('/admin/spaces', { prefix: 'lab/' });
  const { run_id } = await admin.acquire('lab/dut');
  const executor = await startExecutor(t, admin, { prefix: 'lab/' }, accept);
  const submit = async () => (await admin.post('/jobs', { executor: executor.name, run_id, keys: ['lab/dut'] })).job_id;
  const first = await submit();
  const worker = startCli(t, ['work'], env);
  t.match(await admin.get(`/jobs/${first}`), { status: 'queued' });
  t.match(await executor.report(first), { status: 200 });

  executor.answer = async (job) => {
    executor.answer = succeed;
    const [pid] = readFileSync(join(env.LEASEHOLD_DATA_DIR, 'postgres/postmaster.pid'), 'utf8').split('\n');
    process.kill(Number(pid), 'SIGQUIT');
    await server.printed(/being started again/);
    return succeed(job);
  };
  const second = await submit();
  await server.printed(/being started again/);
  await until(async () => (await admin.send('GET', `/jobs/${second}`)).data?.status === 'succeeded');
  t.ok(await jobBecomes(admin, await submit(), 'succeeded'));
  t.equal(executor.received.length, 3);

  const [, url] = await worker.printed(/Health and metrics: (http:\/\/127\.0\.0\.1:\d+)\n/);
  const statuses = ['/healthz', '/readyz', '/metrics', '/api/v1/account'].map(
    async (path) => (await fetch(url + path)).status,
  );
  t.same(await Promise.all(statuses), [200, 200, 401, 404], 'it serves health, metrics for an admin, and no API');
  const metrics = await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${ADMIN_TOKEN}` } });
  t.match(await metrics.text(), /^leasehold_job_attempts_total\{.*\} [1-9]/m);
  t.match(await runCli(t, ['work', '--port', new URL(url).port], env), { code: 1, stderr: /EADDRINUSE.*--port/ });
  worker.child.kill('SIGTERM');
  t.equal((await worker.exited).code, 0);
});
