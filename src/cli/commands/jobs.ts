import { type Command, InvalidArgumentError } from 'commander';
import { hasLargeNumber } from '../../basics/json.ts';
import { type Api, path } from '../../client/api.ts';
import type { Job } from '../../client/jobs.ts';
import { callsApi, listsApi } from '../api-command.ts';
import { idOf } from '../names.ts';
import { repeatable } from '../run/options.ts';

function payload(text: string): { value: unknown } {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new InvalidArgumentError(`It must be JSON (${error}).`);
  }
  if (!hasLargeNumber(value)) return { value };
  throw new InvalidArgumentError(`A number beyond ±${Number.MAX_SAFE_INTEGER} would be rounded. Put quotes round it.`);
}

/** The exit code says whether the job succeeded, so that a script can go by it. */
async function waitFor(api: Api, jobId: string): Promise<Job> {
  const { Jobs } = await import('../../client/jobs.ts');
  const job = await new Jobs(api).wait(jobId);
  if (job.status !== 'succeeded') process.exitCode = 1;
  return job;
}

function addJobSubcommands(job: Command): void {
  callsApi(
    job
      .command('submit <executor>')
      .description('send a job to an executor, under keys that a run holds')
      .requiredOption('--key <key>', 'a key that the job uses; repeat it for several', repeatable)
      .option('--run <run-id>', 'the default is LEASEHOLD_RUN_ID, which `leasehold run` sets')
      .option('--payload <json>', 'what the executor is given', payload)
      .option('--wait', 'wait for it to end, and exit with 1 unless it succeeded'),
    async ({ api, subject, options }) => {
      const run_id = options.run ?? process.env.LEASEHOLD_RUN_ID;
      if (!run_id) throw new Error('Give --run, or submit from inside `leasehold run`.');
      const body = { executor: subject, run_id, keys: options.key, payload: options.payload?.value };
      const receipt = await api.call<Pick<Job, 'job_id'>>('POST', '/jobs', { body });
      return options.wait ? waitFor(api, receipt.job_id) : receipt;
    },
  );
  callsApi(
    job
      .command('status <job-id>')
      .description('show a job and, if it is in doubt, what to do next')
      .option('--wait', 'wait for it to end, and exit with 1 unless it succeeded'),
    ({ api, subject, options }) =>
      options.wait ? waitFor(api, subject) : api.call<Job>('GET', path`/jobs/${subject}`),
  );
  listsApi(
    job
      .command('list')
      .description('list jobs, the newest first')
      .option('--run <run-id>', "only those of this run's lineage")
      .option('--executor <executor>')
      .option('--status <status>')
      .option('--unfinished', 'only those that are queued, running or unknown'),
    {
      route: '/jobs',
      field: 'jobs',
      columns: ['job_id', 'status', 'executor', 'keys', 'attempts', 'created_at'],
      filter: async ({ options: { run, executor, status, unfinished } }) => ({
        run_id: run,
        executor,
        status,
        unfinished: unfinished && 'true',
      }),
    },
  );
  callsApi(job.command('cancel <job-id>').description('cancel a job that is still queued'), ({ api, subject }) =>
    api.call('POST', path`/jobs/${subject}/cancel`),
  );
  callsApi(
    job
      .command('dispose <job-id>')
      .description('end an unfinished job on record (admins); this does not stop it on its executor')
      .requiredOption('--reason <reason>'),
    ({ api, subject, options: { reason } }) =>
      api.call('POST', path`/admin/jobs/${subject}/dispose`, { body: { reason } }),
  );
}

function addExecutorSubcommands(executor: Command): void {
  callsApi(
    executor
      .command('create <name>')
      .description('declare an executor, and print its signing secret')
      .requiredOption('--url <url>', 'where its jobs are posted')
      .option('--prefix <prefix>', 'it serves the keys under this prefix')
      .option('--application <application>', "it serves this application's seats"),
    async ({ api, subject, options: { url, prefix, application } }) =>
      api.call('POST', '/admin/executors', {
        body: { name: subject, url, prefix, application_id: await idOf(api, 'application', application) },
      }),
  );
  listsApi(executor.command('list').description('list executors, the newest first'), {
    route: '/admin/executors',
    field: 'executors',
    columns: ['name', 'url', 'prefix', 'application_id', 'disabled'],
  });
  callsApi(executor.command('show <executor>').description('show one'), ({ api, subject }) =>
    api.call('GET', path`/admin/executors/${subject}`),
  );
  callsApi(
    executor
      .command('update <executor>')
      .description('move it, with its unfinished jobs')
      .requiredOption('--url <url>'),
    ({ api, subject, options: { url } }) => api.call('PATCH', path`/admin/executors/${subject}`, { body: { url } }),
  );
  for (const [verb, description] of Object.entries({ disable: 'refuse new jobs for it', enable: 'allow them again' })) {
    callsApi(executor.command(`${verb} <executor>`).description(description), ({ api, subject }) =>
      api.call('PATCH', path`/admin/executors/${subject}`, { body: { disabled: verb === 'disable' } }),
    );
  }
  callsApi(executor.command('rotate <executor>').description('replace its signing secret'), ({ api, subject }) =>
    api.call('POST', path`/admin/executors/${subject}/secret`),
  );
}

export function addJobCommands(program: Command): void {
  addJobSubcommands(program.command('job').description('submit and follow fenced jobs'));
  addExecutorSubcommands(program.command('executor').description('declare the services that run jobs (admins)'));
}
