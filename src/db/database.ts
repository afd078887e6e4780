/**
 * Connections and transactions.
 *
 * The promise: when `transaction` returns a value, its writes are durable. When it throws, they may or may not be.
 */
import pg from 'pg';
import type { PgBoss } from 'pg-boss';
import type { Logger } from 'pino';
import { isRefusal, Overloaded } from '../basics/refusals.ts';
import { sessionGuard, setUpSession } from './connections/poolers.ts';
import { SESSION_SETTINGS } from './connections/session.ts';
import { limitSilence, runStatement } from './connections/statements.ts';
import { driverConfig } from './connections/tls.ts';
import { type Continuity, NeedsRepair } from './continuity.ts';
import { isReadOnly, isSessionLost } from './faults.ts';
import { awaitTransactionsInFlight } from './in-flight.ts';
import { indexPlansUntil, type Planning } from './index-plans.ts';
import { LOCK_CLASS } from './locks.ts';
import type { Sql, Statement } from './sql.ts';
import { NeverBegan, Transaction } from './transaction.ts';

/** How long a frozen process can keep its locks. */
const IDLE_IN_TRANSACTION_MS = 4000;
/** Longer than the above, so that a waiter outlasts a frozen holder. */
export const LOCK_WAIT_MS = 6000;
/** A connection that is in use and stays silent for this long is taken to be dead. */
const SILENCE_MS = 15_000;
const CONNECT_MS = 5000;
const MAX_ATTEMPTS = 4;
const MAX_WAITING_FOR_CONNECTION = 1000;

/**
 * The keepalives end the session of a machine that vanished in the middle of a message, which the limit on idle
 * transactions does not cover.
 */
const SESSION_SETUP = `${SESSION_SETTINGS}
  set idle_in_transaction_session_timeout = ${IDLE_IN_TRANSACTION_MS};
  set lock_timeout = ${LOCK_WAIT_MS};
  set tcp_keepalives_idle = 5;
  set tcp_keepalives_interval = 1;
  set tcp_keepalives_count = 5;
  set jit = off;
  select pg_advisory_lock_shared(${LOCK_CLASS.schema}, 0);`;

/**
 * A standby's rows may be old, so even a read must not be answered from one. And a primary that has just recovered from a
 * crash shows commits that its synchronous standby never got, which a retry would acknowledge without writing anything.
 * The empty message is a write to the log, so this commit waits until the standby has all that came before it.
 */
const REQUIRE_PRIMARY = `
  do $$ begin
    if current_setting('transaction_read_only')::boolean then
      raise read_only_sql_transaction using message = 'The database is read-only. DATABASE_URL must lead to the primary.';
    end if;
  end $$;
  select pg_logical_emit_message(true, 'leasehold', '');`;

const types = new pg.TypeOverrides();
const parseDate = pg.types.getTypeParser(pg.types.builtins.TIMESTAMPTZ);
types.setTypeParser(pg.types.builtins.TIMESTAMPTZ, (text) => parseDate(text).toISOString());
types.setTypeParser(pg.types.builtins.INT8, Number);

/** With `indexPlans`, every statement of the pool has them. */
export interface DatabaseOptions extends Planning {
  readonly url: string;
  readonly connections: number;
  readonly log: Logger;
  /** For a pool whose transactions may add tasks. */
  readonly boss?: PgBoss;
  /** For a pool whose rows decide who holds a lease. */
  readonly continuity?: Continuity;
  readonly silenceMs?: number;
}

export class Database implements Sql {
  readonly url: string;
  readonly #pool: pg.Pool;
  readonly #boss: PgBoss | undefined;
  readonly #continuity: Continuity | undefined;

  constructor({ url, connections, log, boss, continuity, indexPlans, silenceMs = SILENCE_MS }: DatabaseOptions) {
    this.url = url;
    this.#boss = boss;
    this.#continuity = continuity;
    const setup = SESSION_SETUP + REQUIRE_PRIMARY + (indexPlans ? indexPlansUntil('disconnect') : '');
    this.#pool = new pg.Pool({
      ...driverConfig(url),
      application_name: 'leasehold',
      pipeline: true,
      keepAlive: true,
      types,
      max: connections,
      // One connection stays open, by which a migration sees that this process is running.
      min: 1,
      connectionTimeoutMillis: CONNECT_MS,
      onConnect: async (client) => {
        // The statements in flight report a lost connection. Without a listener it would also end the process.
        client.on('error', () => {});
        // Only while a statement runs, since `admit` may wait long for a repair on another connection.
        const limited = <Result>(running: Promise<Result>): Promise<Result> => {
          limitSilence(client, silenceMs);
          return running.finally(() => limitSilence(client, 0));
        };
        await limited(setUpSession(client, setup));
        await continuity?.admit({
          query: async (statement, values) => (await limited(runStatement(client, statement, values))).rows,
        });
      },
    });
    this.#pool.on('acquire', (client) => limitSilence(client, silenceMs));
    this.#pool.on('release', (_error, client) => limitSilence(client, 0));
    this.#pool.on('error', (error) => log.warn({ err: error }, 'An idle database connection was lost'));
  }

  /** One statement that commits by itself. */
  async query<Row>(statement: Statement, values?: unknown[]): Promise<Row[]> {
    this.#refuseWhenOverloaded();
    const client = await this.#pool.connect();
    if (sessionGuard(client)) return this.#transact(client, (tx) => tx.query<Row>(statement, values));
    const { rows } = await runStatement(client, statement, values).catch((error) => {
      client.release(error);
      throw error;
    });
    client.release();
    return rows;
  }

  /**
   * Commits what `work` wrote, unless it throws or returns a refusal. `work` is run again after a repair, and when its
   * connection turns out to have been dead.
   */
  async transaction<Result>(work: (tx: Transaction) => Promise<Result>, planning?: Planning): Promise<Result> {
    for (let attempt = 1; ; attempt++) {
      this.#refuseWhenOverloaded();
      try {
        return await this.#transact(await this.#pool.connect(), work, planning);
      } catch (error) {
        if (attempt === MAX_ATTEMPTS || !(error instanceof NeedsRepair || error instanceof NeverBegan)) throw error;
        if (error instanceof NeedsRepair) await this.#continuity?.repair();
      }
    }
  }

  async #transact<Result>(
    client: pg.PoolClient,
    work: (tx: Transaction) => Promise<Result>,
    planning?: Planning,
  ): Promise<Result> {
    const tx = new Transaction(client, this.#boss, this.#continuity, planning);
    let result: Result;
    let effects: (() => unknown)[] = [];
    try {
      result = await work(tx);
      if (isRefusal(result) && !tx.commitsOnRefusal) await tx.rollback();
      else effects = await tx.commit();
    } catch (error) {
      const cause = (await tx.firstFailure()) ?? error;
      // A connection is dropped if it cannot even roll back, lost its session, or its node was demoted: a new one may do.
      await tx.rollback().then(() => client.release(isReadOnly(cause) || isSessionLost(cause)), client.release);
      throw cause;
    }
    client.release();
    for (const effect of effects) effect();
    if (tx.revokesAccess) await awaitTransactionsInFlight(this);
    return result;
  }

  close(): Promise<void> {
    return this.#pool.end();
  }

  #refuseWhenOverloaded(): void {
    // A request whose caller has hung up may outlast the server's stop.
    if (this.#pool.ending) throw new Overloaded('The process is stopping');
    if (this.#pool.waitingCount >= MAX_WAITING_FOR_CONNECTION) throw new Overloaded('Too many wait for a connection');
  }
}
