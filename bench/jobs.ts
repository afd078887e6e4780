/** Fenced jobs from end to end. The submitters and the executors share this process, and the cores with the server. */
import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { Api } from '../src/client/api.ts';
import { Jobs } from '../src/client/jobs.ts';
import { pastId } from '../test/reservations/long-history.ts';
import { type Bench, check, figure, median, percentile } from './harness/bench.ts';
import { type Figures, list, medians, openConsole } from './harness/calls.ts';
import { flatOut, type Worker } from './harness/load.ts';
import type { Leasehold } from './harness/servers.ts';
import { reportTenfold, startWithHistory } from './harness/sizes.ts';
import { openHttp } from './harness/wire.ts';

const CONNECTIONS = 64;
const SUCCEEDED = JSON.stringify({ status: 'succeeded' });

interface Lab {
  readonly server: Leasehold;
  readonly token: string;
  readonly runId: string;
  /** Emits `job` as each reaches the quick executor. The silent one never answers. */
  readonly arrivals: EventEmitter;
}

async function openLab(bench: Bench, pastJobs: number): Promise<Lab> {
  const server = await startWithHistory(bench, pastJobs);
  const arrivals = new EventEmitter();
  const executors = createServer((request, response) => {
    if (request.url === '/silent') return;
    request.resume().on('end', () => {
      arrivals.emit('job');
      response.end(SUCCEEDED);
    });
  });
  await once(executors.listen(0, '127.0.0.1'), 'listening');
  bench.defer(() => executors.close().closeAllConnections());
  const { port } = executors.address() as AddressInfo;

  for (const name of ['quick', 'silent'])
    await server.admin.call('POST /admin/executors', {
      body: { name, url: `http://127.0.0.1:${port}/${name}`, prefix: 'lab/' },
    });
  const { user_id } = await server.admin.call('POST /admin/users', { body: { name: 'ci', role: 'member' } });
  const { access_token: token } = await server.admin.call('POST /admin/tokens', {
    body: {
      user_id,
      scopes: ['reservations'],
    },
  });
  const keys = Array.from({ length: CONNECTIONS }, (_, index) => `lab/${index}`);
  const run = await new Api({ url: server.url, token }).call('POST /runs', {
    body: { requests: [{ op: 'acquire', keys }] },
  });
  return { server, token, runId: run.run_id, arrivals };
}

async function submitter({ server, token, runId }: Lab, executor: string, key: number): Promise<Worker> {
  const http = await openHttp(server.port);
  const body = JSON.stringify({ executor, run_id: runId, keys: [`lab/${key}`], payload: { image: 'nightly' } });
  return {
    async step() {
      const headers = `authorization: Bearer ${token}\r\nidempotency-key: ${randomUUID()}\r\n`;
      const answer = await http.post<{ code: number }>('/api/v1/jobs', body, headers);
      check(answer.code === 0, answer);
    },
    close: http.close,
  };
}

async function latency(lab: Lab, count: number): Promise<Record<string, number>> {
  const { step, close } = await submitter(lab, 'quick', 0);
  const times: number[] = [];
  while (times.length < count) {
    const start = performance.now();
    await Promise.all([once(lab.arrivals, 'job').then(() => times.push(performance.now() - start)), step()]);
    await sleep(5);
  }
  close();
  return { 'To the executor, p50 ms': median(times), 'p99 ms': percentile(times, 0.99) };
}

/** The time runs from the first submission until the last result is committed. */
async function throughput(lab: Lab, keyCount: number, seconds: number): Promise<number> {
  const { sql } = lab.server;
  const ofQuick = `from jobs where executor_id = (select id from executors where name = 'quick')`;
  const succeeded = async (): Promise<number> =>
    (await sql<{ count: number }>(`select count(*)::int ${ofQuick} and status = 'succeeded' and attempts = 1`))[0]
      ?.count ?? 0;
  const [before, start] = [await succeeded(), performance.now()];
  await flatOut((connection) => submitter(lab, 'quick', connection % keyCount), CONNECTIONS, seconds);
  while ((await sql(`select 1 ${ofQuick} and ended_at is null limit 1`)).length > 0) await sleep(20);
  const elapsedMs = performance.now() - start;
  return (1000 * ((await succeeded()) - before)) / elapsedMs;
}

async function measureCalls(bench: Bench, { server, token, runId }: Lab): Promise<Figures> {
  const client = new Jobs(new Api({ url: server.url, token }));
  const page = await openConsole(server);
  async function run(bytes: number): Promise<void> {
    const job = await client.run({ executor: 'quick', run_id: runId, keys: ['lab/0'], payload: 'x'.repeat(bytes) });
    check(job.status === 'succeeded', job);
  }
  const jobs = (filter: string, rows?: number) => list(server, `/jobs?${filter}`, 'jobs', rows);
  return medians(bench, {
    'Submit 5 KB through the client and wait for the result': [40, () => run(5000)],
    'A page of jobs, by the API or the console': {
      slowestOf: [
        jobs(''),
        jobs(`cursor=${pastId('job', 101)}`),
        jobs('status=failed', 3),
        jobs('executor=retired', 5),
        page('jobs'),
      ],
    },
  });
}

async function reportRates(bench: Bench, lab: Lab): Promise<void> {
  const [samples, seconds, rounds] = bench.quick ? [20, 0.2, 1] : [150, 1, 3];
  async function measure(setting: string, keyCount: number): Promise<Record<string, string | number>> {
    bench.progress(setting);
    const rates: number[] = [];
    while (rates.length < rounds) rates.push(await throughput(lab, keyCount, seconds));
    return {
      [`Fenced jobs, ${CONNECTIONS} in flight`]: setting,
      'Done a second': median(rates),
      ...(await latency(lab, samples)),
    };
  }

  await throughput(lab, CONNECTIONS, seconds);
  const rows = [await measure(`On ${CONNECTIONS} keys`, CONNECTIONS), await measure('On one key', 1)];
  await flatOut((connection) => submitter(lab, 'silent', connection), CONNECTIONS, 2 * seconds);
  const [backlog] = await lab.server.sql<{ count: number }>('select count(*)::int from jobs where ended_at is null');
  rows.push(await measure(`With ${figure(backlog?.count ?? 0)} stuck at another executor`, CONNECTIONS));
  bench.report(rows);
}

export default async function jobs(bench: Bench): Promise<void> {
  let largest: Lab | undefined;
  await reportTenfold(bench, [10_000, 'past jobs'], async (size) => {
    largest = await openLab(bench, size);
    return measureCalls(bench, largest);
  });
  if (largest) await reportRates(bench, largest);
}
