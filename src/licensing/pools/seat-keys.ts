import { isSeatSql } from '../../leases/kinds.ts';

/**
 * Conditions on the lease row `l`, for a pool whose id is given as SQL.
 *
 * No index may cover a deadline, so whatever asks about deadlines reads all of a pool's lease rows. Their keys are one
 * range, which makes that a single index scan rather than a look-up for each seat.
 */
const inRange = (id: string, pool: string): string => `${id} > seat_id(${pool}, 0) and ${id} < seat_id(${pool}, 99999)`;

/** Removed seats too. A reservation's key could lie in the range as well. */
export const isSeatOf = (pool: string): string => `${inRange('l.key', pool)} and ${isSeatSql('l.key')}`;

export const isPresentSeatOf = (pool: string): string => `${isSeatOf(pool)}
  and l.key not in (select id from authorizations where status = 'cancelled' and ${inRange('id', pool)})`;
