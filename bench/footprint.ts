/** How long a server takes to start, and how many bytes each grant of a seat keeps for good. */
import { once } from 'node:events';
import { type Bench, median } from './harness/bench.ts';
import { flatOut } from './harness/load.ts';
import { acquireAndRelease, seedSeats } from './harness/seats.ts';
import { CLI, launch, scratchDirectory, startLeasehold } from './harness/servers.ts';

async function secondsToStart(bench: Bench, dataDir: string): Promise<number> {
  const start = performance.now();
  const env = { PORT: '0', LEASEHOLD_DATA_DIR: dataDir };
  const server = await launch(bench, [process.execPath, CLI, 'serve'], env, /serving on/);
  const seconds = (performance.now() - start) / 1000;
  server.kill();
  await once(server, 'exit');
  return seconds;
}

export default async function footprint(bench: Bench): Promise<void> {
  const [first, later]: [number[], number[]] = [[], []];
  for (let round = 0; round < (bench.quick ? 1 : 3); round++) {
    const dataDir = scratchDirectory(bench);
    for (const times of [first, later]) times.push(await secondsToStart(bench, dataDir));
  }

  const server = await startLeasehold(bench);
  const seats = { held: 0, free: 10_000 };
  await seedSeats(bench, server, seats);
  await flatOut(acquireAndRelease(server, seats), 256, bench.quick ? 1 : 8);
  const [grant] = await server.sql<{ bytes: number }>(
    `select pg_total_relation_size('tombstones')::float8 / count(*) as bytes from tombstones`,
  );
  bench.report([
    {
      'First start, s': median(first),
      'A later start, s': median(later),
      'Kept for each grant of a seat, bytes': grant?.bytes ?? '',
    },
  ]);
}
