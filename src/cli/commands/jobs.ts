import { join, resolve } from 'node:path';
import { type Command, InvalidArgumentError } from 'commander';
import { hasLargeNumber } from '../../basics/json.ts';
import { prefixOf } from '../../beds/inventory/bed-keys.ts';
import type { Api } from '../../client/api.ts';
import type { Job } from '../../client/jobs.ts';
import { dataDirectory } from '../../settings/data-directory.ts';
import { callsApi, wholeNumber } from '../api-command.ts';
import { addCall, addDisableAndEnable, addList, argument, option, required } from '../route-command.ts';
import { duration, repeatable, timeLimit, withGrace } from '../run/options.ts';
import { stopRequested } from '../signals.ts';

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
      .option('--deadline <time>', 'if it has not ended after this long, it is unknown and is not sent again', duration)
      .option('--wait', 'wait for it to end, and exit with 1 unless it succeeded'),
    async ({ api, argument, options }) => {
      const run_id = options.run ?? process.env.LEASEHOLD_RUN_ID;
      if (!run_id) throw new Error('Give --run, or submit from inside `leasehold run`.');
      const submitted = await api.call('POST /jobs', {
        body: {
          executor: argument,
          run_id,
          keys: options.key,
          payload: options.payload?.value,
          deadline_seconds: options.deadline,
        },
      });
      return options.wait ? waitFor(api, submitted.job_id) : submitted;
    },
  );
  callsApi(
    job
      .command('status <job-id>')
      .description('show a job and, if it is in doubt, what to do next')
      .option('--wait', 'wait for it to end, and exit with 1 unless it succeeded'),
    ({ api, argument: id, options }) =>
      options.wait ? waitFor(api, id) : api.call('GET /jobs/:id', { params: { id } }),
  );
  addList(
    job,
    'list',
    'list jobs, the newest first',
    'GET /jobs',
    ['job_id', 'status', 'executor', 'keys', 'attempts', 'created_at'],
    {
      run_id: option('--run <run-id>', "only those of this run's lineage"),
      prefix: [
        option('--bed <bed>', "only those on this bed: everyone's, if you own it"),
        ({ options }) => options.bed && prefixOf(options.bed),
      ],
      executor: option('--executor <executor>'),
      status: option('--status <status>'),
      unfinished: option('--unfinished', 'only those that are queued, running or unknown'),
    },
  );
  addCall(job, 'cancel <job-id>', 'cancel a job that is still queued', 'POST /jobs/:id/cancel');
  addCall(
    job,
    'dispose <job-id>',
    'end an unfinished job on record (the owner of its keys, or admins); this does not stop it on its executor',
    'POST /jobs/:id/dispose',
    { reason: required('--reason <reason>') },
  );
}

const SERVE_HELP = `
The script gets the payload as JSON on standard input, and these variables:
  LEASEHOLD_JOB_ID     The job
  LEASEHOLD_JOB_KEYS   Its keys, one on each line
  LEASEHOLD_JOB_KIND   submitted, cleanup or check. The last two also get the bed's variables, as from leasehold run

Exit code 0 means succeeded. The result holds exit_code and the last 8 KiB of output. A job is reported once all that
its script started has ended, and stays unfinished if something cannot be ended. A script is ended, and its job
fails, if a later holder of its keys sends a job or the executor stops or dies.

Empty the state directory if you begin a new database.`;

function addServeSubcommand(executor: Command): void {
  withGrace(executor.command('serve'))
    .usage('[options] -- <command...>')
    .argument('<command...>')
    .description('make a script an executor, with its signing secret in LEASEHOLD_EXECUTOR_SECRET')
    .option('--host <address>', 'where to listen; 0.0.0.0 admits other machines', '127.0.0.1')
    .option('--port <port>', 'the port to listen on', wholeNumber, 7080)
    .option(
      '--state-dir <directory>',
      'for the highest tokens and the jobs; the default is executor-PORT in the data directory',
    )
    .option('--concurrency <count>', 'how many scripts run at once; 0 is no limit', wholeNumber, 16)
    .option('--timeout <time>', 'end a script after this long, and fail its job', timeLimit)
    .addHelpText('after', SERVE_HELP)
    .passThroughOptions()
    .action(async (command: string[], { host, port, stateDir, concurrency, timeout = 0, grace }) => {
      const stopped = stopRequested();
      const { serveExecutor } = await import('../executor/serve.ts');
      const plan = {
        script: { command, graceMs: grace * 1000, timeoutMs: timeout * 1000 },
        secret: process.env.LEASEHOLD_EXECUTOR_SECRET?.trim() ?? '',
        host,
        port,
        stateDirectory: resolve(stateDir ?? join(dataDirectory(process.env), `executor-${port}`)),
        concurrency: concurrency || Number.POSITIVE_INFINITY,
      };
      await serveExecutor(plan, stopped);
      process.exit();
    });
}

function addExecutorSubcommands(executor: Command): void {
  addServeSubcommand(executor);
  addCall(executor, 'create <name>', 'declare an executor, and print its signing secret', 'POST /admin/executors', {
    name: argument,
    url: required('--url <url>', 'where its jobs are posted'),
    prefix: option('--prefix <prefix>', 'it serves the keys under this prefix'),
    application_id: option('--application <application>', "it serves this application's seats"),
  });
  addList(executor, 'list', 'list executors, the newest first', 'GET /admin/executors', [
    'name',
    'url',
    'prefix',
    'application_id',
    'disabled',
  ]);
  addCall(executor, 'show <executor>', 'show one', 'GET /admin/executors/:id');
  addCall(executor, 'update <executor>', 'move it, with its unfinished jobs', 'PATCH /admin/executors/:id', {
    url: required('--url <url>'),
  });
  addDisableAndEnable(
    executor,
    '<executor>',
    'PATCH /admin/executors/:id',
    'refuse new jobs for it, and still send those that it has',
    'allow them again',
  );
  addCall(
    executor,
    'rotate <executor>',
    'replace its signing secret; the former one signs too for 24 h',
    'POST /admin/executors/:id/secret',
  );
}

export function addJobCommands(program: Command): void {
  addJobSubcommands(program.command('job').description('submit and follow fenced jobs'));
  addExecutorSubcommands(
    program.command('executor').description('declare the services that run jobs (admins), or be one'),
  );
}
