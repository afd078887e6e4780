/** What running programs cost the server and PostgreSQL. `LEASEHOLD_BENCH_FLEET=1500,15000` chooses the sizes. */
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { type Bench, percentile, type Row, withCleanUps } from './harness/bench.ts';
import { cpuMeter, kilobytes } from './harness/processes.ts';
import { CONNECTING_SECONDS, HEARTBEAT_SECONDS, seedFleet, startProgram } from './harness/programs.ts';
import { startLeasehold } from './harness/servers.ts';

async function measure(bench: Bench, size: number): Promise<Row> {
  const server = await startLeasehold(bench);
  const fleet = await seedFleet(bench, server, size);
  const idleKilobytes = kilobytes(server.pid, 'VmRSS');

  bench.progress(`running ${size} programs`);
  const indexes = Array.from({ length: size }, (_, index) => index);
  const programs = await pLimit(32).map(indexes, (index) => startProgram(fleet, index));
  bench.defer(() => programs.map(({ close }) => close()));
  const failed = Promise.race(programs.map((program) => program.failed));
  await Promise.race([sleep(bench.quick ? 0 : CONNECTING_SECONDS * 1000), failed]);

  const seconds = bench.quick ? 3 : HEARTBEAT_SECONDS;
  const cpuUsed = await cpuMeter(server);
  fleet.heartbeatMs.length = fleet.refreshes = 0;
  let mostKilobytes = 0;
  const sampling = setInterval(() => {
    mostKilobytes = Math.max(mostKilobytes, kilobytes(server.pid, 'VmRSS'));
  }, 1000);
  await Promise.race([sleep(seconds * 1000), failed]).finally(() => clearInterval(sampling));
  return {
    Programs: size,
    'Proofs a second': fleet.heartbeatMs.length / seconds,
    'Refreshes a second': fleet.refreshes / seconds,
    ...cpuUsed(),
    "Server's memory, MB": mostKilobytes / 1024,
    'Added by a program, KB': (mostKilobytes - idleKilobytes) / size,
    'Heartbeat p99, ms': percentile(fleet.heartbeatMs, 0.99),
  };
}

export default async function fleet(bench: Bench): Promise<void> {
  const sizes =
    process.env.LEASEHOLD_BENCH_FLEET?.split(',').map(Number) ?? (bench.quick ? [300] : [1500, 5000, 15_000]);
  const rows: Row[] = [];
  for (const size of sizes) rows.push(await withCleanUps(bench, (part) => measure(part, size)));
  bench.report(rows);
}
