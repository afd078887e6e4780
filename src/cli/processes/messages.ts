/** What a wrapper and its watchdog say to each other. */
import { constants } from 'node:os';

/** The watchdog gets the command's standard streams as these descriptors, so that Node leaves their modes alone. */
export const COMMAND_STDIO = [4, 5, 6];

/** The same in every process. The monotonic clock stands still while a machine sleeps, and the other can be set back. */
export function readClocks(): [monotonicMs: number, wallMs: number] {
  return [Number(process.hrtime.bigint() / 1_000_000n), Date.now()];
}

export interface Start {
  readonly argv: readonly string[];
  readonly env: NodeJS.ProcessEnv;
  readonly graceMs: number;
  readonly atTerminal: boolean;
  readonly ifAbandoned?: readonly string[];
}

export interface Deadline {
  /** From `readClocks`. */
  readonly from: readonly number[];
  readonly withinMs: number;
  readonly graceMs: number;
}

export type ToWatchdog =
  | ({ type: 'start' } & Start)
  | ({ type: 'deadline' } & Deadline)
  | { type: 'signal'; signal: NodeJS.Signals }
  | { type: 'end'; graceMs: number }
  | { type: 'dismiss' };

export type FromWatchdog =
  { type: 'exited'; code: number; problem?: string } | { type: 'overdue' } | { type: 'ended'; survivors: string[] };

/** The code by which a shell reports a death by this signal. */
export function exitCodeFor(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal];
}
