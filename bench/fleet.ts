/** What running programs cost the server and PostgreSQL. `LEASEHOLD_BENCH_FLEET=1500,15000` chooses the sizes. */
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { type Bench, check, figure, percentile } from './harness/bench.ts';
import { cpuSeconds, cpuSecondsWithChildren, kilobytes, parentOf } from './harness/processes.ts';
import { CONNECTING_SECONDS, HEARTBEAT_SECONDS, seedFleet, startProgram } from './harness/programs.ts';
import { startLeasehold } from './harness/servers.ts';

async function measure(bench: Bench, size: number): Promise<Record<string, string | number>> {
  const server = await startLeasehold(bench);
  const fleet = await seedFleet(bench, server, size);
  const [{ pid } = { pid: 0 }] = await server.sql<{ pid: number }>('select pg_backend_pid() as pid');
  const postmaster = parentOf(pid);
  check(postmaster, pid);
  const idleKilobytes = kilobytes(server.pid, 'VmRSS');

  bench.progress(`running ${size} programs`);
  const indexes = Array.from({ length: size }, (_, index) => index);
  const programs = await pLimit(32).map(indexes, (index) => startProgram(fleet, index));
  bench.defer(() => programs.map(({ close }) => close()));
  const failed = Promise.race(programs.map((program) => program.failed));
  await Promise.race([sleep(bench.quick ? 0 : CONNECTING_SECONDS * 1000), failed]);

  const seconds = bench.quick ? 3 : HEARTBEAT_SECONDS;
  const before = { server: cpuSeconds(server.pid), database: cpuSecondsWithChildren(postmaster) };
  fleet.heartbeatMs.length = fleet.refreshes = 0;
  let mostKilobytes = 0;
  const sampling = setInterval(() => {
    mostKilobytes = Math.max(mostKilobytes, kilobytes(server.pid, 'VmRSS'));
  }, 1000);
  await Promise.race([sleep(seconds * 1000), failed]).finally(() => clearInterval(sampling));
  const node = (100 * (cpuSeconds(server.pid) - before.server)) / seconds;
  const postgres = (100 * (cpuSecondsWithChildren(postmaster) - before.database)) / seconds;
  return {
    Programs: size,
    'Proofs a second': fleet.heartbeatMs.length / seconds,
    'Refreshes a second': fleet.refreshes / seconds,
    'Server, % of a core': node,
    PostgreSQL: postgres,
    Both: node + postgres,
    "Server's memory, MB": `${figure(mostKilobytes / 1024)}, from ${figure(idleKilobytes / 1024)}`,
    'KB a program': (mostKilobytes - idleKilobytes) / size,
    'Heartbeat p99, ms': percentile(fleet.heartbeatMs, 0.99),
  };
}

export default async function fleet(bench: Bench): Promise<void> {
  const sizes =
    process.env.LEASEHOLD_BENCH_FLEET?.split(',').map(Number) ?? (bench.quick ? [300] : [1500, 5000, 15_000]);
  const rows: Record<string, string | number>[] = [];
  for (const size of sizes) {
    // Each size has a server of its own, which is stopped before the next starts.
    const cleanUps: (() => unknown)[] = [];
    const cleanUp = async (): Promise<void> => {
      while (cleanUps.length > 0) await cleanUps.pop()?.();
    };
    bench.defer(cleanUp);
    rows.push(await measure({ ...bench, defer: (action) => cleanUps.push(action) }, size));
    await cleanUp();
  }
  bench.report('Programs that each keep a watch open, get a proof every 30 s and refresh their token', rows);
}
