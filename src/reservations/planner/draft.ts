import type { Lease } from '../../../machines/lease/lease.ts';
import type { Request } from '../requests.ts';
import type { Closure, Registration, Viewer, World } from '../world.ts';

export interface Actor extends Viewer {
  readonly runId: string;
  readonly lineageId: string;
  /** For whatever this run is granted. */
  readonly leaseId: string;
}

/** One thing that a run did, as the action log keeps it. */
export interface Entry {
  readonly op: Request['op'];
  /** A key or a prefix. */
  readonly subject: string;
  readonly until?: number | null;
  readonly reason?: string | null;
  readonly previousRun?: string | null;
  readonly ownerId?: string | null;
  readonly previousOwnerId?: string | null;
}

/** A private copy of the world, which each request of a run changes in turn. It is stored whole or thrown away. */
export interface Draft extends World {
  readonly actor: Actor;
  /** The locked row of each key that the run names and that lies in a space. */
  readonly leases: Map<string, Lease>;
  readonly registrations: Map<string, Registration>;
  readonly closures: Map<string, Closure>;
  readonly entries: Entry[];
}

export function isBlank(reason: string | undefined): boolean {
  return !reason?.trim();
}
