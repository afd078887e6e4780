/** What processes have used, from Linux's /proc. */
import { readdirSync, readFileSync } from 'node:fs';
import { check, type Row } from './bench.ts';

const TICKS_PER_SECOND = 100;

/** The fields of proc_pid_stat(5) that follow the command's name. A process that has gone has none. */
function stat(pid: number | string): number[] {
  try {
    return readFileSync(`/proc/${pid}/stat`, 'utf8').replace(/.*\) /s, '').split(' ').map(Number);
  } catch {
    return [];
  }
}

export const parentOf = (pid: number | string): number | undefined => stat(pid)[1];

/** User and system time, with that of the children which have ended. */
export function cpuSeconds(pid: number | string): number {
  return (
    stat(pid)
      .slice(11, 15)
      .reduce((sum, ticks) => sum + ticks, 0) / TICKS_PER_SECOND
  );
}

export function cpuSecondsWithChildren(pid: number): number {
  const children = readdirSync('/proc').filter((name) => /^\d+$/.test(name) && parentOf(name) === pid);
  return children.reduce((sum, child) => sum + cpuSeconds(child), cpuSeconds(pid));
}

/** Starts counting. The function that it gives has the columns for what a server and its database have used since. */
export async function cpuMeter(server: {
  pid: number;
  sql<Result>(text: string): Promise<Result[]>;
}): Promise<() => Row> {
  const [backend] = await server.sql<{ pid: number }>('select pg_backend_pid() as pid');
  const postmaster = backend && parentOf(backend.pid);
  check(postmaster, backend);
  const before = {
    ms: performance.now(),
    server: cpuSeconds(server.pid),
    database: cpuSecondsWithChildren(postmaster),
  };
  const percent = (seconds: number): number => (100 * 1000 * seconds) / (performance.now() - before.ms);
  return () => ({
    'Server, % of a core': percent(cpuSeconds(server.pid) - before.server),
    'PostgreSQL, % of a core': percent(cpuSecondsWithChildren(postmaster) - before.database),
  });
}

/** Resident memory, now or at its peak. */
export function kilobytes(pid: number, field: 'VmRSS' | 'VmHWM'): number {
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]);
}
