import { planOnIndexes } from '../db/index-plans.ts';
import { DEFAULT_PAGE_SIZE, type PageRequest } from '../db/pages.ts';
import { readClock } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { readPins } from '../leases/pins.ts';
import { compareNames, exactly, justAfter, pathsTo, under } from './names.ts';
import { indexBy, readHoldings, readPinnedKeys, readRegistrations, readWorld } from './read-world.ts';
import { freeze, type LeaseContext, type Sight, see } from './sight.ts';
import type { Viewer } from './world.ts';

/**
 * The three lists share one cursor: a page ends at the name where the first of them is full. Each page also has the
 * registrations that contain its keys, so that it can be read alone.
 */
export async function listLeases(
  tx: Transaction,
  viewer: Viewer,
  { prefix = '', cursor, limit = DEFAULT_PAGE_SIZE }: PageRequest & { prefix?: string },
): Promise<Sight & { next_cursor: string | null }> {
  planOnIndexes(tx);
  const from = cursor !== undefined && compareNames(cursor, prefix) >= 0 ? justAfter(cursor) : prefix;
  const range = [{ ...under(prefix), from }];
  const [holdings, inside, pinned, above, now] = await Promise.all([
    readHoldings(tx, range, limit + 1),
    readRegistrations(tx, range, limit + 1),
    readPinnedKeys(tx, range, limit + 1),
    readRegistrations(tx, pathsTo([from]).map(exactly)),
    readClock(tx),
  ]);
  const [last] = [holdings.map(({ key }) => key), inside.map(({ prefix }) => prefix), pinned]
    .flatMap((names) => (names.length > limit ? names.slice(limit - 1, limit) : []))
    .sort(compareNames);
  const fits = (name: string): boolean => last === undefined || compareNames(name, last) <= 0;
  const world = {
    now,
    holdings: indexBy(
      holdings.filter(({ key }) => fits(key)),
      'key',
    ),
    registrations: indexBy([...above, ...inside.filter(({ prefix }) => fits(prefix))], 'prefix'),
    pins: await readPins(tx, pinned.filter(fits)),
  };
  return { ...see(world, viewer), next_cursor: last ?? null };
}

const NO_LINEAGE = 'none';

/** What a run on these prefixes would see. It takes no lock and leaves no record, so nothing may be decided on it. */
export async function glance(tx: Transaction, viewer: Viewer, prefixes: readonly string[]): Promise<LeaseContext> {
  planOnIndexes(tx);
  const standpoint = { userId: viewer.userId, lineageId: NO_LINEAGE };
  return freeze(await readWorld(tx, { spaces: new Map(), keys: [], prefixes }, standpoint), viewer, NO_LINEAGE);
}
