/** What a long queue costs while nothing moves, and how fast it drains. Linux only. */
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Run } from '../src/client/reservations.ts';
import { type Bench, check, median, timeEach } from './harness/bench.ts';
import { ADMIN_TOKEN, type Leasehold, startLeasehold } from './harness/servers.ts';
import { openHttp } from './harness/wire.ts';

const POLL_SECONDS = 25;
const TICKS_A_SECOND = 100;
const KEY = 'lab/wanted';

/** The fields of proc_pid_stat(5), from the state on. */
const statOf = (pid: unknown): number[] =>
  readFileSync(`/proc/${pid}/stat`, 'utf8').replace(/.*\) /, '').split(' ').map(Number);
const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

/** Of the server, and of all of PostgreSQL: the postmaster's figures include its children that have ended. */
async function cpuSeconds({ pid, sql }: Leasehold): Promise<number[]> {
  const [, postmaster] = statOf((await sql<{ pid: number }>('select pg_backend_pid() as pid'))[0]?.pid);
  const running = await sql<{ pid: number }>('select pid from pg_stat_activity');
  const database = [postmaster, ...running.map((each) => each.pid)].flatMap((each) => statOf(each).slice(11, 15));
  return [statOf(pid).slice(11, 13), database].map((ticks) => sum(ticks) / TICKS_A_SECOND);
}

async function connect({ port }: Leasehold) {
  const { post, close } = await openHttp(port);
  async function send(route: string, body: object): Promise<Run> {
    const answer: { data?: Run } = await post(
      `/api/v1${route}`,
      JSON.stringify(body),
      `authorization: Bearer ${ADMIN_TOKEN}\r\n`,
    );
    check(answer.data, answer);
    return answer.data;
  }
  return {
    close,
    acquire: (key: string) => send('/runs', { requests: [{ op: 'acquire', keys: [key] }], wait_seconds: 3600 }),
    wait: ({ run_id }: Run, timeout_seconds: number) => send(`/runs/${run_id}/wait`, { timeout_seconds }),
    release: ({ run_id }: Run, key: string) =>
      send('/runs', { requests: [{ op: 'release', keys: [key] }], predecessor: run_id }),
  };
}

export default async function queue(bench: Bench): Promise<void> {
  const [count, seconds] = bench.quick ? [50, 1] : [2000, POLL_SECONDS];
  const server = await startLeasehold(bench);
  await server.admin.call('POST /admin/spaces', { body: { prefix: 'lab/' } });
  const holder = await connect(server);
  bench.defer(holder.close);
  const held = await holder.acquire(KEY);

  bench.progress(`${count} waiters join`);
  const served: Promise<void>[] = [];
  const order: number[] = [];
  for (let index = 0; index < count; index++) {
    const { acquire, wait, release, close } = await connect(server);
    let run = await acquire(KEY);
    const serve = async (): Promise<void> => {
      // The first polls differ in length, so that the later ones are spread over the whole period.
      for (let length = 1 + (index % POLL_SECONDS); run.status === 'waiting'; length = POLL_SECONDS)
        run = await wait(run, length);
      order.push(index);
      await release(run, KEY);
    };
    served.push(serve().finally(close));
  }

  bench.progress('They wait');
  const before = await cpuSeconds(server);
  await sleep(seconds * 1000);
  const [serverShare = 0, databaseShare = 0] = (await cpuSeconds(server)).map(
    (used, index) => (100 * (used - (before[index] ?? 0))) / seconds,
  );
  const others = await timeEach(50, async () => holder.release(await holder.acquire('lab/other'), 'lab/other'));

  const start = performance.now();
  await Promise.all([holder.release(held, KEY), ...served]);
  const drainSeconds = (performance.now() - start) / 1000;
  check(
    order.every((index, place) => index === place),
    'The waiters were served out of order',
  );
  bench.report('A long queue for one key', [
    {
      Waiters: count,
      'Idle: server, % of a core': serverShare,
      'Idle: PostgreSQL, % of a core': databaseShare,
      "Another key's acquire and release, ms": median(others),
      'Grants a second while it drains': count / drainSeconds,
    },
  ]);
}
