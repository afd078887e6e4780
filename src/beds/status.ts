/** What a context says about each bed. It shows no more than the context does. */

import Type, { type Static } from 'typebox';
import { type Refusal, refuse } from '../basics/refusals.ts';
import { Nullable } from '../http/schemas.ts';
import type { LeaseContext } from '../reservations/context/context.ts';
import { LeaseView } from '../reservations/context/views.ts';
import { type Closure, kindOf } from '../reservations/keys/closures.ts';
import { Bed, type Inventory } from './inventory/bed.ts';
import { bedOf, keysOfBed, prefixOf } from './inventory/bed-keys.ts';

export interface BedContext {
  readonly leases: LeaseContext['leases'];
  readonly draining: LeaseContext['draining'];
  readonly queued: string[];
  registration?: LeaseContext['registrations'][number];
  readonly closures: { [Kind in NonNullable<Closure['kind']>]?: Closure };
}

const untouched = (): BedContext => ({ leases: [], draining: [], queued: [], closures: {} });

export const isClosed = ({ closures }: BedContext): boolean => Object.keys(closures).length > 0;

export function contextByBed(context: LeaseContext): (bed: string) => BedContext {
  const byBed = new Map<string | undefined, BedContext>();
  const of = (bed: string | undefined): BedContext => {
    const bedContext = byBed.get(bed) ?? untouched();
    byBed.set(bed, bedContext);
    return bedContext;
  };
  const wholeBed = (prefix: string): BedContext => {
    const bed = bedOf(prefix);
    return bed !== undefined && prefixOf(bed) === prefix ? of(bed) : untouched();
  };
  for (const lease of context.leases) of(bedOf(lease.key)).leases.push(lease);
  for (const key of context.draining) of(bedOf(key.key)).draining.push(key);
  for (const key of context.queued) of(bedOf(key)).queued.push(key);
  for (const registration of context.registrations) wholeBed(registration.prefix).registration = registration;
  for (const closure of context.closed) wholeBed(closure.prefix).closures[kindOf(closure)] = closure;
  return of;
}

export function bedNotFound(name: string, { version }: Inventory): Refusal {
  return refuse('bed_not_found', {
    detail: `${version === 0 ? 'No inventory has been published, so there is' : 'The inventory has'} no bed "${name}".`,
    fix: 'See the beds with "leasehold bed search". An admin adds one with "leasehold bed publish FILE".',
  });
}

/** A bed that has left the inventory is still known, since it may have a holder or an owner. */
export function refuseUnknown(name: string, inventory: Inventory, context: LeaseContext): Refusal | undefined {
  const { closures, registration, leases } = contextByBed(context)(name);
  const known = inventory.beds.has(name) || closures.withdrawal || registration || leases.length > 0;
  return known ? undefined : bedNotFound(name, inventory);
}

/** What every member may see. */
export function propertiesOf(name: string, inventory: Inventory): Bed {
  const { access: _, ...bed }: Bed = inventory.beds.get(name) ?? { name, labels: {}, devices: {}, addresses: [] };
  return bed;
}

const STATES = [
  'free',
  'held',
  'partly_held',
  'draining',
  'queued',
  'maintenance',
  'quarantined',
  'cleaning',
  'restricted',
  'removed',
] as const;

export const Status = Type.Object({
  state: Type.Enum(STATES),
  ownership: Type.Enum(['none', 'yours', 'other']),
  maintenance: Nullable(Type.Object({ reason: Nullable(Type.String()), stop_jobs: Type.Boolean() })),
  quarantine: Nullable(Type.Object({ reason: Nullable(Type.String()) })),
  leases: Type.Array(LeaseView),
});

/** `search` and `facts` add the status. */
export const BedAnswer = Type.Object({ ...Bed.properties, ...Type.Partial(Status).properties });
export type BedAnswer = Static<typeof BedAnswer>;

function stateOf(bed: Bed | undefined, { leases, draining, queued, closures }: BedContext): (typeof STATES)[number] {
  if (!bed) return 'removed';
  if (closures.maintenance) return 'maintenance';
  if (closures.quarantine) return 'quarantined';
  if (closures.cleaning) return 'cleaning';
  const held = new Set(leases.map(({ key }) => key));
  if (held.size > 0) return keysOfBed(bed).every((key) => held.has(key)) ? 'held' : 'partly_held';
  if (draining.length > 0) return 'draining';
  if (closures.access) return 'restricted';
  return queued.length > 0 ? 'queued' : 'free';
}

export function withStatus(name: string, inventory: Inventory, bedContext: BedContext): Bed & Static<typeof Status> {
  const { registration, closures, leases } = bedContext;
  const { maintenance, quarantine } = closures;
  const othersOrNone = registration ? 'other' : 'none';
  return {
    ...propertiesOf(name, inventory),
    state: stateOf(inventory.beds.get(name), bedContext),
    ownership: registration?.mine ? 'yours' : othersOrNone,
    maintenance: maintenance ? { reason: maintenance.reason, stop_jobs: maintenance.stop_jobs } : null,
    quarantine: quarantine ? { reason: quarantine.reason } : null,
    leases,
  };
}
