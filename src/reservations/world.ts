/** The facts on which a run is decided, before anything is hidden from its user. Times are epoch milliseconds. */
import type { Pin } from '../leases/pins.ts';
import { covering, pathTo } from './names.ts';
import type { Space } from './spaces.ts';

export interface Viewer {
  readonly userId: string;
  readonly admin: boolean;
}

export interface Holding {
  readonly key: string;
  readonly generation: number;
  readonly lineageId: string;
  readonly runId: string;
  readonly label: string | null;
  readonly userId: string;
  /** Null once the user has been deleted. */
  readonly userName: string | null;
  readonly since: number;
  readonly until: number | null;
  readonly lastSeen: number;
}

export interface Registration {
  readonly prefix: string;
  readonly ownerId: string;
  readonly ownerName: string | null;
}

export interface Closure {
  /** A prefix, or one key. */
  readonly prefix: string;
  /** Who may still acquire there. `owner` includes admins. */
  readonly admits: 'nobody' | 'owner';
  readonly reason: string | null;
  readonly stop_jobs: boolean;
}

/** Who waits for a key ahead of the run that is being decided. */
export interface Line {
  readonly key: string;
  readonly userIds: readonly string[];
  readonly anyAdmin: boolean;
}

export interface World {
  readonly now: number;
  readonly spaces: ReadonlyMap<string, Space>;
  readonly holdings: ReadonlyMap<string, Holding>;
  readonly pins: ReadonlyMap<string, readonly Pin[]>;
  readonly registrations: ReadonlyMap<string, Registration>;
  /** Where a prefix has both kinds, the stricter. */
  readonly closures: ReadonlyMap<string, Closure>;
  readonly lines: ReadonlyMap<string, Line>;
  readonly lineage: { readonly holdsKeys: boolean; readonly waitsElsewhere: boolean };
}

export function hasOwnersPowers(
  { registrations }: Pick<World, 'registrations'>,
  { userId, admin }: Viewer,
  name: string,
): boolean {
  return admin || covering(registrations, name)?.ownerId === userId;
}

/** The closure that keeps this user from acquiring the key. */
export function closedTo(world: World, viewer: Viewer, key: string): Closure | undefined {
  if (world.closures.size === 0) return undefined;
  return pathTo(key)
    .map((prefix) => world.closures.get(prefix))
    .find((closure) => closure && (closure.admits === 'nobody' || !hasOwnersPowers(world, viewer, key)));
}

/** A wait counts only while its user could be given the key. */
export function isQueued(world: World, key: string): boolean {
  const line = world.lines.get(key);
  return line?.userIds.some((userId) => !closedTo(world, { userId, admin: line.anyAdmin }, key)) ?? false;
}

/** A job that was never sent, and whose lease has gone, will be fenced. It stands in nobody's way. */
export function unfinishedJob(world: Pick<World, 'pins' | 'holdings'>, key: string): Pin | undefined {
  const generation = world.holdings.get(key)?.generation;
  return world.pins.get(key)?.find((pin) => pin.sent || pin.generation === generation);
}
