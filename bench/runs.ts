/** What a run costs as the history grows, and how soon a freed key reaches its waiter. */
import { setTimeout as sleep } from 'node:timers/promises';
import { Reservations, type Run } from '../src/client/reservations.ts';
import { BUSY_BED, IDLE_BED } from '../test/reservations/long-history.ts';
import { type Bench, check, median, percentile } from './harness/bench.ts';
import { command, type Figures, list, medians } from './harness/calls.ts';
import { flatOut } from './harness/load.ts';
import { ADMIN_TOKEN, type Leasehold, startLeasehold } from './harness/servers.ts';
import { reportTenfold, startWithHistory } from './harness/sizes.ts';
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

async function runsASecond(bench: Bench, server: Leasehold): Promise<number> {
  const { perSecond } = await flatOut(
    async (connection) => {
      const { acquire, release, close } = await connect(server);
      const key = `lab/connection/${connection}`;
      return { close, step: async () => void (await release(await acquire(key), key)) };
    },
    8,
    bench.quick ? 0.2 : 1.5,
  );
  return 2 * perSecond;
}

async function measureRuns(bench: Bench, size: number): Promise<Figures> {
  const server = await startWithHistory(bench, size);
  const reservations = new Reservations(server.admin);
  const { acquire, release, close } = await connect(server);
  bench.defer(close);
  const spare = (index: number): string => `lab/${(index * 7919) % size}/spare`;
  async function cycle(count: number): Promise<void> {
    const keys = Array.from({ length: count }, (_, index) => spare(index));
    const { run_id } = await reservations.acquire(keys);
    await reservations.release(run_id, keys);
  }
  const history = (filter: string, rows?: number) => list(server, `/leases/history?${filter}`, 'entries', rows);
  const verifying = await medians(bench, {
    '`leasehold verify`, with two entries for each past run': [1, command(server, 'verify')[1]],
  });

  await runsASecond(bench, server);
  return {
    'Runs a second in one space, from 8 connections (a rate)': await runsASecond(bench, server),
    ...(await medians(bench, {
      'Acquire and release a key, over HTTP': [200, async (n) => release(await acquire(spare(n)), spare(n))],
      'The same through the client': [100, () => cycle(1)],
      'The same for 100 keys': [9, () => cycle(100)],
      'The same for 1,000 keys': [3, () => cycle(1000)],
      'A page of 50 leases and their owners': list(server, '/leases?prefix=lab/&limit=50', 'registrations', 50),
      'History, first page': history(''),
      'History, last page': history('cursor=101'),
      'History of a busy bed': history(`prefix=bed/${BUSY_BED}/`),
      'History of a bed long idle': history(`prefix=bed/${IDLE_BED}/`, 10),
      'History of a space long idle, with a fifth of the keys': history('prefix=old/'),
      '`leasehold run --key K -- true`': command(server, 'run --key lab/command -- true'),
    })),
    ...verifying,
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
  await reportTenfold(bench, 'Runs and their lists', [10_000, 'past runs'], (size) => measureRuns(bench, size));

  const server = await startLeasehold(bench);
  await server.admin.call('POST /admin/spaces', { body: { prefix: 'lab/' } });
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
}
