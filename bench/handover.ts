/** How soon a seat moves between two online devices, and what open watches cost while nothing happens. */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { type Bench, check, median, percentile } from './harness/bench.ts';
import { seat, seedSeats } from './harness/seats.ts';
import { ADMIN_TOKEN, type Leasehold, startLeasehold, startRedis } from './harness/servers.ts';
import { openHttp } from './harness/wire.ts';

/** Longer than the pause between two notifications, so that each handover starts from rest, as a customer's does. */
const REST_MS = 40;
const WAIT = { wait_seconds: 25 };

interface Answer {
  readonly error?: string;
  readonly data?: { lease_id: string; generation: number };
}
type SeatCall = (action: string, body: object) => Promise<Answer>;

async function connect(bench: Bench, { port }: Leasehold, token: string): Promise<SeatCall> {
  const { post, close } = await openHttp(port);
  bench.defer(close);
  return (action, body) =>
    post(`/api/v1/auth/leases/${action}`, JSON.stringify(body), `authorization: Bearer ${token}\r\n`);
}

/** From sending the transfer to holding the grant. The holder learns of it through its watch, and releases. */
async function timeHandovers(
  bench: Bench,
  index: number,
  from: Leasehold,
  to: Leasehold,
  count: number,
): Promise<number[]> {
  const { token, ...seeded } = seat(index);
  let claim = { ...seeded, generation: 1 };
  let [holder, successor] = [await connect(bench, from, token), await connect(bench, to, token)];
  const times: number[] = [];
  while (times.length < (bench.quick ? 5 : count)) {
    const held = claim;
    const yielded = holder('watch', { ...held, ...WAIT }).then((answer) => {
      check(answer.error === 'lease_revoked', answer);
      return holder('release', held);
    });
    await sleep(REST_MS);
    const attempt = { authorization_id: held.authorization_id, device_id: randomUUID(), instance_id: randomUUID() };
    const start = performance.now();
    await successor('transfer', attempt);
    const granted = await successor('acquire', { ...attempt, ...WAIT });
    times.push(performance.now() - start);
    check(granted.data?.generation === held.generation + 1, granted);
    await yielded;
    claim = { ...attempt, lease_id: granted.data.lease_id, generation: granted.data.generation };
    [holder, successor] = [successor, holder];
  }
  return times;
}

async function databaseLoad({ sql }: Leasehold): Promise<{ connections: number; inUse: number }> {
  const [load] = await sql<{ connections: number; inUse: number }>(`
    select count(*)::int as connections, (count(*) filter (where xact_start is not null))::int as "inUse"
    from pg_stat_activity where application_name like 'leasehold%'`);
  check(load, 'no row');
  return load;
}

async function metric({ url }: Leasehold, name: string): Promise<number> {
  const text = await (await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${ADMIN_TOKEN}` } })).text();
  const value = new RegExp(`^${name} (\\S+)$`, 'm').exec(text)?.[1];
  check(value, text);
  return Number(value);
}

async function measureWatches(bench: Bench, server: Leasehold, count: number, applicationId: string): Promise<void> {
  bench.progress(`opening ${count} watches`);
  const looks = (): Promise<number> => metric(server, 'leasehold_batch_size_sum');
  const megabytes = async (): Promise<number> => (await metric(server, 'process_resident_memory_bytes')) / 2 ** 20;
  const [looksBefore, megabytesBefore] = [await looks(), await megabytes()];
  const watches: Promise<Answer>[] = [];
  for (let index = 0; index < count; index++) {
    const { token, ...claim } = seat(index);
    watches.push((await connect(bench, server, token))('watch', { ...claim, generation: 1, ...WAIT }));
  }
  while ((await looks()) < looksBefore + count) await sleep(50);

  const idleSeconds = bench.quick ? 1 : 5;
  const looksAtRest = await looks();
  await sleep(idleSeconds * 1000);
  const { connections, inUse } = await databaseLoad(server);
  const atRest = {
    Watches: await metric(server, 'leasehold_seat_waits'),
    'Database connections': connections,
    'In a transaction': inUse,
    [`Looks at the database in ${idleSeconds} s`]: (await looks()) - looksAtRest,
    'Server memory, MB': await megabytes(),
    'Added for each watch, KB': (((await megabytes()) - megabytesBefore) * 1024) / count,
  };
  bench.report('Open watches while nothing happens', [atRest]);

  // The bystander's token belongs to the same application, so its heartbeats are refused too, by the same path.
  const { token, ...claim } = seat(count);
  const bystander = await connect(bench, server, token);
  const heartbeatTimes: number[] = [];
  const start = performance.now();
  let endedMs: number | undefined;
  const ended = Promise.all(watches).finally(() => {
    endedMs = performance.now() - start;
  });
  const disabled = server.admin.call('PATCH /admin/applications/:id', {
    params: { id: applicationId },
    body: { disabled: true },
  });
  while (endedMs === undefined) {
    const sent = performance.now();
    const answer = await bystander('heartbeat', { ...claim, generation: 1 });
    check(answer.data || answer.error === 'invalid_token', answer);
    heartbeatTimes.push(performance.now() - sent);
  }
  await disabled;
  for (const answer of await ended) check(answer.error === 'invalid_token', answer);
  bench.report('Every watch woken at once by disabling the application, in milliseconds', [
    {
      'Until the last is answered': endedMs,
      'A heartbeat meanwhile, p50': median(heartbeatTimes),
      'The slowest': Math.max(...heartbeatTimes),
    },
  ]);
}

export default async function handover(bench: Bench): Promise<void> {
  const watchCount = bench.quick ? 200 : 10_000;
  const first = await startLeasehold(bench);
  const { application_id } = await seedSeats(bench, first, { held: watchCount + 5 });
  // First, while this server's connections are the only ones.
  await measureWatches(bench, first, watchCount, application_id);
  await first.admin.call('PATCH /admin/applications/:id', {
    params: { id: application_id },
    body: { disabled: false },
  });

  const shared = { DATABASE_URL: first.databaseUrl };
  const withRedis = { ...shared, REDIS_URL: await startRedis(bench) };
  const [second, redisFirst, redisSecond] = await Promise.all([
    startLeasehold(bench, shared),
    startLeasehold(bench, withRedis),
    startLeasehold(bench, withRedis),
  ]);

  const rows: Record<string, string | number>[] = [];
  async function measure(Setup: string, from: Leasehold, to: Leasehold, count = 100): Promise<void> {
    bench.progress(Setup);
    const times = await timeHandovers(bench, watchCount + 1 + rows.length, from, to, count);
    rows.push({ Setup, p50: median(times), p95: percentile(times, 0.95), Slowest: Math.max(...times) });
  }
  await measure('One server', first, first);
  await measure('Two servers with Redis', redisFirst, redisSecond);
  await measure('Two servers without Redis', first, second);
  // Redis answers this by closing the connection.
  await new Redis(withRedis.REDIS_URL, { retryStrategy: () => null }).shutdown('NOSAVE').catch(() => {});
  await measure('Two servers whose Redis has stopped', redisFirst, redisSecond, 20);
  bench.report('From transfer to the new grant with both devices online, in milliseconds', rows);
}
