/** Who sees what. Every lease and registration that leaves the server is made here, and none has a fencing token. */

import Type, { type Static } from 'typebox';
import { rfc3339 } from '../../basics/time.ts';
import { type Caller, isAdmin } from '../../http/caller.ts';
import { Id, Nullable, Time } from '../../http/schemas.ts';
import type { Pin } from '../../leases/pins.ts';
import { compareNames, covering } from '../keys/names.ts';
import type { Holding, Registration, Stop } from './rows.ts';

export const SILENT_AFTER_MS = 5 * 60_000;

export function isSilent({ checksIn, lastSeen }: Pick<Holding, 'checksIn' | 'lastSeen'>, now: number): boolean {
  return checksIn && now - lastSeen >= SILENT_AFTER_MS;
}

export const UserView = Type.Object({ user_id: Id, name: Nullable(Type.String({ description: 'Null once deleted' })) });

export const LeaseView = Type.Object({
  key: Type.String(),
  since: Time,
  until: Nullable(Time),
  run: Id,
  mine: Type.Boolean(),
  unfinished_job: Nullable(Id),
  last_seen: Time,
  silent_since: Nullable(Time),
  checks_in: Type.Optional(Type.Boolean({ description: "False for a person's hold, which is never silent" })),
  stop_seconds: Type.Optional(
    Type.Integer({ description: 'While a command runs under it: how long that takes to stop' }),
  ),
  label: Type.Optional(Nullable(Type.String({ description: 'For the holder, the owner and admins' }))),
  holder: Type.Optional(UserView),
});
export type LeaseView = Static<typeof LeaseView>;

/** A holder that has gone silent is not listening either, so nothing is gained by waiting for it to stop. */
export const isRunningCommand = ({ stop_seconds, silent_since }: LeaseView): boolean =>
  Boolean(stop_seconds) && silent_since === null;

const DrainingView = Type.Object({
  key: Type.String(),
  unfinished_job: Nullable(Id),
  stopping: Type.Optional(
    Type.Object({ run: Id, until: Time, mine: Type.Boolean() }, { description: "The former holder's command" }),
  ),
});
export type DrainingView = Static<typeof DrainingView>;

const RegistrationView = Type.Object({
  prefix: Type.String(),
  mine: Type.Boolean(),
  owner: Type.Optional(UserView),
});
export type RegistrationView = Static<typeof RegistrationView>;

export const ReservationsView = Type.Object({
  leases: Type.Array(LeaseView),
  registrations: Type.Array(RegistrationView),
  draining: Type.Array(DrainingView),
});
export type ReservationsView = Static<typeof ReservationsView>;

export interface Viewer {
  readonly userId: string;
  readonly admin: boolean;
}

/** What is stored, before anything is hidden from a viewer. */
interface Stored {
  readonly now: number;
  readonly holdings: ReadonlyMap<string, Holding>;
  readonly pins: ReadonlyMap<string, readonly Pin[]>;
  readonly stops: ReadonlyMap<string, Stop>;
  readonly registrations: ReadonlyMap<string, Registration>;
}

export function viewerOf(caller: Caller): Viewer {
  return { userId: caller.userId, admin: isAdmin(caller) };
}

export function hasOwnersRights(
  registrations: Stored['registrations'],
  { userId, admin }: Viewer,
  name: string,
): boolean {
  return admin || covering(registrations, name)?.ownerId === userId;
}

/** A job that was never sent, and whose lease has gone, will be fenced. It blocks nobody. */
export function unfinishedJob({ pins, holdings }: Pick<Stored, 'pins' | 'holdings'>, key: string): Pin | undefined {
  const generation = holdings.get(key)?.generation;
  return pins.get(key)?.find((pin) => pin.sent || pin.generation === generation);
}

function viewLeases(stored: Stored, viewer: Viewer): LeaseView[] {
  return [...stored.holdings.values()].map((holding) => {
    const { key, since, until, runId, lastSeen, checksIn, stopSeconds, userId, userName, label } = holding;
    const lease: LeaseView = {
      key,
      since: rfc3339(since),
      until: rfc3339(until),
      run: runId,
      mine: userId === viewer.userId,
      unfinished_job: unfinishedJob(stored, key)?.jobId ?? null,
      last_seen: rfc3339(lastSeen),
      silent_since: isSilent(holding, stored.now) ? rfc3339(lastSeen) : null,
      ...(!checksIn && { checks_in: false }),
      ...(stopSeconds > 0 && { stop_seconds: stopSeconds }),
    };
    const asOwner = hasOwnersRights(stored.registrations, viewer, key);
    if (asOwner || lease.mine) lease.label = label;
    if (asOwner) lease.holder = { user_id: userId, name: userName };
    return lease;
  });
}

function viewDraining(stored: Stored, viewer: Viewer): DrainingView[] {
  const keys = [...new Set([...stored.pins.keys(), ...stored.stops.keys()])].filter((key) => !stored.holdings.has(key));
  return keys.sort(compareNames).flatMap((key) => {
    const [job, stop] = [unfinishedJob(stored, key), stored.stops.get(key)];
    const stopping = stop && { run: stop.runId, until: stop.until, mine: stop.userId === viewer.userId };
    return job || stop ? [{ key, unfinished_job: job?.jobId ?? null, ...(stopping && { stopping }) }] : [];
  });
}

export function viewReservations(stored: Stored, viewer: Viewer): ReservationsView {
  return {
    leases: viewLeases(stored, viewer),
    registrations: [...stored.registrations.values()].map(({ prefix, ownerId, ownerName }) => ({
      prefix,
      mine: ownerId === viewer.userId,
      ...(viewer.admin && { owner: { user_id: ownerId, name: ownerName } }),
    })),
    draining: viewDraining(stored, viewer),
  };
}
