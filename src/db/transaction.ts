import type pg from 'pg';
import type { PgBoss } from 'pg-boss';
import { Overloaded } from '../basics/refusals.ts';
import { sessionGuard } from './connections/poolers.ts';
import { runStatement } from './connections/statements.ts';
import type { Clock, Continuity } from './continuity.ts';
import { indexPlansUntil, type Planning } from './index-plans.ts';
import { prepared, type Sql, type Statement } from './sql.ts';

const INDEX_PLANS = prepared(indexPlansUntil('commit'));
/** BEGIN waits for nothing, so a connection that takes this long over it is taken to be dead. */
const BEGIN_MS = 1000;

/** The transaction's connection was closed before COMMIT was issued, so it is safe to run it again. */
export class NeverBegan extends Overloaded {}

/**
 * One open transaction. Its statements run in the order in which they are issued, and those issued together travel
 * together, so `Promise.all` over several queries costs one round trip. Never call the network while one is open.
 */
export class Transaction implements Sql {
  readonly #client: pg.PoolClient;
  readonly #boss: PgBoss | undefined;
  readonly #continuity: Continuity | undefined;
  readonly #indexPlans: boolean;
  readonly #followUps: Promise<unknown>[] = [];
  readonly #unawaited: Promise<unknown>[] = [];
  readonly #afterCommit: (() => unknown)[] = [];
  #ended = false;

  /** Set where a refusal must not roll back what was written, as with the count of wrong guesses. */
  commitsOnRefusal = false;

  /**
   * Set by whatever revokes access. The caller is then answered only when every transaction that may have read the old
   * rights has ended, so that nothing forbidden commits after the answer.
   */
  revokesAccess = false;

  constructor(
    client: pg.PoolClient,
    boss: PgBoss | undefined,
    continuity: Continuity | undefined,
    { indexPlans = false }: Planning = {},
  ) {
    this.#client = client;
    this.#boss = boss;
    this.#continuity = continuity;
    this.#indexPlans = indexPlans;
    this.#begin();
    const guard = sessionGuard(client);
    if (guard) this.send(guard);
    if (indexPlans) this.send(INDEX_PLANS);
  }

  get boss(): PgBoss {
    if (!this.#boss) throw new Error('This pool was opened without pg-boss');
    return this.#boss;
  }

  /**
   * The time for a decision about a deadline, checked against a step of the clock. Issue it after the statements that
   * lock the rows or read the time, or it is as old as their wait.
   */
  readClock(): Promise<Clock> {
    if (!this.#continuity) throw new Error('This pool was opened without a watch on its continuity');
    return this.#continuity.readClock(this);
  }

  async query<Row>(statement: Statement, values?: unknown[]): Promise<Row[]> {
    return (await this.#issue(statement, values)).rows;
  }

  /**
   * Issues a statement that the caller does not wait for. If it fails, so does the commit. The commit waits for
   * `followUp`, which gets the rows and may issue more statements.
   */
  send<Row>(statement: Statement, values?: unknown[], followUp?: (rows: Row[]) => Promise<unknown>): void {
    const result = this.#issue(statement, values);
    result.catch(() => {});
    this.#unawaited.push(result);
    if (!followUp) return;
    const followed = result.then(({ rows }) => followUp(rows));
    followed.catch(() => {});
    this.#followUps.push(followed);
  }

  afterCommit(effect: () => unknown): void {
    this.#afterCommit.push(effect);
  }

  /** Returns the effects that are now due. */
  async commit(): Promise<(() => unknown)[]> {
    if (this.#followUps.length > 0) await Promise.all(this.#followUps);
    const [{ command }] = await Promise.all([this.#end('commit'), ...this.#unawaited]);
    // After a failed statement PostgreSQL answers COMMIT by rolling back, and reports no error.
    if (command !== 'COMMIT') throw new Error('The transaction was rolled back');
    return this.#afterCommit;
  }

  async rollback(): Promise<void> {
    await this.#end('rollback');
  }

  /** The first failure among the statements that were sent, which is the cause of any later one. */
  async firstFailure(): Promise<unknown> {
    return (await Promise.allSettled(this.#unawaited)).find((result) => result.status === 'rejected')?.reason;
  }

  #begin(): void {
    let isAnswered = false;
    const giveUp = (): void => {
      if (isAnswered || this.#ended) return;
      this.#client.connection.stream.destroy(new NeverBegan('The database did not answer BEGIN'));
    };
    // If this process was the slow one, it reads the answer before the immediate runs.
    const timer = setTimeout(() => setImmediate(giveUp), BEGIN_MS);
    const settle = (): void => {
      isAnswered = true;
      clearTimeout(timer);
    };
    const begun = this.#issue('begin');
    begun.then(settle, settle);
    this.#unawaited.push(begun);
  }

  #end(command: 'commit' | 'rollback'): Promise<pg.QueryResult> {
    const result = this.#ended ? this.#client.query(command) : this.#issue(command);
    this.#ended = true;
    return result;
  }

  #issue(statement: Statement, values?: unknown[]): Promise<pg.QueryResult> {
    // A late statement would run outside this transaction, or inside the next one on the same connection.
    if (this.#ended) return Promise.reject(new Error('The transaction has ended'));
    const socket = this.#client.connection.stream;
    if (!socket.writableCorked) {
      socket.cork();
      process.nextTick(() => socket.uncork());
    }
    // A plan is kept under its statement's name, and one that was made without index plans must not be used with them.
    const isShared = this.#indexPlans && typeof statement !== 'string';
    return runStatement(this.#client, isShared ? { ...statement, name: `${statement.name}+` } : statement, values);
  }
}
