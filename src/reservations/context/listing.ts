import { DEFAULT_PAGE_SIZE, type PageRequest } from '../../db/pages.ts';
import { readNow, type Sql } from '../../db/sql.ts';
import { readPins } from '../../leases/pins.ts';
import { compareNames, exactly, justAfter, pathsTo, under } from '../keys/names.ts';
import { indexBy, readHoldings, readPinnedKeys, readRegistrations, readStops } from './rows.ts';
import { type ReservationsView, type Viewer, viewReservations } from './views.ts';

/**
 * The three lists share one cursor: a page ends at the name where the first of them is full. Each page also has the
 * registrations that contain its keys, so that it can be read alone.
 */
export async function listLeases(
  sql: Sql,
  viewer: Viewer,
  { prefix = '', cursor, limit = DEFAULT_PAGE_SIZE }: PageRequest & { prefix?: string },
): Promise<ReservationsView & { next_cursor: string | null }> {
  const from = cursor !== undefined && compareNames(cursor, prefix) >= 0 ? justAfter(cursor) : prefix;
  const range = [{ ...under(prefix), from }];
  const [holdings, inside, pinned, stops, above, now] = await Promise.all([
    readHoldings(sql, range, limit + 1),
    readRegistrations(sql, range, limit + 1),
    readPinnedKeys(sql, range, limit + 1),
    readStops(sql, range, limit + 1),
    readRegistrations(sql, pathsTo([from]).map(exactly)),
    readNow(sql),
  ]);
  const [last] = [
    holdings.map(({ key }) => key),
    inside.map(({ prefix }) => prefix),
    pinned,
    stops.map(({ key }) => key),
  ]
    .flatMap((names) => (names.length > limit ? names.slice(limit - 1, limit) : []))
    .sort(compareNames);
  const fits = (name: string): boolean => last === undefined || compareNames(name, last) <= 0;
  const stored = {
    now,
    holdings: indexBy(
      holdings.filter(({ key }) => fits(key)),
      'key',
    ),
    registrations: indexBy([...above, ...inside.filter(({ prefix }) => fits(prefix))], 'prefix'),
    stops: indexBy(
      stops.filter(({ key }) => fits(key)),
      'key',
    ),
    pins: await readPins(sql, pinned.filter(fits)),
  };
  return { ...viewReservations(stored, viewer), next_cursor: last ?? null };
}
