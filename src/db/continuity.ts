/** What a pool asks before it trusts its database's rows and clock. src/recovery/ answers. */
import { Overloaded } from '../basics/refusals.ts';
import type { Sql } from './sql.ts';
import type { Transaction } from './transaction.ts';

/** All that a decision needs to know of time. Times are epoch milliseconds. */
export interface Clock {
  readonly now: number;
  /** A new grant's token must be above this. */
  readonly floor: number;
  /** Nothing new is granted before this, since a holder that the database has forgotten may still be running. */
  readonly heldUntil: number;
}

export interface Continuity {
  /** Resolves once a new connection may be used. */
  admit(connection: Sql): Promise<void>;
  /** Throws `NeedsRepair` if nothing may be decided yet. */
  readClock(tx: Transaction): Promise<Clock>;
  /** Call it with no lock held. */
  repair(): Promise<void>;
}

export class NeedsRepair extends Overloaded {}
