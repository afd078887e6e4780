/** A run's context: all that it is decided on, as its user may see it. Its record keeps it. */

import Type, { type Static } from 'typebox';
import { rfc3339 } from '../../basics/time.ts';
import type { Sql } from '../../db/sql.ts';
import { Id, Time } from '../../http/schemas.ts';
import { readPins } from '../../leases/pins.ts';
import { Closure } from '../keys/closures.ts';
import { exactly, pathsTo, under } from '../keys/names.ts';
import { Space, type Spaces } from '../keys/spaces.ts';
import { LEASEHOLD_USER_ID } from '../own-user.ts';
import type { Terms } from '../rules/requests.ts';
import {
  indexBy,
  readClosures,
  readHoldings,
  readLineageAndClock,
  readPinnedKeys,
  readQueued,
  readRegistrations,
  readStops,
} from './rows.ts';
import { hasOwnersRights, ReservationsView, type Viewer, viewReservations } from './views.ts';

export const LeaseContext = Type.Object({
  ...ReservationsView.properties,
  at: Time,
  recovery_until: Type.Optional(Type.String({ ...Time, description: 'Until when a recovery grants no key' })),
  viewer: Type.Object({ user_id: Id, admin: Type.Boolean() }),
  spaces: Type.Array(Space),
  queued: Type.Array(Type.String(), { description: 'The keys that a waiter ahead of it wants' }),
  closed: Type.Array(Closure),
  lineage: Type.Object({
    keys: Type.Array(Type.String(), { description: "Those of these leases that are the run's lineage's" }),
    draining: Type.Optional(Type.Array(Type.String(), { description: 'The draining keys that only its own jobs pin' })),
    holds_keys: Type.Boolean(),
    waits_elsewhere: Type.Boolean(),
  }),
  shortlist: Type.Optional(
    Type.Array(Type.String(), {
      description:
        'After a choice among over 100 beds: the prefixes and keys that are shown, which are enough to choose the same again',
    }),
  ),
});
export type LeaseContext = Static<typeof LeaseContext>;

/** The run that is being decided. Its spaces, and its lineage, are locked. */
export interface Actor extends Viewer {
  readonly runId: string;
  readonly lineageId: string;
  readonly spaces: Spaces;
  readonly terms?: Terms;
  /** The one in its terms, unless it has been promoted. */
  readonly priority?: number;
  /** While it waits. */
  readonly ticket?: number;
}

/** What a context covers. */
interface Coverage {
  readonly keys?: readonly string[];
  /** Everything under these. */
  readonly prefixes?: readonly string[];
  /** Under these it matters only whether another user holds a key, so a few such leases are enough. */
  readonly sampled?: readonly string[];
}

const LEASES_IN_SAMPLE = 10;

/** Without an `Actor` nothing is locked, so the context may be shown, but nothing may be decided on it. */
export async function readContext(
  sql: Sql,
  viewer: Viewer & Partial<Actor>,
  { keys = [], prefixes = [], sampled = [] }: Coverage,
): Promise<LeaseContext> {
  const { userId, admin, lineageId, ticket, priority } = viewer;
  const ranges = [...keys.map(exactly), ...prefixes.map(under)];
  const around = [...pathsTo([...keys, ...prefixes, ...sampled]).map(exactly), ...prefixes.map(under)];
  const [held, sample, registered, closed, queued, pinned, stops, { now, recovery_until, ...lineage }] =
    await Promise.all([
      readHoldings(sql, ranges),
      // The run may itself take away one of these for each key that it names, so that many more are read.
      readHoldings(sql, sampled.map(under), keys.length + LEASES_IN_SAMPLE, userId),
      readRegistrations(sql, [...around, ...sampled.map(under)]),
      readClosures(sql, around),
      readQueued(sql, ranges, ticket, priority),
      readPinnedKeys(sql, ranges),
      readStops(sql, ranges),
      readLineageAndClock(sql, lineageId, ticket),
    ]);
  const current = [...held, ...sample].filter(({ until }) => until === null || until > now);
  const holdings = indexBy(current, 'key');
  const pins = await readPins(sql, [...pinned, ...sample.map(({ key }) => key)]);
  const registrations = indexBy(registered, 'prefix');
  const view = viewReservations({ now, holdings, pins, stops: indexBy(stops, 'key'), registrations }, viewer);

  // Leasehold's own runs do the cleaning, which waiters are waiting for.
  const isLeasehold = userId === LEASEHOLD_USER_ID;
  const closures = new Map<string, Closure>();
  for (const { userIds, ...closure } of closed) {
    const isAdmitted = userIds && (userIds.includes(userId) || hasOwnersRights(registrations, viewer, closure.prefix));
    if (!isAdmitted && !(isLeasehold && closure.kind === 'cleaning'))
      closures.set(`${closure.kind} ${closure.prefix}`, closure);
  }
  const draining = view.draining
    .filter(({ unfinished_job }) => unfinished_job)
    .map(({ key }) => key)
    .filter((key) => pins.get(key)?.every(({ sent, holder }) => !sent || holder === lineageId));
  return {
    ...view,
    at: rfc3339(now),
    ...(recovery_until && { recovery_until }),
    viewer: { user_id: userId, admin },
    spaces: [...(viewer.spaces?.values() ?? [])],
    queued: isLeasehold ? [] : [...new Set(queued)],
    closed: [...closures.values()],
    lineage: {
      keys: [...holdings.values()].filter((each) => each.lineageId === lineageId).map(({ key }) => key),
      ...(draining.length > 0 && { draining }),
      ...lineage,
    },
  };
}
