/** Which beds are in which condition, across the whole lab. It reads one short row for a bed, and nobody's name. */
import { queryColumn, readClock, type Sql } from '../../db/sql.ts';
import { readPins } from '../../leases/pins.ts';
import { isSilent, unfinishedJob } from '../../reservations/context/views.ts';
import { under } from '../../reservations/keys/names.ts';
import { BED_SPACE, bedsOf, type Inventory } from '../inventory/bed.ts';

/** A bed can be in several: a silent one is also held, and so may one in maintenance be. */
export const CONDITIONS = ['free', 'held', 'silent', 'draining', 'maintenance'] as const;
export type Condition = (typeof CONDITIONS)[number];

const IN_A_BED = "key >= $1 and key < $2 and key like 'bed/%/%'";

const HELD = `
  select split_part(key, '/', 2) as name, epoch_ms(min((select seen_at from leases where key = h.key))) as "lastSeen"
  from holdings h where ${IN_A_BED} group by 1`;

const RELEASED_WITH_A_JOB = `
  select distinct key from job_pins p where ${IN_A_BED} and not exists (select from holdings where key = p.key)`;

const WANTED = `
  select distinct split_part(key, '/', 2) as name from wants join waiters using (ticket)
  where ${IN_A_BED} and not stalled and lapses_at > (select served_ms())`;

const KEPT = `
  select split_part(prefix, '/', 2) as name from closures where admits = 'owner' and prefix ~ '^bed/[^/]+/$'`;

type Named = { name: string };
const namesOf = (rows: readonly Named[]): Set<string> => new Set(rows.map(({ name }) => name));

export async function readConditions(sql: Sql, inventory: Inventory): Promise<Record<Condition, Set<string>>> {
  const { from, to } = under(BED_SPACE);
  const [holders, keys, wanted, kept, now] = await Promise.all([
    sql.query<Named & { lastSeen: number }>(HELD, [from, to]),
    queryColumn(sql, RELEASED_WITH_A_JOB, [from, to]),
    queryColumn(sql, WANTED, [from, to]),
    queryColumn(sql, KEPT),
    readClock(sql),
  ]);
  const stored = { pins: await readPins(sql, keys), holdings: new Map() };
  const draining = new Set(bedsOf(keys.filter((key) => unfinishedJob(stored, key))));
  const held = namesOf(holders);
  const maintenance = new Set(kept);
  const taken = [held, draining, maintenance, new Set(wanted)];
  const free = new Set([...inventory.beds.keys()].filter((name) => !taken.some((names) => names.has(name))));
  const silent = namesOf(holders.filter(({ lastSeen }) => isSilent(lastSeen, now)));
  return { free, held, silent, draining, maintenance };
}
