/** Reads what a script decides on, and asks the script what it wants. A choice among many reads as few as it can. */

import { isRefusal, type Outcome } from '../basics/refusals.ts';
import type { Sql } from '../db/sql.ts';
import { type Intent, type Picks, requestsOf, type Script } from './actions.ts';
import { covering } from './names.ts';
import type { Actor } from './planner/draft.ts';
import { readFirstVacant, readKeptForOwners, readKeysOfLineage, readWorld, type Standpoint } from './read-world.ts';
import type { Request } from './requests.ts';
import { freeze, type LeaseContext } from './sight.ts';
import type { Spaces } from './spaces.ts';
import { isPassing } from './unavailable.ts';
import type { World } from './world.ts';

/** What a script saw, and what it asks for. */
interface Reading {
  readonly world: World;
  readonly context: LeaseContext;
  readonly intent: Intent;
  readonly requests: Outcome<readonly Request[]>;
}

type ReadShortlist = (prefixes: readonly string[]) => Promise<Outcome<Reading>>;

/** A vacant prefix may still be draining, or wanted by an earlier waiter. */
const SPARE_PICKS = 4;
/** A run's record keeps its shortlist, and must not grow with the space. */
const MOST_CLOSED_IN_SHORTLIST = 100;

/** Undefined unless the shortlist is sure to grant what reading every prefix would, or to refuse as that would. */
async function tryShortlist(sql: Sql, picks: Picks, read: ReadShortlist): Promise<Reading | undefined> {
  const { count, among, mayWait } = picks;
  const vacant = await readFirstVacant(sql, among, count + SPARE_PICKS);
  if (vacant.length >= count) {
    const reading = await read(vacant);
    return isRefusal(reading) || isRefusal(reading.requests) ? undefined : reading;
  }
  // A waiter queues for every key of every prefix, so it has to read them all.
  if (mayWait) return undefined;

  // Only the vacant prefixes could be granted, and those kept for their owners. The first few supply the refusal.
  const kept = new Set(await readKeptForOwners(sql));
  const closed = among.filter((prefix) => kept.has(prefix));
  if (closed.length > MOST_CLOSED_IN_SHORTLIST) return undefined;
  const reading = await read([...new Set([...among.slice(0, count + SPARE_PICKS), ...vacant, ...closed])]);
  if (isRefusal(reading)) return undefined;
  // A refusal as `closed` says that waiting cannot help, which a few prefixes cannot show.
  return isRefusal(reading.requests) && !isPassing(reading.requests) ? undefined : reading;
}

/** The spaces must be locked. */
export async function readScript(
  sql: Sql,
  spaces: Spaces,
  standpoint: Actor & Standpoint,
  script: Script,
): Promise<Outcome<Reading>> {
  const held = script.coversLineage ? await readKeysOfLineage(sql, standpoint.lineageId) : [];
  const keys = [...held, ...(script.keys ?? [])].filter((key) => covering(spaces, key));

  async function read(prefixes: readonly string[], { isShortlist = false } = {}): Promise<Outcome<Reading>> {
    const world = await readWorld(sql, { spaces, prefixes, keys }, standpoint);
    const context = freeze(world, standpoint, standpoint.lineageId);
    if (isShortlist) context.shortlist = [...prefixes, ...keys];
    const intent = script.intend(context);
    return isRefusal(intent) ? intent : { world, context, intent, requests: requestsOf(intent, context) };
  }

  const { picks } = script;
  const settled =
    picks && (await tryShortlist(sql, picks, (few) => read([...picks.named, ...few], { isShortlist: true })));
  return settled ?? read(script.prefixes);
}
