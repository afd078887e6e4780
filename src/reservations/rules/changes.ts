import type { Lease } from '../../../machines/lease/lease.ts';
import type { Actor } from '../context/context.ts';
import type { Facts } from './facts.ts';
import type { Request } from './requests.ts';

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
  readonly stopJobs?: boolean;
  readonly stillRunning?: boolean;
}

/** What a run's requests have done so far, in memory. It is saved whole or thrown away. */
export interface Changes {
  readonly actor: Actor;
  readonly facts: Facts;
  /** For whatever the run is granted. */
  readonly leaseId: string;
  /** The locked row of each key that the run names and that lies in a space. */
  readonly leases: Map<string, Lease>;
  readonly entries: Entry[];
}
