/**
 * The latest refusals of each seat and pool, for staff who are asked why a program will not start.
 *
 * No batch writes them: they gather in memory, and are saved once a second on another connection. No rule reads them,
 * so those of a process's last second may be lost.
 */
import { isRefusal } from '../../basics/refusals.ts';
import { columns } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import { repeat } from '../../runtime/repeat.ts';
import type { Services } from '../../runtime/services.ts';

export const REFUSALS_KEPT = 20;
const MAX_UNSAVED_SUBJECTS = 2000;
const SAVE_EVERY_MS = 1000;

interface RefusedCall {
  /** A seat that is the user's, or a pool of which they are a member, so that no stranger writes in its list. */
  readonly subjectId: string;
  readonly userId: string;
  readonly deviceHash: string;
  readonly deviceName: string | undefined;
  readonly call: string;
  readonly now: number;
}

type Entry = RefusedCall & { readonly error: string; readonly times: number };

const FIELDS = ['subjectId', 'userId', 'deviceHash', 'call', 'error', 'deviceName', 'times', 'now'] as const;

// A user who is being deleted is skipped. The order keeps two servers from deadlocking.
const SAVE = `
  insert into seat_refusals
  select subject_id, user_id, device_hash, call, error, device_name, times, from_epoch_ms(now)
  from unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::bigint[], $8::float8[])
    new (subject_id, user_id, device_hash, call, error, device_name, times, now)
  where user_id in (select id from users where id = any($2) for key share skip locked)
  order by 1, 2, 3, 4, 5
  on conflict (subject_id, user_id, device_hash, call, error) do update set times = seat_refusals.times + excluded.times,
    last_at = excluded.last_at, device_name = coalesce(excluded.device_name, seat_refusals.device_name)`;

const TRIM = `
  delete from seat_refusals where ctid = any(array(
    select ctid from seat_refusals where ctid = any(array(
      select old.ctid from unnest($1::text[]) subject, lateral (
        select ctid from seat_refusals where subject_id = subject order by last_at desc, ctid desc offset ${REFUSALS_KEPT}) old))
    for update skip locked))`;

export class RefusalLog {
  readonly #services: Services;
  readonly #stopped: () => Promise<void>;
  /** By subject, and then the oldest first. */
  #unsaved = new Map<string, Map<string, Entry>>();
  #saving: Promise<void> = Promise.resolve();

  constructor(services: Services) {
    this.#services = services;
    this.#stopped = repeat(services, {
      name: 'Saving refusals',
      pauseMs: () => SAVE_EVERY_MS,
      work: () => this.save(),
    });
  }

  /** Notes the refusals among a batch's results, once it has committed. `callAt` leaves one out by giving nothing. */
  noteAll(tx: Transaction, results: readonly unknown[], callAt: (index: number) => RefusedCall | undefined): void {
    for (let index = 0; index < results.length; index++) {
      const result = results[index];
      if (!isRefusal(result) || result.error === 'overloaded') continue;
      const refused = callAt(index);
      if (refused) tx.afterCommit(() => this.#note(refused, result.error));
    }
  }

  /** Resolves when all that was noted so far has been saved, or given up. */
  save(): Promise<void> {
    this.#saving = this.#saving
      .then(() => this.#write())
      .catch((error) => this.#services.log.warn({ err: error }, 'Some refusals of seats were not saved'));
    return this.#saving;
  }

  async close(): Promise<void> {
    await this.#stopped();
    await this.save();
  }

  #note(refused: RefusedCall, error: string): void {
    const { subjectId, userId, deviceHash, call } = refused;
    if (!this.#unsaved.has(subjectId) && this.#unsaved.size >= MAX_UNSAVED_SUBJECTS) return;
    const entries = this.#unsaved.get(subjectId) ?? new Map<string, Entry>();
    const key = `${userId} ${deviceHash} ${call} ${error}`;
    const times = (entries.get(key)?.times ?? 0) + 1;
    entries.delete(key);
    entries.set(key, { error, times, ...refused });
    if (entries.size > REFUSALS_KEPT) entries.delete(entries.keys().next().value ?? '');
    this.#unsaved.set(subjectId, entries);
  }

  async #write(): Promise<void> {
    const unsaved = this.#unsaved;
    if (unsaved.size === 0) return;
    this.#unsaved = new Map();
    const entries = [...unsaved.values()].flatMap((each) => [...each.values()]);
    await this.#services.db.transaction(async (tx) => {
      tx.send(SAVE, columns(entries, FIELDS));
      tx.send(TRIM, [[...unsaved.keys()]]);
    });
  }
}
