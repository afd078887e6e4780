/**
 * Notices a step of the database's clock. A step back shows in the database itself, whose last mark then lies in the
 * future. A step ahead shows only against this process's monotonic clock.
 */
import type { Clock } from '../db/continuity.ts';
import { prepared, queryOne, type Sql } from '../db/sql.ts';
import { IS_RESTORED, STARTED } from './history.ts';

/** A smaller step is within the margin by which clients stop early. */
const TOLERANCE_MS = 200;
/** How fast two sound clocks may drift apart: twice what NTP slews by. */
const DRIFT = 0.001;

export interface Reading extends Clock {
  /** Unlike `now`, tests cannot move this. */
  readonly realMs: number;
  readonly markedMs: number;
  /** The sum of the steps that have been corrected. */
  readonly steppedMs: number;
  readonly restored: boolean;
  /** Null unless the transaction has locked or written a row. */
  readonly xid: number | null;
  readonly startedMs: number;
  /** The database's clock was read between these two times on the monotonic one. */
  readonly sentMs: number;
  readonly receivedMs: number;
}

/** The database's time, less its corrected steps and the monotonic time, lies between `low` and `high`. */
interface Offset {
  readonly low: number;
  readonly high: number;
  readonly atMs: number;
}

const READ = prepared(`
  select epoch_ms(leasehold_now()) as now, floor, epoch_ms(held_until) as "heldUntil",
    epoch_ms(clock_timestamp()) as "realMs", epoch_ms(marked_at) as "markedMs", stepped_ms as "steppedMs",
    ${IS_RESTORED} as restored, pg_current_xact_id_if_assigned()::text::bigint as xid, ${STARTED}
  from continuity`);

export async function takeReading(sql: Sql): Promise<Reading> {
  const sentMs = performance.now();
  const row = await queryOne<Omit<Reading, 'sentMs' | 'receivedMs'>>(sql, READ);
  return Object.assign(row, { sentMs, receivedMs: performance.now() });
}

export class ClockWatch {
  #offset: Offset | undefined;

  /**
   * The step that has yet to be corrected, in milliseconds, or 0. It errs towards later, so that a deadline which is
   * moved by it never comes early.
   */
  stepMs({ realMs, markedMs, steppedMs, sentMs, receivedMs }: Reading): number {
    if (markedMs - realMs > TOLERANCE_MS) return realMs - markedMs;
    let [low, high] = [realMs - steppedMs - receivedMs, realMs - steppedMs - sentMs];
    if (this.#offset) {
      const drift = Math.abs(receivedMs - this.#offset.atMs) * DRIFT;
      const [knownLow, knownHigh] = [this.#offset.low - drift, this.#offset.high + drift];
      if (low - knownHigh > TOLERANCE_MS) return Math.ceil(high - knownLow);
      // A slow answer says little, and takes nothing from what is known.
      if (low <= knownHigh && high >= knownLow) [low, high] = [Math.max(low, knownLow), Math.min(high, knownHigh)];
    }
    this.#offset = { low, high, atMs: receivedMs };
    return 0;
  }
}
