/** Leasehold's locks and their rivals, with 64 calls in flight, in alternating rounds. */
import { type Bench, median, spread } from './harness/bench.ts';
import { grantLockRevoke, lockAndUnlock, locksOverGrpc, locksOverHttp } from './harness/etcd.ts';
import { flatOut, type Names, separateNames } from './harness/load.ts';
import {
  advisoryLocks,
  lockAndRelease,
  lockToken,
  throughEtcd3,
  throughOurClient,
  throughRedlock,
} from './harness/locks.ts';
import { startEtcd, startLeasehold, startRedis } from './harness/servers.ts';
import { overHttp, overStreams } from './harness/stream.ts';

const IN_FLIGHT = 64;
const SOCKETS = 4;
const NAMES = 10_000;
const ONE_NAME: Names = () => () => 'leader';

const COMPARISONS = [
  ['Four WebSockets', 'stream', 'etcd, four gRPC connections', 'grpc'],
  ['Four WebSockets', 'stream', 'The same, with one lease for many locks', 'grpcSession'],
  ['HTTP', 'http', 'etcd, four gRPC connections', 'grpc'],
  ['HTTP', 'http', 'etcd, HTTP', 'etcdHttp'],
  ['`Locks`', 'client', '`etcd3`', 'etcd3'],
  ['`Locks`', 'client', '`redlock`', 'redlock'],
  ['`Locks`', 'client', 'Advisory locks through `pg`', 'advisory'],
  ['Handovers, HTTP', 'httpHandover', 'etcd, HTTP', 'etcdHttpHandover'],
  ['Handovers, four WebSockets', 'streamHandover', 'etcd, HTTP', 'etcdHttpHandover'],
  ['Handovers, four WebSockets', 'streamHandover', 'etcd, four gRPC connections', 'grpcHandover'],
] as const;

export default async function compareLocks(bench: Bench): Promise<void> {
  const [leasehold, etcd, redisUrl] = await Promise.all([startLeasehold(bench), startEtcd(bench), startRedis(bench)]);
  const token = await lockToken(leasehold);
  const names = separateNames(NAMES);
  const [streams, http] = [overStreams(leasehold.port, token, SOCKETS), overHttp(leasehold.port)];
  const [grpc, etcdHttp] = [locksOverGrpc(etcd.port, SOCKETS), locksOverHttp(etcd.port)];
  // Each with its seconds of warm-up. Node's compiler needs them, and Go and C do not.
  const work = {
    stream: [lockAndRelease(streams, token, names), 6],
    grpc: [grantLockRevoke(grpc, names), 1],
    grpcSession: [lockAndUnlock(grpc, names), 1],
    http: [lockAndRelease(http, token, names), 5],
    etcdHttp: [grantLockRevoke(etcdHttp, names), 1],
    client: [await throughOurClient(leasehold, token, names), 4],
    etcd3: [throughEtcd3(bench, etcd.port, names), 5],
    redlock: [throughRedlock(bench, redisUrl, names), 2],
    advisory: [advisoryLocks(leasehold.databaseUrl, names), 2],
    streamHandover: [lockAndRelease(streams, token, ONE_NAME), 3],
    grpcHandover: [lockAndUnlock(grpc, ONE_NAME), 1],
    httpHandover: [lockAndRelease(http, token, ONE_NAME), 1],
    etcdHttpHandover: [lockAndUnlock(etcdHttp, ONE_NAME), 1],
  } as const;
  const [rounds, seconds] = bench.quick ? [1, 0.3] : [5, 1.2];

  bench.progress('warming up');
  for (const [workload, warmUp] of Object.values(work)) await flatOut(workload, IN_FLIGHT, bench.quick ? 0 : warmUp);
  const rates: Record<string, number[]> = {};
  for (let round = 1; round <= rounds; round++) {
    bench.progress(`round ${round} of ${rounds}`);
    for (const [name, [workload]] of Object.entries(work)) {
      rates[name] = [...(rates[name] ?? []), (await flatOut(workload, IN_FLIGHT, seconds)).perSecond];
    }
  }

  bench.report(
    `Locks taken and released a second, against etcd ${etcd.version}: the median of ${rounds} rounds of ${seconds} s`,
    COMPARISONS.map(([Leasehold, ourName, Rival, theirName]) => {
      const [ours = [], theirs = []] = [rates[ourName], rates[theirName]];
      const Ratio = `${(median(ours) / median(theirs)).toFixed(2)}x`;
      return { Leasehold, 'Ours, a second': spread(ours), Rival, 'Theirs, a second': spread(theirs), Ratio };
    }),
  );
}
