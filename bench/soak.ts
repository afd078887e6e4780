/** Ten minutes of heartbeats at full speed, to see whether the rate falls or the lease table swells. */
import type { Bench } from './harness/bench.ts';
import { flatOut } from './harness/load.ts';
import { heartbeats, seedSeats } from './harness/seats.ts';
import { startLeasehold } from './harness/servers.ts';

const SEATS = 100_000;
const SIZES = `select pg_table_size('leases') / 1e6::float8 as table, pg_indexes_size('leases') / 1e6::float8 as indexes,
  100 * n_tup_hot_upd::float8 / nullif(n_tup_upd, 0) as hot from pg_stat_user_tables where relname = 'leases'`;

export default async function soak(bench: Bench): Promise<void> {
  const server = await startLeasehold(bench);
  await seedSeats(bench, server, { held: SEATS });
  const workload = heartbeats(server, SEATS);
  const rows = [];
  for (let minute = 0; minute <= 10; minute++) {
    const round = minute > 0 && (await flatOut(workload, 64, bench.quick ? 0.3 : 60));
    const [sizes] = await server.sql<{ table: number; indexes: number; hot: number | null }>(SIZES);
    bench.progress(`minute ${minute} of 10`);
    rows.push({
      Minute: minute,
      'Heartbeats a second': round ? round.perSecond : '',
      'p99, ms': round ? round.p99Ms : '',
      'Table, MB': sizes?.table ?? '',
      'Indexes, MB': sizes?.indexes ?? '',
      'Heap-only updates, %': sizes?.hot ?? '',
      'Peak memory, MB': server.peakMegabytes(),
    });
  }
  bench.report(`${SEATS.toLocaleString('en')} seats, 64 connections`, rows);
}
