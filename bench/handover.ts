/** How soon a seat moves between two online devices, and what open watches cost while nothing happens. */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { type Bench, check, median, percentile, type Row } from './harness/bench.ts';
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

async function metric({ url }: Leasehold, name: string): Promise<number> {
  const text = await (await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${ADMIN_TOKEN}` } })).text();
  const value = new RegExp(`^${name} (\\S+)$`, 'm').exec(text)?.[1];
  check(value, text);
  return Number(value);
}

async function measureWatches(bench: Bench, server: Leasehold, count: number, applicationId: string): Promise<Row> {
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

  const looksAtRest = await looks();
  await sleep(bench.quick ? 200 : 3000);
  check((await looks()) === looksAtRest, 'An idle watch looked at the database');
  const kilobytesEach = (((await megabytes()) - megabytesBefore) * 1024) / count;

  // Disabling the application ends every watch.
  const start = performance.now();
  const ended = Promise.all(watches).then((answers) => ({ answers, ms: performance.now() - start }));
  await server.admin.call('PATCH /admin/applications/:id', { params: { id: applicationId }, body: { disabled: true } });
  const { answers, ms } = await ended;
  for (const answer of answers) check(answer.error === 'invalid_token', answer);
  return { 'Watches over HTTP': count, 'Memory for each, KB': kilobytesEach, 'All woken and answered, ms': ms };
}

export default async function handover(bench: Bench): Promise<void> {
  const watchCount = bench.quick ? 200 : 10_000;
  const first = await startLeasehold(bench);
  const { application_id } = await seedSeats(bench, first, { held: watchCount + 5 });
  const watches = await measureWatches(bench, first, watchCount, application_id);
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
  async function measure(setup: string, from: Leasehold, to: Leasehold, count = 100): Promise<void> {
    bench.progress(setup);
    const times = await timeHandovers(bench, watchCount + 1 + rows.length, from, to, count);
    rows.push({ 'From a transfer to the new grant, ms': setup, p50: median(times), p95: percentile(times, 0.95) });
  }
  await measure('One server', first, first);
  await measure('Two servers with Redis', redisFirst, redisSecond);
  await measure('Two servers without Redis', first, second);
  // Redis answers this by closing the connection.
  await new Redis(withRedis.REDIS_URL, { retryStrategy: () => null }).shutdown('NOSAVE').catch(() => {});
  await measure('Two servers whose Redis has stopped', redisFirst, redisSecond, 20);
  bench.report(rows);
  bench.report([watches]);
}
