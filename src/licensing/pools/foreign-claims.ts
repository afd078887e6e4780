import { columns, prepared, queryColumn, type Sql } from '../../db/sql.ts';

/** A claim on a pool's seat by someone who is not its user. */
export interface ForeignClaim {
  /** The request's place in its batch. */
  readonly index: number;
  readonly poolId: string;
  readonly userId: string;
}

const READ_OF_MEMBERS = prepared(`
  select index from unnest($1::int[], $2::text[], $3::text[]) claim (index, pool_id, user_id)
  where (select true from pool_members where pool_id = claim.pool_id and user_id = claim.user_id)`);

/** The places of the claims that members made. Theirs are stale, while for anyone else the seat does not exist. */
export function claimsOfMembers(sql: Sql, claims: ForeignClaim[]): Promise<number[]> {
  return queryColumn(sql, READ_OF_MEMBERS, columns(claims, ['index', 'poolId', 'userId']));
}
