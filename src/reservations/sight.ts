/** Who sees what. Every lease and registration that leaves the server is made here, and none has a fencing token. */
import Type, { type Static } from 'typebox';
import { rfc3339 } from '../basics/time.ts';
import { type Caller, isAdmin } from '../http/caller.ts';
import { Id, Nullable, Time } from '../http/schemas.ts';
import { covering, pathsTo } from './names.ts';
import { Space } from './spaces.ts';
import { hasOwnersPowers, isQueued, unfinishedJob, type Viewer, type World } from './world.ts';

const SILENT_AFTER_MS = 5 * 60_000;

export const isSilent = (lastSeen: number, now: number): boolean => now - lastSeen >= SILENT_AFTER_MS;

export const Person = Type.Object({ user_id: Id, name: Nullable(Type.String({ description: 'Null once deleted' })) });

export const LeaseView = Type.Object({
  key: Type.String(),
  since: Time,
  until: Nullable(Time),
  run: Id,
  mine: Type.Boolean(),
  unfinished_job: Nullable(Id),
  last_seen: Time,
  silent_since: Nullable(Time),
  label: Type.Optional(Nullable(Type.String({ description: 'For the holder, the owner and admins' }))),
  holder: Type.Optional(Person),
});
export type LeaseView = Static<typeof LeaseView>;

const RegistrationView = Type.Object({
  prefix: Type.String(),
  mine: Type.Boolean(),
  owner: Type.Optional(Person),
});

export const Sight = Type.Object({
  leases: Type.Array(LeaseView),
  registrations: Type.Array(RegistrationView),
  draining: Type.Array(Type.Object({ key: Type.String(), unfinished_job: Id })),
});
export type Sight = Static<typeof Sight>;

export const LeaseContext = Type.Object({
  ...Sight.properties,
  at: Time,
  viewer: Type.Object({ user_id: Id, admin: Type.Boolean() }),
  spaces: Type.Array(Space),
  queued: Type.Array(Type.String(), { description: 'The keys that an earlier waiter wants' }),
  closed: Type.Array(
    Type.Object({
      prefix: Type.String(),
      admits: Type.Enum(['nobody', 'owner']),
      reason: Nullable(Type.String()),
      stop_jobs: Type.Boolean(),
    }),
  ),
  lineage: Type.Object({
    keys: Type.Array(Type.String(), { description: "Those of these leases that are the run's lineage's" }),
    holds_keys: Type.Boolean(),
    waits_elsewhere: Type.Boolean(),
  }),
  shortlist: Type.Optional(
    Type.Array(Type.String(), {
      description: 'After a choice among many: the prefixes and keys that are shown. The others were passed over',
    }),
  ),
});
export type LeaseContext = Static<typeof LeaseContext>;

export function viewerOf(caller: Caller): Viewer {
  return { userId: caller.userId, admin: isAdmin(caller) };
}

type Visible = Pick<World, 'now' | 'holdings' | 'pins' | 'registrations'>;

function seeLeases(world: Visible, viewer: Viewer): LeaseView[] {
  // The keys of one run share their times, and formatting them is most of the cost of a large view.
  const times = new Map<number, string>();
  function time(ms: number): string {
    const text = times.get(ms) ?? rfc3339(ms);
    times.set(ms, text);
    return text;
  }
  return [...world.holdings.values()].map(({ key, since, until, runId, lastSeen, userId, userName, label }) => {
    const lease: LeaseView = {
      key,
      since: time(since),
      until: until === null ? null : time(until),
      run: runId,
      mine: userId === viewer.userId,
      unfinished_job: unfinishedJob(world, key)?.jobId ?? null,
      last_seen: time(lastSeen),
      silent_since: isSilent(lastSeen, world.now) ? time(lastSeen) : null,
    };
    const oversees = hasOwnersPowers(world, viewer, key);
    if (oversees || lease.mine) lease.label = label;
    if (oversees) lease.holder = { user_id: userId, name: userName };
    return lease;
  });
}

export function see(world: Visible, viewer: Viewer): Sight {
  return {
    leases: seeLeases(world, viewer),
    registrations: [...world.registrations.values()].map(({ prefix, ownerId, ownerName }) => ({
      prefix,
      mine: ownerId === viewer.userId,
      ...(viewer.admin && { owner: { user_id: ownerId, name: ownerName } }),
    })),
    draining: [...world.pins.keys()].flatMap((key) => {
      const job = world.holdings.has(key) ? undefined : unfinishedJob(world, key);
      return job ? [{ key, unfinished_job: job.jobId }] : [];
    }),
  };
}

export function freeze(world: World, viewer: Viewer, lineageId: string): LeaseContext {
  return {
    ...see(world, viewer),
    at: rfc3339(world.now),
    viewer: { user_id: viewer.userId, admin: viewer.admin },
    spaces: [...world.spaces.values()],
    queued: [...world.lines.keys()].filter((key) => isQueued(world, key)),
    closed: [...world.closures.values()],
    lineage: {
      keys: [...world.holdings.values()].filter((held) => held.lineageId === lineageId).map(({ key }) => key),
      holds_keys: world.lineage.holdsKeys,
      waits_elsewhere: world.lineage.waitsElsewhere,
    },
  };
}

/** Keeps what bears on these prefixes and keys alone. */
export function shortlisted(context: LeaseContext, shortlist: string[]): LeaseContext {
  const listed = new Map(shortlist.map((name) => [name, true]));
  const above = new Set(pathsTo(shortlist));
  const isKept = (name: string): boolean => above.has(name) || covering(listed, name) === true;
  return {
    ...context,
    leases: context.leases.filter(({ key }) => isKept(key)),
    registrations: context.registrations.filter(({ prefix }) => isKept(prefix)),
    draining: context.draining.filter(({ key }) => isKept(key)),
    queued: context.queued.filter(isKept),
    closed: context.closed.filter(({ prefix }) => isKept(prefix)),
    lineage: { ...context.lineage, keys: context.lineage.keys.filter(isKept) },
    shortlist,
  };
}
