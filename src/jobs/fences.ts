/** The fence check that submission and every attempt share, and the batches in which both run. */
import type { Claim, Lease } from '../../machines/lease/lease.ts';
import { decide } from '../../machines/lease/machine.ts';
import { Batcher, type LOCKED } from '../db/batcher.ts';
import { type Database, LOCK_WAIT_MS } from '../db/database.ts';
import type { Transaction } from '../db/transaction.ts';
import { isSeat } from '../leases/kinds.ts';
import { lockFreeLeases, lockLeases, readLeases } from '../leases/rows.ts';
import { readSeatFence } from '../licensing/seats/fence.ts';

/** Long enough to queue behind another batch, and short enough that a row which stays locked holds up little. */
const BRIEF_WAIT_MS = 20;

/** A reservation key, or a seat's authorization id, with its fencing token. */
export interface Fence {
  readonly key: string;
  readonly token: number;
}

export interface LeaseRows {
  /** The database's time once the rows were locked. */
  readonly now: number;
  get(key: string): Lease | undefined;
  /** Another transaction has this row, so nothing can be decided on it yet. */
  isBusy(key: string): boolean;
  /** Given a `holder`, it must also be the one that was granted the lease. */
  holds(fence: Fence, holder?: Omit<Claim, 'generation'>): boolean;
}

async function lockRows(tx: Transaction, keys: readonly string[], waits: boolean): Promise<LeaseRows> {
  const seats = keys.filter(isSeat);
  if (waits) tx.send(`set local lock_timeout = ${BRIEF_WAIT_MS}`);
  const locking = waits ? lockLeases(tx, keys) : lockFreeLeases(tx, keys);
  if (waits) tx.send(`set local lock_timeout = ${LOCK_WAIT_MS}`);
  const [leases, existing, seatHolds, { now }] = await Promise.all([
    locking,
    waits ? undefined : readLeases(tx, keys),
    seats.length > 0 ? readSeatFence(tx, seats) : undefined,
    tx.readClock(),
  ]);
  return {
    now,
    get: (key) => leases.get(key),
    isBusy: (key) => existing?.has(key) === true && !leases.has(key),
    holds({ key, token }, holder) {
      const lease = leases.get(key);
      if (!lease) return false;
      const claim = { ...holder, generation: token };
      if (isSeat(key)) return seatHolds?.(lease, claim) === true;
      return !decide(lease, { ...claim, type: 'fence', now }).refusal;
    },
  };
}

interface FencedWork<Request, Result> {
  readonly maxPending: number;
  callerOf?(request: Request): string;
  keysOf(request: Request): readonly string[];
  /** The rows' locks are already asked for, so whatever this issues is read after them, and in the same round trip. */
  serve(tx: Transaction, rows: Promise<LeaseRows>, requests: Request[]): Promise<(Result | typeof LOCKED)[]>;
}

/**
 * Group commit under the lease rows' locks. A batch waits its turn briefly, because skipping locked rows at once would
 * let a stream of submissions on one key starve the attempts on it. After that it goes ahead without them.
 */
export function fencedBatcher<Request, Result>(
  db: Database,
  { maxPending, callerOf, keysOf, serve }: FencedWork<Request, Result>,
): Batcher<Request, Result> {
  return new Batcher({
    maxPending,
    callerOf,
    async run(requests) {
      const keys = [...new Set(requests.flatMap(keysOf))];
      let gaveUp = false;
      const giveUp = (error: unknown): never => {
        gaveUp = true;
        throw error;
      };
      try {
        return await db.transaction((tx) => serve(tx, lockRows(tx, keys, true).catch(giveUp), requests));
      } catch (error) {
        // The error itself may be that of any statement in the same round trip.
        if (!gaveUp) throw error;
        return db.transaction((tx) => serve(tx, lockRows(tx, keys, false), requests));
      }
    },
  });
}
