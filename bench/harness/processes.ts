/** What processes have used, from Linux's /proc. */
import { readdirSync, readFileSync } from 'node:fs';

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

/** Resident memory, now or at its peak. */
export function kilobytes(pid: number, field: 'VmRSS' | 'VmHWM'): number {
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]);
}
