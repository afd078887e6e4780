import { Webhook } from 'standardwebhooks';
import t from 'tap';
import { Api, Jobs, jobVerifier, reportJob } from '../../src/client/index.ts';
import { runCli } from '../support/cli.ts';
import { accept, jobBecomes } from '../support/executor.ts';
import { labWithExecutor } from './setting.ts';

const secret = `whsec_${Buffer.alloc(32, 1).toString('base64')}`;

function request(tokens, ageSeconds = 0) {
  const body = JSON.stringify({
    job_id: 'job_1',
    fences: Object.entries(tokens).map(([key, token]) => ({ key, token })),
  });
  const at = new Date(Date.now() - ageSeconds * 1000);
  const signature = new Webhook(secret).sign('job_1', at, body);
  return [
    body,
    { 'Webhook-Id': 'job_1', 'webhook-timestamp': `${Math.floor(at / 1000)}`, 'webhook-signature': signature },
  ];
}

t.test(
  'an executor refuses a changed body, a request out of its time and a token that has been overtaken',
  async (t) => {
    const highestTokens = new Map();
    const verify = jobVerifier({ secret, highestTokens });
    const [body, headers] = request({ a: 2 });
    t.match(verify(Buffer.from(body), new Headers(headers)), { job_id: 'job_1' });
    t.match(verify(body, headers), { job_id: 'job_1' }, 'a repeat passes');
    t.throws(() => verify(body.replace('2', '9'), headers), { code: 'bad_signature', status: 401 });
    t.throws(() => verify(body, {}), { code: 'bad_signature' });
    for (const age of [120, -120])
      t.throws(() => verify(...request({ a: 9 }, age)), { code: 'stale_timestamp', status: 429 });
    t.throws(() => verify(...request({ b: 5, a: 1 })), { code: 'stale_token', status: 409 });
    t.same([...highestTokens], [['a', 2]], 'a refused request raises nothing');
  },
);

t.test('the library carries a job from its submitter to its executor and back, also after a new secret', async (t) => {
  const { alice, bob, admin, run, executor, body } = await labWithExecutor(t);
  const verify = jobVerifier(await admin.post(`/admin/executors/${executor.name}/secret`));
  executor.answer = ({ raw, headers }) => {
    const job = verify(raw, headers);
    setImmediate(() => reportJob(job, { status: 'succeeded', result: job.payload }));
    return accept();
  };
  const jobs = new Jobs(new Api(alice));
  const job = await jobs.run(body());
  t.match(job, { status: 'succeeded', result: { n: 1 } });
  t.same((await jobs.list({ run_id: run.run_id }).next()).value.job_id, job.job_id);
  await t.rejects(jobs.cancel(job.job_id), { code: 'job_conflict' });

  await alice.release(run, 'lab/dut');
  await new Jobs(new Api(bob)).run(body({ run_id: (await bob.acquire('lab/dut')).run_id }));
  const [{ raw, headers }] = executor.received;
  t.throws(() => verify(raw, headers), { code: 'stale_token' }, "the former holder's request comes too late");
  t.match(jobVerifier(executor)(raw, headers), { job_id: job.job_id }, 'the former secret still signs');
});

t.test('the commands declare an executor, and submit, show, list and dispose of a job', async (t) => {
  const { alice, admin, run, executor } = await labWithExecutor(t);
  const cli = (api, ...args) =>
    runCli(t, args, { LEASEHOLD_URL: api.url, LEASEHOLD_TOKEN: api.token, LEASEHOLD_RUN_ID: run.run_id });
  t.match(await cli(admin, 'executor', 'create', 'rig', '--url', executor.url, '--prefix', 'lab/'), {
    stdout: /whsec_/,
  });
  t.match(await cli(admin, 'executor', 'list'), { stdout: /^rig +http/m });
  const submit = (...more) => cli(alice, 'job', 'submit', '--key', 'lab/dut', 'rig', '--json', ...more);
  t.match(JSON.parse((await submit('--payload', '{"a":1}', '--wait')).stdout), {
    status: 'succeeded',
    result: { a: 1 },
  });
  t.match(await submit('--payload', '{a'), { code: 1, stderr: /must be JSON/ });

  executor.answer = () => ({ status: 500 });
  const { job_id } = JSON.parse((await submit()).stdout);
  await jobBecomes(alice, job_id, 'unknown');
  t.match(await cli(alice, 'job', 'status', job_id), { stdout: /not known whether[\s\S]*job dispose/ });
  t.match(await cli(alice, 'job', 'list', '--unfinished'), { stdout: new RegExp(`^JOB.*\\n${job_id} +unknown.*\\n$`) });
  t.match(await cli(admin, 'job', 'dispose', job_id, '--reason', 'checked'), { code: 0, stdout: /disposed/ });
  t.match(await cli(alice, 'job', 'status', job_id, '--wait'), { code: 1, stdout: /checked/ });
});
