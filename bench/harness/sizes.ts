/** Times the same calls at a usual size and at ten times that, for a table with a column for each. */
import { longHistory } from '../../test/reservations/long-history.ts';
import { type Bench, figure, type Row } from './bench.ts';
import type { Figures } from './calls.ts';
import { type Leasehold, startLeasehold } from './servers.ts';

export async function reportTenfold(
  bench: Bench,
  [usual, unit]: [size: number, unit: string],
  measure: (size: number) => Promise<Figures>,
): Promise<void> {
  const rows: Record<string, Row> = {};
  for (const size of bench.quick ? [usual / 10, usual] : [usual, usual * 10]) {
    const column = `${figure(size)} ${unit}`;
    bench.progress(column);
    for (const [call, value] of Object.entries(await measure(size))) {
      rows[call] = { 'Median ms': call, ...rows[call], [column]: value };
    }
  }
  bench.report(Object.values(rows));
}

export async function startWithHistory(bench: Bench, size: number, env: NodeJS.ProcessEnv = {}): Promise<Leasehold> {
  const server = await startLeasehold(bench, env);
  for (const statement of [longHistory(size), 'vacuum analyze', 'checkpoint']) await server.sql(statement);
  return server;
}
