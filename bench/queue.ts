/** What a long queue costs while nothing moves, and how fast it drains. Linux only. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Run } from '../src/client/reservations.ts';
import { type Bench, check, median, timeEach } from './harness/bench.ts';
import { cpuMeter } from './harness/processes.ts';
import { ADMIN_TOKEN, type Leasehold, startLeasehold } from './harness/servers.ts';
import { openHttp } from './harness/wire.ts';

const POLL_SECONDS = 25;
const KEY = 'lab/wanted';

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
  const cpuUsed = await cpuMeter(server);
  await sleep(seconds * 1000);
  const whileWaiting = cpuUsed();
  const others = await timeEach(50, async () => holder.release(await holder.acquire('lab/other'), 'lab/other'));

  const start = performance.now();
  await Promise.all([holder.release(held, KEY), ...served]);
  const drainSeconds = (performance.now() - start) / 1000;
  check(
    order.every((index, place) => index === place),
    'The waiters were served out of order',
  );
  bench.report([
    {
      'Waiters for one key': count,
      ...whileWaiting,
      "Another key's acquire and release, ms": median(others),
      'Grants a second while it drains': count / drainSeconds,
    },
  ]);
}
