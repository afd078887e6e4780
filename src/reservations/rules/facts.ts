import type { LeaseContext } from '../context/context.ts';
import { indexBy } from '../context/rows.ts';
import type { LeaseView, RegistrationView } from '../context/views.ts';
import type { Closure } from '../keys/closures.ts';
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
  readonly queued: ReadonlySet<string>;
  readonly closures: ReadonlyMap<string, Closure>;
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
    queued: new Set(context.queued),
    closures: indexBy(context.closed, 'prefix'),
    registrations: indexBy(context.registrations, 'prefix'),
  };
}

export function actsAsOwner({ context, registrations }: Facts, name: string): boolean {
  return context.viewer.admin || covering(registrations, name)?.mine === true;
}
