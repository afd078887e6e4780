/** `lease list`: held keys, draining keys and registered prefixes, in one table. */
import type { LeaseListing, LeaseView, Person, RegistrationView, Reservations } from '../../client/reservations.ts';
import { pathTo } from '../../reservations/keys/names.ts';
import { table } from '../output.ts';

export async function readLeases(reservations: Reservations, prefix: string, limit: number): Promise<LeaseListing> {
  const listing: LeaseListing = { leases: [], registrations: [], draining: [] };
  const registrations = new Map<string, RegistrationView>();
  for await (const page of reservations.leases(prefix, Math.min(limit, 1000))) {
    listing.leases.push(...page.leases);
    listing.draining.push(...page.draining);
    for (const registration of page.registrations) registrations.set(registration.prefix, registration);
    if (page.next_cursor && Math.max(listing.leases.length, listing.draining.length, registrations.size) >= limit) {
      console.error('There are more. Add --all for the rest.');
      break;
    }
  }
  return { ...listing, registrations: [...registrations.values()] };
}

function who(person: Person | undefined, mine: boolean): string {
  if (person) return person.name ?? `${person.user_id} (deleted)`;
  return mine ? 'you' : 'someone else';
}

interface Line extends Partial<Pick<LeaseView, 'run' | 'since' | 'until'>> {
  readonly key: string;
  readonly owner?: string;
  readonly holder?: string;
  readonly note?: unknown;
}

export function formatLeases({ leases, registrations, draining }: LeaseListing): string {
  const owners = new Map(registrations.map(({ prefix, owner, mine }) => [prefix, who(owner, mine)]));
  const unused = new Set(owners.keys());
  const ownerOf = (key: string): string | undefined => {
    const prefix = pathTo(key).find((each) => owners.has(each)) ?? '';
    unused.delete(prefix);
    return owners.get(prefix);
  };
  const rows: Line[] = [
    ...leases.map((lease) => ({
      ...lease,
      owner: ownerOf(lease.key),
      holder: who(lease.holder, lease.mine),
      note: [
        lease.label,
        lease.unfinished_job && `unfinished job ${lease.unfinished_job}`,
        lease.silent_since && `silent since ${lease.silent_since}`,
      ].filter(Boolean),
    })),
    ...draining.map(({ key, unfinished_job, stopping }) => ({
      key,
      owner: ownerOf(key),
      note: unfinished_job ? `draining: unfinished job ${unfinished_job}` : `draining: ${stopping?.run} is stopping`,
    })),
    ...[...unused].map((key) => ({ key, owner: owners.get(key) })),
  ];
  rows.sort((a, b) => (a.key < b.key ? -1 : 1));
  return table(rows, ['key', 'owner', 'holder', 'run', 'since', 'until', 'note']);
}
