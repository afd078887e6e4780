/** One run of an executor's script, for one job. */
import { open, readFile, writeFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Bed } from '../../client/beds.ts';
import type { DeliveredJob, JobOutcome } from '../../client/executor.ts';
import { SupervisedCommand } from '../processes/supervised-command.ts';
import { environmentWith } from '../run/environment.ts';
import type { ExecutorState, JobRecord } from './state.ts';

/** With every character escaped, this still fits in a report. */
const OUTPUT_BYTES = 8192;
/** For a watchdog to notice, and for its KILL to take effect. */
const END_MARGIN_MS = 5000;
const POLL_MS = 100;
/** A watchdog whose executor has died writes this file, with a line for each process that it could not end. */
const SURVIVORS = 'survivors';
const WRITE_SURVIVORS = ['/bin/sh', '-c', 'printf "%s\\n" "$@" > "$0.new" && mv "$0.new" "$0"'];

export interface Script {
  readonly command: readonly string[];
  readonly graceMs: number;
  readonly timeoutMs?: number;
}

/** While there are survivors, the outcome must not be reported: that would free the keys. */
export interface Ending {
  readonly outcome: JobOutcome;
  readonly survivors: readonly string[];
}

export const failure = (error: string, more?: object): JobOutcome => ({ status: 'failed', result: { error, ...more } });

/** Any holder can send any payload, so only Leasehold's own is taken to describe a bed. */
function environmentOf({ job_id, fences, payload, from_leasehold }: DeliveredJob): NodeJS.ProcessEnv {
  const care = from_leasehold ? (payload as { kind: string; bed: Bed }) : undefined;
  return {
    ...environmentWith(care ? [care.bed] : []),
    LEASEHOLD_EXECUTOR_SECRET: undefined,
    LEASEHOLD_JOB_ID: job_id,
    LEASEHOLD_JOB_KIND: care?.kind ?? 'submitted',
    LEASEHOLD_JOB_KEYS: fences.map(({ key }) => key).join('\n'),
  };
}

async function lastOutput(path: string): Promise<string> {
  const file = await open(path, 'a+');
  try {
    const position = Math.max(0, (await file.stat()).size - OUTPUT_BYTES);
    const { buffer, bytesRead } = await file.read({ buffer: Buffer.alloc(OUTPUT_BYTES), position });
    return buffer.toString('utf8', 0, bytesRead);
  } finally {
    await file.close();
  }
}

/** If `stopped` resolves, to a cause, the script is ended and the job fails. */
export async function runScript(
  { command, graceMs, timeoutMs }: Script,
  state: ExecutorState,
  job: DeliveredJob,
  stopped: Promise<string>,
): Promise<Ending> {
  const pathOf = (file: string): string => state.pathOf(job.job_id, file);
  await writeFile(pathOf('payload'), `${JSON.stringify(job.payload)}\n`);
  const [input, output] = await Promise.all([open(pathOf('payload')), open(pathOf('output'), 'a')]);
  const running = new SupervisedCommand(command, {
    env: environmentOf(job),
    graceMs,
    stdio: [input.fd, output.fd, output.fd],
    ifAbandoned: [...WRITE_SURVIVORS, pathOf(SURVIVORS)],
  });
  if (timeoutMs) running.endWithin(timeoutMs + graceMs);
  const overdue = running.overdue.then(() => "The script ran past its executor's --timeout.");
  const ending = await Promise.race([stopped, overdue, running.exited]);
  const survivors = await running.end();
  await Promise.all([running.dismiss(), input.close(), output.close()]);

  const printed = { output: await lastOutput(pathOf('output')) };
  if (typeof ending === 'string') return { outcome: failure(ending, printed), survivors };
  return { outcome: { status: ending ? 'failed' : 'succeeded', result: { exit_code: ending, ...printed } }, survivors };
}

/** For a job whose executor died. Its watchdog may still be ending the script, unless the whole machine went down. */
export async function awaitAbandoned(state: ExecutorState, { job, graceMs }: JobRecord): Promise<Ending> {
  const read = (): Promise<string | undefined> =>
    readFile(state.pathOf(job.job_id, SURVIVORS), 'utf8').catch(() => undefined);
  const giveUpAt = performance.now() + graceMs + END_MARGIN_MS;
  while ((await read()) === undefined && performance.now() < giveUpAt) await sleep(POLL_MS);
  const output = await lastOutput(state.pathOf(job.job_id, 'output'));
  return {
    outcome: failure('The executor died before the job had ended. It is not run again.', { output }),
    survivors: (await read())?.split('\n').filter(Boolean) ?? [],
  };
}
