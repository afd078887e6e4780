/** A million seats in use, against ten thousand: heartbeats in alternating rounds, and then every other call. */
import { alternate, type Bench, comparison, figure, type Row } from './harness/bench.ts';
import { timeLicenceCalls } from './harness/licence-calls.ts';
import { flatOut } from './harness/load.ts';
import { heartbeats, seedSeats } from './harness/seats.ts';
import { startLeasehold } from './harness/servers.ts';

// The longest TTL, so that no seat lapses before its turn comes.
const ttlSeconds = 600;

async function startSeeded(bench: Bench, held: number) {
  const server = await startLeasehold(bench, { LICENSE_LEASE_TTL_SECONDS: `${ttlSeconds}` });
  const shop = await seedSeats(bench, server, { held, ttlSeconds });
  return { server, shop, held, heading: `${figure(held)} seats`, workload: heartbeats(server, held) };
}

export default async function scale(bench: Bench): Promise<void> {
  const [seconds, most] = bench.quick ? [0.2, 20_000] : [1, 1_000_000];
  const [large, small] = [await startSeeded(bench, most), await startSeeded(bench, 10_000)];
  for (const { workload } of [large, small]) await flatOut(workload, 256, 8 * seconds);

  const rows: Row[] = [];
  for (const connections of [64, 256]) {
    const rates = await alternate(
      bench,
      ['large', 'small'],
      async (name) => (await flatOut({ large, small }[name].workload, connections, seconds)).perSecond,
    );
    rows.push({
      'Heartbeats a second, HTTP': `${connections} in flight`,
      ...comparison([large.heading, small.heading], rates('large'), rates('small')),
    });
  }
  bench.report(rows);

  const calls: Record<string, Row> = {};
  for (const { server, shop, held, heading } of [large, small]) {
    for (const [call, ms] of Object.entries(await timeLicenceCalls(bench, server, shop, held))) {
      calls[call] = { 'Median ms': call, ...calls[call], [heading]: ms };
    }
  }
  bench.report(Object.values(calls));
}
