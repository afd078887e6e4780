/** What a run costs as the history grows, and how soon a freed key reaches its waiter. */
import { setTimeout as sleep } from 'node:timers/promises';
import { Reservations, type Run } from '../src/client/reservations.ts';
import { BUSY_BED, IDLE_BED } from '../test/reservations/long-history.ts';
import { type Bench, check, median } from './harness/bench.ts';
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
    '`leasehold verify`': [1, command(server, 'verify')[1]],
  });

  // This warms the server up.
  await runsASecond(bench, server);
  return {
    ...(await medians(bench, {
      'Acquire and release a key, over HTTP': [200, async (n) => release(await acquire(spare(n)), spare(n))],
      'The same through the client': [100, () => cycle(1)],
      'The same for 1,000 keys': [3, () => cycle(1000)],
      'A page of leases or of history': {
        slowestOf: [
          list(server, '/leases?prefix=lab/&limit=50', 'registrations', 50),
          ...['', 'cursor=101', `prefix=bed/${BUSY_BED}/`, 'prefix=old/'].map((filter) => history(filter)),
          history(`prefix=bed/${IDLE_BED}/`, 10),
        ],
      },
      '`leasehold run --key K -- true`': command(server, 'run --key lab/command -- true'),
    })),
    ...verifying,
  };
}

/** From sending the release to the waiter holding its grant. */
async function timeGrants(bench: Bench, key: string, from: Leasehold, to: Leasehold): Promise<number[]> {
  const [holder, waiter] = [await connect(from), await connect(to)];
  const times: number[] = [];
  for (let held = await holder.acquire(key); times.length < (bench.quick ? 3 : 40); ) {
    const granted = waiter.wait(await waiter.queue(key));
    await sleep(REST_MS);
    const start = performance.now();
    [held] = await Promise.all([granted, holder.release(held, key)]);
    times.push(performance.now() - start);
  }
  for (const { close } of [holder, waiter]) close();
  return times;
}

export default async function runs(bench: Bench): Promise<void> {
  await reportTenfold(bench, [10_000, 'past runs'], (size) => measureRuns(bench, size));

  const server = await startLeasehold(bench);
  await server.admin.call('POST /admin/spaces', { body: { prefix: 'lab/' } });
  const second = await startLeasehold(bench, { DATABASE_URL: server.databaseUrl });
  await runsASecond(bench, server);
  bench.report([
    {
      'Runs a second in one space': await runsASecond(bench, server),
      "From a release to the waiter's grant, ms": median(await timeGrants(bench, 'lab/near', server, server)),
      'The same across two servers, ms': median(await timeGrants(bench, 'lab/far', server, second)),
    },
  ]);
}
