/** Leasehold and etcd on the same work, in alternating rounds, both syncing every write to the same disk. */
import { closeSync, fdatasyncSync, openSync, writeFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../src/basics/package.ts';
import { type Bench, figure, median, spread, timeEach } from './harness/bench.ts';
import { barChart } from './harness/chart.ts';
import {
  compareAndPutOverGrpc,
  compareAndPutOverHttp,
  grantLockRevoke,
  locksOverGrpc,
  seedKeys,
} from './harness/etcd.ts';
import { atFixedRate, flatOut, type Round, separateNames, type Workload } from './harness/load.ts';
import { acquireAndRelease, heartbeats, seat, seedSeats } from './harness/seats.ts';
import { scratchDirectory, startEtcd, startLeasehold } from './harness/servers.ts';
import { overStreams } from './harness/stream.ts';

const SEATS = { held: 10_000, free: 10_000 };
const FIXED_RATE = 3000;
/** On two busy cores, Node's compiler needs about this long to finish. */
const WARM_UP_SECONDS = 6;

async function fsyncMicroseconds(bench: Bench): Promise<number> {
  const file = openSync(join(scratchDirectory(bench), 'probe'), 'w');
  const times = await timeEach(200, async () => {
    writeSync(file, Buffer.alloc(8192), 0, 8192, 0);
    fdatasyncSync(file);
  });
  closeSync(file);
  return median(times) * 1000;
}

export default async function compareWithEtcd(bench: Bench): Promise<void> {
  const [leasehold, etcd] = await Promise.all([startLeasehold(bench), startEtcd(bench)]);
  await Promise.all([seedSeats(bench, leasehold, SEATS), seedKeys(etcd.port, SEATS.held)]);
  const [{ version } = { version: '' }] = await leasehold.sql<{ version: string }>(
    `select split_part(version(), ' ', 2) as version`,
  );
  console.log(`PostgreSQL ${version}, etcd ${etcd.version}, fsync ${figure(await fsyncMicroseconds(bench))} µs`);

  const work = {
    stream: heartbeats(leasehold, SEATS.held, overStreams(leasehold.port, seat(0).token)),
    heartbeat: heartbeats(leasehold, SEATS.held),
    http: compareAndPutOverHttp(etcd.port, SEATS.held),
    grpc: compareAndPutOverGrpc(etcd.port, SEATS.held),
    streamCycle: acquireAndRelease(leasehold, SEATS, overStreams(leasehold.port, seat(0).token)),
    cycle: acquireAndRelease(leasehold, SEATS),
    lock: grantLockRevoke(locksOverGrpc(etcd.port), separateNames(SEATS.free)),
  };
  type Name = keyof typeof work;
  const [rounds, seconds] = bench.quick ? [1, 1] : [5, 1];

  async function alternate(
    what: string,
    names: Name[],
    run: (workload: Workload) => Promise<Round>,
  ): Promise<(name: Name, field: keyof Round) => number[]> {
    const results: [Name, Round][] = [];
    for (let round = 1; round <= rounds; round++) {
      bench.progress(`${what}, round ${round} of ${rounds}`);
      for (const name of names) results.push([name, await run(work[name])]);
    }
    return (name, field) => results.filter(([each]) => each === name).map(([, round]) => round[field]);
  }

  bench.progress('warming up');
  for (const workload of Object.values(work)) await flatOut(workload, 64, bench.quick ? 1 : WARM_UP_SECONDS);

  const rates: Record<string, string | number>[] = [];
  for (const connections of [64, 256]) {
    const of = await alternate(`${connections} connections`, Object.keys(work) as Name[], (each) =>
      flatOut(each, connections, seconds),
    );
    const rate = (name: Name): number => median(of(name, 'perSecond'));
    for (const [Work, ours, theirs] of [
      ['Heartbeat over a stream; compare-and-put over gRPC', 'stream', 'grpc'],
      ['Heartbeat over HTTP; compare-and-put over gRPC', 'heartbeat', 'grpc'],
      ['Heartbeat over HTTP; compare-and-put over HTTP', 'heartbeat', 'http'],
      ['Acquire and release over a stream; grant, lock and revoke over gRPC', 'streamCycle', 'lock'],
      ['Acquire and release over HTTP; grant, lock and revoke over gRPC', 'cycle', 'lock'],
    ] as const) {
      const Ratio = `${(rate(ours) / rate(theirs)).toFixed(2)}x`;
      rates.push({
        Work,
        Connections: connections,
        Leasehold: spread(of(ours, 'perSecond')),
        etcd: spread(of(theirs, 'perSecond')),
        Ratio,
      });
    }
    if (connections === 64 && !bench.quick) {
      const chart = barChart([
        {
          title: 'Durable heartbeats a second, 64 connections',
          bars: [
            ['Leasehold, WebSocket', rate('stream')],
            ['Leasehold, HTTP', rate('heartbeat')],
            ['etcd compare-and-put, gRPC', rate('grpc')],
            ['etcd compare-and-put, HTTP', rate('http')],
          ],
        },
        {
          title: 'Seat cycles a second, 64 connections',
          bars: [
            ['Leasehold acquire, release', rate('streamCycle')],
            ['etcd grant, lock, revoke, gRPC', rate('lock')],
          ],
        },
      ]);
      writeFileSync(join(PACKAGE_ROOT, 'docs/benchmark.svg'), chart);
    }
  }
  bench.report(
    `Operations a second: the median of ${rounds} rounds of ${seconds} s, and the furthest round from it`,
    rates,
  );

  const sides = {
    stream: 'Leasehold over a stream',
    heartbeat: 'Leasehold over HTTP',
    http: 'etcd over HTTP',
    grpc: 'etcd over gRPC',
  } as const;
  const names = Object.keys(sides) as (keyof typeof sides)[];
  const alone = await alternate('one connection', names, (each) => flatOut(each, 1, seconds / 2));
  const paced = await alternate(`${FIXED_RATE} a second`, names, (each) => atFixedRate(each, 64, seconds, FIXED_RATE));
  bench.report(
    'Latency of a heartbeat, in milliseconds',
    names.map((name) => ({
      Server: sides[name],
      'One connection, p50': spread(alone(name, 'p50Ms')),
      [`${figure(FIXED_RATE)} a second, p50`]: spread(paced(name, 'p50Ms')),
      [`${figure(FIXED_RATE)} a second, p99`]: spread(paced(name, 'p99Ms')),
    })),
  );
  console.log(`Leasehold's peak memory: ${figure(leasehold.peakMegabytes())} MB`);
}
