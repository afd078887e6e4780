import type { LeaseContext } from '../context/context.ts';
import { indexBy } from '../context/rows.ts';
import { isRunningCommand, type LeaseView, type RegistrationView } from '../context/views.ts';
import { byPrefix, type Closures } from '../keys/closures.ts';
import { covering } from '../keys/names.ts';
import type { Spaces } from '../keys/spaces.ts';

/** A context, arranged for looking up one key or prefix. */
export interface Facts {
  readonly context: LeaseContext;
  readonly now: number;
  readonly spaces: Spaces;
  readonly held: ReadonlyMap<string, LeaseView>;
  /** By key, held or draining. */
  readonly unfinishedJobs: ReadonlyMap<string, string | null>;
  readonly ownDraining: ReadonlySet<string>;
  /** The keys on which a command runs, or has not stopped since it lost them. */
  readonly inUse: ReadonlySet<string>;
  readonly queued: ReadonlySet<string>;
  readonly closures: Closures;
  /** A run's later requests see what its earlier ones registered. */
  readonly registrations: Map<string, RegistrationView>;
}

export function factsOf(context: LeaseContext): Facts {
  const { leases, draining } = context;
  return {
    context,
    now: Date.parse(context.at),
    spaces: indexBy(context.spaces, 'prefix'),
    held: indexBy(leases, 'key'),
    unfinishedJobs: new Map([...leases, ...draining].map(({ key, unfinished_job }) => [key, unfinished_job])),
    ownDraining: new Set(context.lineage.draining),
    inUse: new Set(
      [...leases.filter(isRunningCommand), ...draining.filter(({ stopping }) => stopping)].map(({ key }) => key),
    ),
    queued: new Set(context.queued),
    closures: byPrefix(context.closed),
    registrations: indexBy(context.registrations, 'prefix'),
  };
}

export function actsAsOwner({ context, registrations }: Facts, name: string): boolean {
  return context.viewer.admin || covering(registrations, name)?.mine === true;
}
