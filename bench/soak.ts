/** Three minutes of heartbeats at full speed, to see whether the rate falls or the lease table swells. */
import type { Bench } from './harness/bench.ts';
import { flatOut } from './harness/load.ts';
import { heartbeats, seedSeats } from './harness/seats.ts';
import { startLeasehold } from './harness/servers.ts';

const SEATS = 100_000;
const SIZE = `select pg_total_relation_size('leases') / 1e6::float8 as megabytes`;

export default async function soak(bench: Bench): Promise<void> {
  const server = await startLeasehold(bench);
  await seedSeats(bench, server, { held: SEATS });
  const workload = heartbeats(server, SEATS);
  const rows = [];
  for (let minute = 1; minute <= 3; minute++) {
    bench.progress(`minute ${minute}`);
    const { perSecond, p99Ms } = await flatOut(workload, 64, bench.quick ? 0.3 : 60);
    const [size] = await server.sql<{ megabytes: number }>(SIZE);
    rows.push({
      Minute: minute,
      'Heartbeats a second': perSecond,
      'p99, ms': p99Ms,
      'Lease table and indexes, MB': size?.megabytes ?? '',
      "Server's peak memory, MB": server.peakMegabytes(),
    });
  }
  bench.report(rows);
}
