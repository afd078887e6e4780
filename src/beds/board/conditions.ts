/** Which beds are in which condition, across the whole lab. It reads one short row for a bed, and nobody's name. */

import { queryColumn, readNow, type Sql } from '../../db/sql.ts';
import { readPins } from '../../leases/pins.ts';
import { readStops } from '../../reservations/context/rows.ts';
import { isSilent, unfinishedJob, type Viewer } from '../../reservations/context/views.ts';
import { under } from '../../reservations/keys/names.ts';
import type { Inventory } from '../inventory/bed.ts';
import { BED_SPACE, bedsOf } from '../inventory/bed-keys.ts';

/** A bed can be in several: a silent one is also held, and so may one in maintenance be. */
export const CONDITIONS = [
  'free',
  'held',
  'silent',
  'queued',
  'draining',
  'cleaning',
  'maintenance',
  'quarantined',
  'restricted',
] as const;
export type Condition = (typeof CONDITIONS)[number];

const IN_A_BED = "key >= $1 and key < $2 and key like 'bed/%/%'";

const HELD = `
  select split_part(key, '/', 2) as name, bool_or(checks_in) as "checksIn",
    epoch_ms(min((select seen_at from leases where key = h.key and checks_in))) as "lastSeen"
  from holdings h where ${IN_A_BED} group by 1`;

const RELEASED_WITH_A_JOB = `
  select distinct key from job_pins p where ${IN_A_BED} and not exists (select from holdings where key = p.key)`;

const WANTED = `
  select distinct split_part(key, '/', 2) as name from wants join waiters using (ticket)
  where ${IN_A_BED} and not stalled and lapses_at > (select served_ms())`;

// A list of users closes a bed only to those who are neither on it, nor its owner, nor admins.
const CLOSED = `
  select split_part(prefix, '/', 2) as name, kind from closures c where prefix ~ '^bed/[^/]+/$' and (kind <> 'access'
    or not ($2 or $1 = any(user_ids) or exists (select from registrations where prefix = c.prefix and owner_id = $1)))`;

type Named = { name: string };
const namesOf = (rows: readonly Named[]): Set<string> => new Set(rows.map(({ name }) => name));

export async function readConditions(
  sql: Sql,
  viewer: Viewer,
  inventory: Inventory,
): Promise<Record<Condition, Set<string>>> {
  const { from, to } = under(BED_SPACE);
  const [holders, keys, wanted, closed, stops, now] = await Promise.all([
    sql.query<Named & { checksIn: boolean; lastSeen: number }>(HELD, [from, to]),
    queryColumn(sql, RELEASED_WITH_A_JOB, [from, to]),
    queryColumn(sql, WANTED, [from, to]),
    sql.query<Named & { kind: string }>(CLOSED, [viewer.userId, viewer.admin]),
    readStops(sql, [{ from, to }]),
    readNow(sql),
  ]);
  const stored = { pins: await readPins(sql, keys), holdings: new Map() };
  const draining = new Set(
    bedsOf([...keys.filter((key) => unfinishedJob(stored, key)), ...stops.map(({ key }) => key)]),
  );
  const held = namesOf(holders);
  const closedFor = (wanted: string): Set<string> => namesOf(closed.filter(({ kind }) => kind === wanted));
  const [maintenance, quarantined] = [closedFor('maintenance'), closedFor('quarantine')];
  const [cleaning, restricted] = [closedFor('cleaning'), closedFor('access')];
  const taken = [held, draining, cleaning, maintenance, quarantined, restricted];
  const untaken = [...inventory.beds.keys()].filter((name) => !taken.some((names) => names.has(name)));
  const isWanted = new Set(wanted);
  const queued = new Set(untaken.filter((name) => isWanted.has(name)));
  const free = new Set(untaken.filter((name) => !isWanted.has(name)));
  const silent = namesOf(holders.filter((holder) => isSilent(holder, now)));
  return { free, held, silent, queued, draining, cleaning, maintenance, quarantined, restricted };
}
