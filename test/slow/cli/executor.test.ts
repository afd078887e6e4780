import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Webhook } from 'standardwebhooks';
import t from 'tap';
import { openBedLab } from '../../beds/bed-lab.ts';
import { startCli, temporaryDirectory } from '../../support/cli.ts';
import { jobBecomes } from '../../support/executor.ts';
import { until } from '../../support/until.ts';

const DUT = 'bed/rack-1/device/dut';
const SCRIPT = `
  read payload
  echo "$LEASEHOLD_JOB_KIND $LEASEHOLD_JOB_KEYS [$LEASEHOLD_DEVICE_DUT_CONSOLE$LEASEHOLD_EXECUTOR_SECRET]"
  echo "start $payload" >> "$LOG"
  case $payload in
    '"fail"') echo broken >&2; exit 3;;
    '"hang"') trap 'sleep 0.2; echo ended >> "$LOG"; exit' TERM; echo hanging >> "$LOG"; sleep 600 & wait;;
  esac`;

t.test('a script that is served as an executor', async (t) => {
  const { admin, alice } = await openBedLab(t);
  const directory = temporaryDirectory(t);
  const LOG = join(directory, 'log');
  const log = () => readFileSync(LOG, { encoding: 'utf8', flag: 'a+' });
  const { executor_id, secret } = await admin.post('/admin/executors', {
    name: 'script',
    url: 'http://127.0.0.1/',
    prefix: 'bed/',
  });
  let serving;
  let url;
  async function serve() {
    const args = ['executor', 'serve', '--port', '0', '--state-dir', directory, '--', 'sh', '-c', SCRIPT];
    serving = startCli(t, args, { LOG, LEASEHOLD_EXECUTOR_SECRET: secret });
    [, url] = await serving.printed(/serving on (\S+),/);
    await admin.patch(`/admin/executors/${executor_id}`, { url });
  }
  await serve();
  let run = await alice.bed('acquire', { bed: 'rack-1' });
  const submit = async (payload) =>
    (await alice.post('/jobs', { executor: 'script', run_id: run.run_id, keys: [DUT], payload })).job_id;
  const ended = (job_id) => jobBecomes(admin, job_id, ({ ended_at }) => ended_at);
  async function hang() {
    const job_id = await submit('hang');
    await until(() => log().endsWith('hanging\n'));
    return job_id;
  }
  function post(job_id, token, signedWith = secret) {
    const [body, at] = [JSON.stringify({ job_id, fences: [{ key: DUT, token }] }), new Date()];
    const headers = {
      'webhook-id': job_id,
      'webhook-timestamp': `${Math.floor(at / 1000)}`,
      'webhook-signature': new Webhook(signedWith).sign(job_id, at, body),
    };
    return fetch(url, { method: 'POST', headers, body });
  }

  t.test('gets the payload but no secret, and its exit code and output are the result', async (t) => {
    const forged = await submit({ kind: 'cleanup', bed: { name: 'x', devices: { dut: { console: "another's" } } } });
    t.match(await ended(forged), { status: 'succeeded', result: { exit_code: 0, output: `submitted ${DUT} []\n` } });
    t.match(await ended(await submit('fail')), { status: 'failed', result: { exit_code: 3, output: /broken\n$/ } });
  });

  t.test("is ended before a later holder's job starts", async (t) => {
    await admin.post(`/jobs/${await hang()}/dispose`, { reason: 'hung' });
    await alice.bed('release', { bed: 'rack-1' });
    run = await alice.bed('acquire', { bed: 'rack-1' });
    await ended(await submit('next'));
    t.match(log(), /hanging\nended\nstart "next"\n$/);
  });

  t.test('is not run again after a crash, and still refuses old tokens and other secrets', async (t) => {
    const job_id = await hang();
    serving.child.kill('SIGKILL');
    await serving.exited;
    await serve();
    t.match(await ended(job_id), { status: 'failed', result: { error: /The executor died/ } });
    t.equal((await post('job_late', 0)).status, 409);
    t.equal((await post('job_forged', 2 ** 52, 'whsec_b3RoZXI=')).status, 401);
    const [[, token]] = JSON.parse(readFileSync(join(directory, 'tokens.json'), 'utf8'));
    t.match(await (await post(job_id, token)).json(), { status: 'failed' });
    t.match(log(), /hanging\nended\n$/);
  });

  t.test("gets the bed's variables for a check", async (t) => {
    await admin.publish(
      'beds: { new: { devices: { dut: { console: ttyS0 } }, check: { executor: script, every: 1h } } }',
    );
    const { job_id } = await until(async () => (await admin.get('/jobs?prefix=bed/new/')).jobs[0]);
    t.match(await ended(job_id), { result: { output: 'check bed/new/device/dut [ttyS0]\n' } });
  });

  t.test('is ended, and its job reported, when the executor is stopped', async (t) => {
    const job_id = await hang();
    serving.child.kill('SIGTERM');
    t.match(await serving.exited, { code: 0 });
    t.match(await alice.get(`/jobs/${job_id}`), { status: 'failed', result: { error: 'The executor was stopped.' } });
  });
});
