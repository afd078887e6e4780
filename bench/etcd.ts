/** Leasehold and etcd on the same work, in alternating rounds, both syncing every write to the same disk. */
import { closeSync, fdatasyncSync, openSync, writeFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../src/basics/package.ts';
import { alternate, type Bench, comparison, figure, median, timeEach } from './harness/bench.ts';
import { barChart } from './harness/chart.ts';
import {
  compareAndPutOverGrpc,
  compareAndPutOverHttp,
  GRPC_SOCKETS,
  grantLockRevoke,
  locksOverGrpc,
  seedKeys,
} from './harness/etcd.ts';
import { atFixedRate, flatOut, type Round, separateNames } from './harness/load.ts';
import { acquireAndRelease, heartbeats, seat, seedSeats } from './harness/seats.ts';
import { scratchDirectory, startEtcd, startLeasehold } from './harness/servers.ts';
import { overStreams } from './harness/stream.ts';

const SEATS = { held: 10_000, free: 10_000 };
const FIXED_RATE = 3000;

const COMPARISONS = [
  ['Heartbeat, a WebSocket each', 'stream', 'Compare-and-put, gRPC', 'grpc'],
  ['Heartbeat, four WebSockets', 'shared', 'Compare-and-put, gRPC', 'grpc'],
  ['Heartbeat, HTTP', 'heartbeat', 'Compare-and-put, gRPC', 'grpc'],
  ['Heartbeat, HTTP', 'heartbeat', 'Compare-and-put, HTTP', 'http'],
  ['Acquire and release, a WebSocket each', 'streamCycle', 'Grant, lock and revoke, gRPC', 'lock'],
  ['Acquire and release, HTTP', 'cycle', 'Grant, lock and revoke, gRPC', 'lock'],
] as const;
const LATENCIES = {
  stream: 'Leasehold, WebSocket',
  heartbeat: 'Leasehold, HTTP',
  grpc: 'etcd, gRPC',
  http: 'etcd, HTTP',
} as const;

async function fsyncMicroseconds(bench: Bench): Promise<number> {
  const file = openSync(join(scratchDirectory(bench), 'probe'), 'w');
  const times = await timeEach(200, async () => {
    writeSync(file, Buffer.alloc(8192), 0, 8192, 0);
    fdatasyncSync(file);
  });
  closeSync(file);
  return median(times) * 1000;
}

function recordChart(rate: (name: (typeof COMPARISONS)[number][1 | 3]) => number): void {
  const chart = barChart([
    {
      title: 'Durable heartbeats a second, 64 in flight',
      bars: [
        ['Leasehold, four WebSockets', rate('shared')],
        ['Leasehold, a WebSocket each', rate('stream')],
        ['Leasehold, HTTP', rate('heartbeat')],
        ['etcd compare-and-put, gRPC', rate('grpc')],
        ['etcd compare-and-put, HTTP', rate('http')],
      ],
    },
    {
      title: 'Seats taken and released a second, 64 in flight',
      bars: [
        ['Leasehold, a WebSocket each', rate('streamCycle')],
        ['etcd grant, lock, revoke, gRPC', rate('lock')],
      ],
    },
  ]);
  writeFileSync(join(PACKAGE_ROOT, 'docs/benchmark.svg'), chart);
}

export default async function compareWithEtcd(bench: Bench): Promise<void> {
  const [leasehold, etcd] = await Promise.all([startLeasehold(bench), startEtcd(bench)]);
  await Promise.all([seedSeats(bench, leasehold, SEATS), seedKeys(etcd.port, SEATS.held)]);
  const [postgres] = await leasehold.sql<{ server_version: string }>('show server_version');
  const fsync = figure(await fsyncMicroseconds(bench));
  bench.progress(`PostgreSQL ${postgres?.server_version}, etcd ${etcd.version}, fsync ${fsync} µs`);

  const streams = overStreams(leasehold.port, seat(0).token);
  // Each with its seconds of warm-up. Node's compiler needs them, and Go does not.
  const work = {
    stream: [heartbeats(leasehold, SEATS.held, streams), 6],
    shared: [heartbeats(leasehold, SEATS.held, overStreams(leasehold.port, seat(0).token, GRPC_SOCKETS)), 1],
    grpc: [compareAndPutOverGrpc(etcd.port, SEATS.held), 1],
    heartbeat: [heartbeats(leasehold, SEATS.held), 5],
    http: [compareAndPutOverHttp(etcd.port, SEATS.held), 1],
    streamCycle: [acquireAndRelease(leasehold, SEATS, streams), 4],
    lock: [grantLockRevoke(locksOverGrpc(etcd.port), separateNames(SEATS.free)), 1],
    cycle: [acquireAndRelease(leasehold, SEATS), 2],
  } as const;
  const seconds = bench.quick ? 0.2 : 1;
  bench.progress('warming up');
  for (const [workload, warmUp] of Object.values(work)) await flatOut(workload, 64, bench.quick ? 0 : warmUp);

  const rows = [];
  for (const [inFlight, comparisons] of [
    [64, COMPARISONS],
    [256, COMPARISONS.slice(0, 4)],
  ] as const) {
    const names = new Set(comparisons.flatMap(([, ours, , theirs]) => [ours, theirs]));
    const rates = await alternate(
      bench,
      [...names],
      async (name) => (await flatOut(work[name][0], inFlight, seconds)).perSecond,
    );
    for (const [Leasehold, ours, theirWork, theirs] of comparisons) {
      const compared = comparison(['Ours a second', 'Theirs a second'], rates(ours), rates(theirs));
      rows.push({ Leasehold, etcd: theirWork, 'In flight': inFlight, ...compared });
    }
    if (bench.record && inFlight === 64) recordChart((name) => median(rates(name)));
  }
  bench.report(rows);

  const names = Object.keys(LATENCIES) as (keyof typeof LATENCIES)[];
  const alone = await alternate(bench, names, (name) => flatOut(work[name][0], 1, seconds / 4));
  const paced = await alternate(bench, names, (name) => atFixedRate(work[name][0], 64, seconds / 2, FIXED_RATE));
  const typical = (rounds: Round[], field: keyof Round): number => median(rounds.map((round) => round[field]));
  bench.report(
    names.map((name) => ({
      'Heartbeat latency, ms': LATENCIES[name],
      'One at a time, p50': typical(alone(name), 'p50Ms'),
      [`At ${figure(FIXED_RATE)} a second, p50`]: typical(paced(name), 'p50Ms'),
      [`At ${figure(FIXED_RATE)} a second, p99`]: typical(paced(name), 'p99Ms'),
    })),
  );
}
