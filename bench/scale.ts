/** A million seats in use, against ten thousand: heartbeats in alternating rounds, and then every other call. */
import { type Bench, figure, median, spread } from './harness/bench.ts';
import { timeLicenceCalls } from './harness/licence-calls.ts';
import { flatOut } from './harness/load.ts';
import { heartbeats, seedSeats } from './harness/seats.ts';
import { startLeasehold } from './harness/servers.ts';

// The longest TTL, so that no seat lapses before its turn comes.
const ttlSeconds = 600;
const HEARTBEAT_SECONDS = 30;

export default async function scale(bench: Bench): Promise<void> {
  const [rounds, seconds, most] = bench.quick ? [1, 1, 20_000] : [5, 2, 1_000_000];
  const sides = [];
  for (const held of [most, 10_000]) {
    const server = await startLeasehold(bench, { LICENSE_LEASE_TTL_SECONDS: `${ttlSeconds}` });
    const shop = await seedSeats(bench, server, { held, ttlSeconds });
    sides.push({ server, shop, held, workload: heartbeats(server, held) });
  }
  for (const { workload } of sides) await flatOut(workload, 256, 5 * seconds);

  const rows = [];
  for (const connections of [64, 256]) {
    const [large, small]: [number[], number[]] = [[], []];
    for (let round = 1; round <= rounds; round++) {
      bench.progress(`${connections} connections, round ${round} of ${rounds}`);
      for (const [index, { workload }] of sides.entries()) {
        (index === 0 ? large : small).push((await flatOut(workload, connections, seconds)).perSecond);
      }
    }
    rows.push({
      Connections: connections,
      '10,000 seats': spread(small),
      [`${figure(most)} seats`]: spread(large),
      Ratio: `${(median(large) / median(small)).toFixed(2)}x`,
      [`Seats kept alive at ${HEARTBEAT_SECONDS} s`]: median(large) * HEARTBEAT_SECONDS,
    });
  }
  bench.report('Heartbeats a second', rows);
  console.log(`Peak memory: ${figure(Math.max(...sides.map(({ server }) => server.peakMegabytes())))} MB`);

  const calls: Record<string, Record<string, string | number>> = {};
  for (const { server, shop, held } of sides.toReversed()) {
    for (const [Call, ms] of Object.entries(await timeLicenceCalls(bench, server, shop, held))) {
      calls[Call] = { Call, ...calls[Call], [`${figure(held)} seats`]: ms };
    }
  }
  bench.report('One call at a time, median milliseconds', Object.values(calls));
}
