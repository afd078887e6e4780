/** Leasehold's locks and their rivals, with 64 calls in flight, in alternating rounds. */
import { alternate, type Bench, comparison } from './harness/bench.ts';
import { GRPC_SOCKETS, grantLockRevoke, lockAndUnlock, locksOverGrpc, locksOverHttp } from './harness/etcd.ts';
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
const NAMES = 10_000;
const ONE_NAME: Names = () => () => 'leader';

const SEPARATE_LOCKS = [
  ['Four WebSockets', 'stream', 'etcd, gRPC', 'grpc'],
  ['Four WebSockets', 'stream', 'etcd, gRPC, one lease for many locks', 'grpcSession'],
  ['HTTP', 'http', 'etcd, gRPC', 'grpc'],
  ['HTTP', 'http', 'etcd, HTTP', 'etcdHttp'],
  ['`Locks`', 'client', '`etcd3`', 'etcd3'],
  ['`Locks`', 'client', '`redlock`', 'redlock'],
  ['`Locks`', 'client', 'Advisory locks, through `pg`', 'advisory'],
] as const;
const HANDOVERS = [
  ['Four WebSockets', 'streamHandover', 'etcd, gRPC', 'grpcHandover'],
  ['HTTP', 'httpHandover', 'etcd, HTTP', 'etcdHttpHandover'],
] as const;

export default async function compareLocks(bench: Bench): Promise<void> {
  const [leasehold, etcd, redisUrl] = await Promise.all([startLeasehold(bench), startEtcd(bench), startRedis(bench)]);
  const token = await lockToken(leasehold);
  const names = separateNames(NAMES);
  const [streams, http] = [overStreams(leasehold.port, token, GRPC_SOCKETS), overHttp(leasehold.port)];
  const [grpc, etcdHttp] = [locksOverGrpc(etcd.port), locksOverHttp(etcd.port)];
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
  bench.progress('warming up');
  for (const [workload, warmUp] of Object.values(work)) await flatOut(workload, IN_FLIGHT, bench.quick ? 0 : warmUp);
  const rates = await alternate(
    bench,
    Object.keys(work) as (keyof typeof work)[],
    async (name) => (await flatOut(work[name][0], IN_FLIGHT, bench.quick ? 0.2 : 1)).perSecond,
  );

  for (const [heading, comparisons] of [
    ['Lock and release', SEPARATE_LOCKS],
    [`Handovers of one lock among ${IN_FLIGHT} waiters`, HANDOVERS],
  ] as const) {
    bench.report(
      comparisons.map(([ourWay, ours, Rival, theirs]) => ({
        [heading]: ourWay,
        Rival,
        ...comparison(['Ours a second', 'Theirs a second'], rates(ours), rates(theirs)),
      })),
    );
  }
}
