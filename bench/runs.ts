/** What a run costs as more keys are held, and how soon a freed key reaches its waiter. */
import { setTimeout as sleep } from 'node:timers/promises';
import { Reservations, type Run } from '../src/client/reservations.ts';
import { type Bench, check, median, percentile, timeEach } from './harness/bench.ts';
import { flatOut } from './harness/load.ts';
import { ADMIN_TOKEN, type Leasehold, startLeasehold } from './harness/servers.ts';
import { openHttp } from './harness/wire.ts';

/** Long enough for a poll to have looked and gone to sleep. */
const REST_MS = 25;

async function connect({ port }: Leasehold) {
  const { post, close } = await openHttp(port);
  async function send(route: string, body: object, status: Run['status'] = 'done'): Promise<Run> {
    const answer: { data?: Run } = await post(
      `/api/v1${route}`,
      JSON.stringify(body),
      `authorization: Bearer ${ADMIN_TOKEN}\r\n`,
    );
    check(answer.data?.status === status, answer);
    return answer.data;
  }
  return {
    close,
    acquire: (key: string) => send('/runs', { requests: [{ op: 'acquire', keys: [key] }] }),
    queue: (key: string) => send('/runs', { requests: [{ op: 'acquire', keys: [key] }], wait_seconds: 600 }, 'waiting'),
    wait: ({ run_id }: Run) => send(`/runs/${run_id}/wait`, {}),
    release: ({ run_id }: Run, key: string) =>
      send('/runs', { requests: [{ op: 'release', keys: [key] }], predecessor: run_id }),
  };
}

async function measureRuns(bench: Bench, server: Leasehold): Promise<Record<string, number>> {
  const client = await connect(server);
  const cycle = async (index: number): Promise<unknown> => {
    const key = `lab/${(index * 7919) % 100_000}/spare`;
    return client.release(await client.acquire(key), key);
  };
  const count = bench.quick ? 20 : 400;
  await timeEach(count, cycle);
  const times = (await timeEach(count, (index) => cycle(count + index))).map((ms) => ms / 2);
  client.close();
  const { perSecond } = await flatOut(
    async (connection) => {
      const { acquire, release, close } = await connect(server);
      const key = `lab/connection/${connection}`;
      return { close, step: async () => void (await release(await acquire(key), key)) };
    },
    8,
    bench.quick ? 0.2 : 1.5,
  );
  return {
    'p50, ms': median(times),
    'p95, ms': percentile(times, 0.95),
    'Runs a second, 8 connections': 2 * perSecond,
  };
}

/** From sending the release to the waiter holding its grant. Each successor joins the back of the queue. */
async function timeGrants(
  bench: Bench,
  key: string,
  from: Leasehold,
  to: Leasehold,
  waiters: number,
): Promise<number[]> {
  const holder = await connect(from);
  let held = await holder.acquire(key);
  const line: Promise<Run>[] = [];
  const join = async (): Promise<void> => {
    const { queue, wait, close } = await connect(to);
    line.push(wait(await queue(key)).finally(close));
  };
  while (line.length < waiters) await join();
  const times: number[] = [];
  const count = bench.quick ? 3 : 40;
  for (let next = line.shift(); next; next = line.shift()) {
    const measured = times.length < count;
    if (measured) await sleep(REST_MS);
    const start = performance.now();
    [held] = await Promise.all([next, holder.release(held, key)]);
    if (measured) times.push(performance.now() - start);
    if (times.length < count) await join();
  }
  holder.close();
  return times;
}

export default async function runs(bench: Bench): Promise<void> {
  const server = await startLeasehold(bench);
  const reservations = new Reservations(server.admin);
  await server.admin.call('POST', '/admin/spaces', { body: { prefix: 'lab/' } });

  const costs: Record<string, number>[] = [];
  let held = 0;
  for (const size of [100, bench.quick ? 2000 : 100_000]) {
    bench.progress(`holding ${size} keys`);
    while (held < size) {
      await reservations.acquire(Array.from({ length: Math.min(1000, size - held) }, () => `lab/${held++}/dut`));
    }
    costs.push({ 'Keys held': size, ...(await measureRuns(bench, server)) });
  }
  bench.report('One run, which acquires or releases a key', costs);

  const second = await startLeasehold(bench, { DATABASE_URL: server.databaseUrl });
  const grants: Record<string, string | number>[] = [];
  for (const [Setup, to, waiters] of [
    ['One server', server, 1],
    ['Two servers without Redis', second, 1],
    ['One server, 100 in the queue', server, 100],
  ] as const) {
    const times = await timeGrants(bench, `lab/wanted/${grants.length}`, server, to, waiters);
    grants.push({ Setup, p50: median(times), p95: percentile(times, 0.95), Slowest: Math.max(...times) });
  }
  bench.report("From a release to the waiter's grant, in milliseconds", grants);

  const start = performance.now();
  const { entries, mismatches } = await reservations.verify();
  check(mismatches.length === 0, mismatches);
  bench.report('Replaying the action log', [{ Entries: entries, Seconds: (performance.now() - start) / 1000 }]);
}
