/** What running customers see while far more callers than the server can serve retry as fast as they are answered. */
import { randomUUID } from 'node:crypto';
import { type Bench, check, percentile } from './harness/bench.ts';
import { atFixedRate, flatOut, type Workload } from './harness/load.ts';
import { heartbeats, seat, seedSeats } from './harness/seats.ts';
import { type Leasehold, startLeasehold } from './harness/servers.ts';
import { openHttp } from './harness/wire.ts';

const HEARTBEATS_PER_SECOND = 1000;

interface Flood {
  readonly name: string;
  readonly path: string;
  body(program: ReturnType<typeof seat>): object;
}

const FLOODS: Flood[] = [
  { name: 'Acquires', path: '/auth/leases/acquire', body: (program) => ({ ...program, instance_id: randomUUID() }) },
  {
    name: 'Bindings, a transaction each',
    path: '/auth/bindings',
    body: ({ authorization_id, device_id }) => ({ authorization_id, device_id }),
  },
  { name: 'Heartbeats', path: '/auth/leases/heartbeat', body: (program) => ({ ...program, generation: 1 }) },
];

/** Runs `meanwhile` under a flood, in which each connection has a seat of its own from `firstSeat` on. */
async function underFlood<Result>(
  { port }: Leasehold,
  { path, body }: Flood,
  { firstSeat, connections }: { firstSeat: number; connections: number },
  meanwhile: () => Promise<Result>,
): Promise<{ result: Result; served: number; refusalsMs: number[]; seconds: number }> {
  const wires = [];
  // The kernel's queue of connections to accept is short.
  while (wires.length < connections) {
    const some = await Promise.all(Array.from({ length: 100 }, () => openHttp(port)));
    await some.at(-1)?.post('/nowhere', '{}');
    wires.push(...some);
  }
  const refusalsMs: number[] = [];
  let [served, flooding] = [0, true];
  const start = performance.now();
  const callers = wires.map(async ({ post, close }, index) => {
    const program = seat(firstSeat + index);
    const authorization = `authorization: Bearer ${program.token}\r\n`;
    while (flooding) {
      const sent = performance.now();
      const answer = await post<{ error?: string }>(`/api/v1${path}`, JSON.stringify(body(program)), authorization);
      check([undefined, 'lease_conflict', 'overloaded'].includes(answer.error), answer);
      if (answer.error === 'overloaded') refusalsMs.push(performance.now() - sent);
      else served++;
    }
    close();
  });
  const result = await meanwhile();
  flooding = false;
  await Promise.all(callers);
  return { result, served, refusalsMs, seconds: (performance.now() - start) / 1000 };
}

/** Counts the heartbeats that are refused, where the harness would stop at the first. */
function counting(workload: Workload, tally: { refused: number }): Workload {
  return async (connection, connections) => {
    const { step, close } = await workload(connection, connections);
    const refused = (error: Error): void => {
      if (!error.message.includes('overloaded')) throw error;
      tally.refused++;
    };
    return { step: () => step().catch(refused), close };
  };
}

export default async function overload(bench: Bench): Promise<void> {
  const [running, connections, seconds] = bench.quick ? [1000, 200, 0.3] : [10_000, 8000, 4];
  const server = await startLeasehold(bench);
  await seedSeats(bench, server, { held: running + connections, ttlSeconds: 600 });
  const customers = heartbeats(server, running);
  await flatOut(customers, 64, seconds / 4);
  const calm = await flatOut(customers, 64, seconds / 2);
  bench.report('With no flood, 64 connections', [
    { 'Heartbeats a second': calm.perSecond, 'p99, ms': calm.p99Ms, 'Peak memory, MB': server.peakMegabytes() },
  ]);

  const rows = [];
  for (const flood of FLOODS) {
    bench.progress(flood.name);
    const tally = { refused: 0 };
    // The customers' connections are open before the flood begins, as a proxy's would be.
    const workers = await Promise.all(Array.from({ length: 256 }, (_, n) => counting(customers, tally)(n, 256)));
    const opened: Workload = async (connection) => workers[connection] ?? customers(connection, 256);
    const { result, served, refusalsMs, ...round } = await underFlood(
      server,
      flood,
      { firstSeat: running, connections },
      () => atFixedRate(opened, workers.length, seconds, HEARTBEATS_PER_SECOND),
    );
    rows.push({
      Flood: flood.name,
      'Served a second': served / round.seconds,
      '503s a second': refusalsMs.length / round.seconds,
      'p50 of a 503, ms': refusalsMs.length > 0 ? percentile(refusalsMs, 0.5) : '',
      "Customers' heartbeats refused": tally.refused,
      'Their p50, ms': result.p50Ms,
      'Their p99, ms': result.p99Ms,
      'Peak memory, MB': server.peakMegabytes(),
    });
  }
  bench.report(`${HEARTBEATS_PER_SECOND} heartbeats a second, beside ${connections} connections that flood`, rows);
}
