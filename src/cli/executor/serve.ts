/** `leasehold executor serve`: checks each request, and hands its job to a script. */
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import which from 'which';
import { readAtMost } from '../../basics/streams.ts';
import { JobRefused, type JobVerifier, jobVerifier } from '../../client/executor.ts';
import { httpUrl } from '../../settings/settings.ts';
import { messageOf, notice } from '../run/notice.ts';
import type { Script } from './script.ts';
import { ExecutorState } from './state.ts';
import { TakenJobs } from './taken-jobs.ts';

const MAX_BODY_BYTES = 2 ** 20;
const LAST_REPORTS_MS = 5000;

interface ExecutorPlan {
  readonly script: Script;
  readonly secret: string;
  readonly host: string;
  readonly port: number;
  readonly stateDirectory: string;
  readonly concurrency: number;
}

type Answer = readonly [status: number, body?: object];

function verifierFor(secret: string, { highestTokens }: ExecutorState): JobVerifier {
  if (/^whsec_[A-Za-z0-9+/]+=*$/.test(secret)) return jobVerifier({ secret, highestTokens });
  throw new Error('Set LEASEHOLD_EXECUTOR_SECRET to the whsec_… that "leasehold executor create" printed.');
}

/** Resolves once `stopped` has, and every script has ended. What has not been reported by then is after the next start. */
export async function serveExecutor(plan: ExecutorPlan, stopped: Promise<void>): Promise<void> {
  const [program = ''] = plan.script.command;
  if (!which.sync(program, { nothrow: true })) throw new Error(`${program} is not found, or is not executable.`);
  const state = await ExecutorState.open(plan.stateDirectory);
  const verify = verifierFor(plan.secret, state);
  const jobs = new TakenJobs(plan.script, state, plan.concurrency);
  const oneAtATime = pLimit(1);
  let isStopping = false;

  async function answer(request: IncomingMessage): Promise<Answer> {
    if (request.method !== 'POST') return [405, { error: 'This is a Leasehold executor. Jobs are posted to it.' }];
    const body = await readAtMost(MAX_BODY_BYTES, request.iterator({ destroyOnReturn: false })).catch(() => undefined);
    if (!body) return [413, { error: 'A job is at most 1 MiB.' }];
    return oneAtATime(async () => {
      if (isStopping) return [429, { error: 'The executor is stopping.' }];
      const job = verify(body, request.headers);
      await state.saveTokens();
      const outcome = await jobs.take(job);
      return outcome ? [200, outcome] : [202];
    });
  }

  const server = createServer(async (request, response) => {
    const [status, body] = await answer(request).catch((error): Answer => {
      notice(`Refused a request: ${messageOf(error)}`);
      // After a fault, such as a full disk, nothing has been started. 429 says so, and asks for another attempt.
      return [error instanceof JobRefused ? error.status : 429, { error: messageOf(error) }];
    });
    response.writeHead(status, { 'content-type': 'application/json', connection: 'close' }).end(JSON.stringify(body));
  });
  await jobs.resume();
  await once(server.listen(plan.port, plan.host), 'listening');
  const { port } = server.address() as AddressInfo;
  console.log(`The executor is serving on ${httpUrl(plan.host, port)}/, and keeps its state in ${plan.stateDirectory}`);

  await stopped;
  isStopping = true;
  server.close();
  await oneAtATime(() => jobs.stop());
  await Promise.race([jobs.reported(), sleep(LAST_REPORTS_MS)]);
}
