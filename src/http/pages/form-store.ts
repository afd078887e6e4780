/** What pages keep for a short while, for every process. A record's name holds a cookie, and only the name opens it. */
import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Overloaded } from '../../basics/refusals.ts';
import { seal, unseal } from '../../basics/seal.ts';
import { hashSecret } from '../../basics/secrets.ts';
import type { Sql } from '../../db/sql.ts';

/** How long a process that died in its turn keeps the others waiting. */
const TURN_SECONDS = 30;
const LONGEST_PAUSE_MS = 500;

const TAKE_TURN = `
  insert into form_records values ($1, null, leasehold_now() + interval '${TURN_SECONDS} s')
  on conflict (name_hash) do update set expires_at = excluded.expires_at
    where form_records.expires_at not between leasehold_now() and excluded.expires_at + interval '${TURN_SECONDS} s'
  returning true`;

/** Each new record removes several that have expired, so the table needs no timer. */
const PUT = `
  with purged as (
    delete from form_records where name_hash in (
      select name_hash from form_records where expires_at <= (select leasehold_now()) and name_hash <> $1
      order by expires_at limit 20 for update skip locked))
  insert into form_records values ($1, $2, leasehold_now() + make_interval(secs => $3))
  on conflict (name_hash) do update set sealed = excluded.sealed, expires_at = excluded.expires_at`;

export const sealingKey = (name: string): Buffer => hash('sha256', `key ${name}`, 'buffer');

export class FormStore {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  async put(name: string, text: string, seconds: number): Promise<void> {
    await this.#sql.query(PUT, [hashSecret(name), seal(sealingKey(name), text), seconds]);
  }

  async get(name: string): Promise<string | undefined> {
    const [row] = await this.#sql.query<{ sealed: Buffer }>(
      'select sealed from form_records where name_hash = $1 and expires_at > leasehold_now()',
      [hashSecret(name)],
    );
    return row && unseal(sealingKey(name), row.sealed);
  }

  async delete(name: string): Promise<void> {
    await this.#sql.query('delete from form_records where name_hash = $1', [hashSecret(name)]);
  }

  /** Work of one name takes turns. No connection is held meanwhile, since the work needs connections of its own. */
  async inTurn<Result>(name: string, work: () => Promise<Result>): Promise<Result> {
    const turn = `turn ${name}`;
    const start = performance.now();
    while ((await this.#sql.query(TAKE_TURN, [hashSecret(turn)])).length === 0) {
      const waitedMs = performance.now() - start;
      if (waitedMs > (TURN_SECONDS + 1) * 1000) throw new Overloaded('A form did not get its turn');
      await sleep(Math.min(10 + waitedMs / 4, LONGEST_PAUSE_MS));
    }
    try {
      return await work();
    } finally {
      await this.delete(turn);
    }
  }
}
