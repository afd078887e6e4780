/**
 * One process's watch on its database's history and clock.
 *
 * The promise: nothing is decided on a database that has gone back in time, or by a clock that was stepped, before that
 * has been repaired. Each new connection checks the history, each decision checks the clock, and a mark checks both
 * every second. It cannot see a snapshot of the whole machine, or a step ahead while no process runs.
 */

import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { recordCommand } from '../audit/record.ts';
import { Overloaded } from '../basics/refusals.ts';
import { type Clock, type Continuity, NeedsRepair } from '../db/continuity.ts';
import { Database } from '../db/database.ts';
import { queryColumn, type Sql } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { lockSpaces } from '../reservations/keys/spaces.ts';
import type { Settings } from '../settings/settings.ts';
import { correctStep, TABLES_WITH_WINDOWS } from './clock-step.ts';
import { ClockWatch, takeReading } from './clock-watch.ts';
import { recoverFrom } from './floor.ts';
import { findChange, mark, RESTORED, readHistory, witnessPath } from './history.ts';
import { INCIDENT_KINDS, type Incident } from './incidents.ts';
import { type Commit, readWitness, type Witness, writeWitness } from './witness.ts';

const MARK_EVERY_MS = 1000;
/** A repair rewrites every key, or every open window, and there may be millions. */
const REPAIR_STATEMENT_MS = 120_000;

export class ContinuityWatch implements Continuity {
  readonly #url: string;
  readonly #settings: Settings;
  readonly #log: Logger;
  readonly #clock = new ClockWatch();
  #path: string | undefined;
  #witness: Witness | undefined;
  #repairing: Promise<void> | undefined;
  #problem: string | undefined;

  constructor(url: string, settings: Settings, log: Logger) {
    this.#url = url;
    this.#settings = settings;
    this.#log = log;
  }

  async admit(connection: Sql): Promise<void> {
    if (await this.#isUnchanged(connection)) return;
    await this.repair();
    if (!(await this.#isUnchanged(connection)))
      throw new Overloaded('The database changed while it was being repaired');
  }

  async readClock(tx: Transaction): Promise<Clock> {
    const reading = await takeReading(tx);
    if (reading.restored || this.#clock.stepMs(reading)) throw new NeedsRepair('The database needs a repair');
    const { xid, startedMs } = reading;
    if (xid) tx.afterCommit(() => this.#noteCommit({ xid, startedMs }));
    return reading;
  }

  repair(): Promise<void> {
    this.#repairing ??= this.recover()
      .then(() => {})
      .finally(() => {
        this.#repairing = undefined;
      });
    return this.#repairing;
  }

  /** Repairs whatever needs it. With `byCommand`, the operator says that the database has gone back in time. */
  async recover(byCommand?: { ttlSeconds: number }): Promise<Incident[]> {
    const db = new Database({ url: this.#url, log: this.#log, connections: 1, silenceMs: REPAIR_STATEMENT_MS });
    const incidents = await db.transaction((tx) => this.#repair(tx, byCommand)).finally(() => db.close());
    for (const incident of incidents) this.#log.warn(incident, INCIDENT_KINDS[incident.kind]);
    await this.#save().catch((error) => this.#report(error));
    return incidents;
  }

  /** Marks the database every second, until `stopping`. */
  async watch(db: Database, stopping: AbortSignal): Promise<void> {
    while (await sleep(MARK_EVERY_MS, true, { signal: stopping, ref: false }).catch(() => false)) {
      try {
        await db.transaction(async (tx) => {
          const [isUnchanged] = await Promise.all([this.#isUnchanged(tx), tx.readClock()]);
          if (!isUnchanged) throw new NeedsRepair('The database changed under an open connection');
          await this.#mark(tx);
        });
        await this.#save();
        this.#problem = undefined;
      } catch (error) {
        this.#report(error);
      }
    }
  }

  close(): Promise<void> {
    return this.#save().catch((error) => this.#report(error));
  }

  async #isUnchanged(sql: Sql): Promise<boolean> {
    const witness = this.#witness;
    const history = await readHistory(sql);
    if (history.restored) throw new Overloaded(RESTORED);
    return !findChange(history, witness, this.#settings);
  }

  /** Processes that notice at once take turns, and the later ones find nothing left to do. */
  async #repair(tx: Transaction, byCommand: { ttlSeconds: number } | undefined): Promise<Incident[]> {
    tx.send('set local lock_timeout = 0; select from continuity for update');
    let witness = this.#witness;
    const history = await readHistory(tx);
    if (history.restored && !byCommand) throw new Overloaded(RESTORED);
    if (!this.#path) witness = await readWitness(witnessPath(this.#settings, history));
    const change = byCommand ? 'restore' : findChange(history, witness, this.#settings);

    const incidents: Incident[] = [];
    if (change || this.#clock.stepMs(await takeReading(tx))) {
      // A run that holds its space may have locked waiters or closures, and would then wait for the leases.
      lockSpaces(tx, await queryColumn(tx, 'select prefix from spaces'));
      await tx.query(`lock table ${TABLES_WITH_WINDOWS} in exclusive mode`);
      // The clock may have been stepped again during that wait.
      const reading = await takeReading(tx);
      const stepMs = this.#clock.stepMs(reading);
      if (stepMs) incidents.push(await correctStep(tx, stepMs, reading));
    }
    if (change) {
      const ttlSeconds = Math.max(this.#settings.lease.ttlSeconds, byCommand?.ttlSeconds ?? 0);
      incidents.push(await recoverFrom(tx, change, { tokenBound: witness?.tokenBound, ttlSeconds }));
    }
    if (byCommand) await recordCommand(tx, 'recover', { ttl_seconds: byCommand.ttlSeconds || undefined });
    else await this.#mark(tx);
    tx.afterCommit(() => {
      this.#path ??= witnessPath(this.#settings, history);
    });
    return incidents;
  }

  async #mark(tx: Transaction): Promise<void> {
    const position = await mark(tx, this.#settings.lease.ttlSeconds);
    tx.afterCommit(() => {
      this.#witness = position;
    });
  }

  #noteCommit(commit: Commit): void {
    if (this.#witness && commit.xid > this.#witness.xid) this.#witness = { ...this.#witness, ...commit };
  }

  async #save(): Promise<void> {
    if (this.#path && this.#witness) await writeWitness(this.#path, this.#witness);
  }

  /** A problem that lasts is logged once. */
  #report(error: unknown): void {
    const problem = (error as NodeJS.ErrnoException).code ?? String(error);
    if (problem !== this.#problem) this.#log.warn({ err: error }, "The database's position could not be recorded");
    this.#problem = problem;
  }
}
