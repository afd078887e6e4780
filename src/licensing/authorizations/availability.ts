/** Whether a device could have a licence's seat now, by which a program chooses among several. It promises nothing. */
import Type, { type Static } from 'typebox';
import type { Sql } from '../../db/sql.ts';
import { isPresentSeatOf } from '../pools/seat-keys.ts';
import { hashId } from '../seats/requests.ts';
import { IS_HELD } from '../seats/windows.ts';

export const Availability = Type.Enum(['bound', 'free', 'taken'], {
  description:
    'For the `device_id` of the query: it is bound and may run, it may be bound, or another device is in its way',
});
type Availability = Static<typeof Availability>;

// A window on the asking device is one that it can wait out, as after a crash.
const HELD_ELSEWHERE = `${IS_HELD} and l.origin is distinct from $2`;

const OF_AUTHORIZATIONS = `
  select a.id, case
    when l.transfer_target = $2 then 'bound'
    when l.transfer_target is not null or (${HELD_ELSEWHERE}) then 'taken'
    when bindings.own then 'bound'
    when bindings.count < a.max_devices then 'free'
    else 'taken' end as availability
  from authorizations a left join leases l on l.key = a.id,
    lateral (select count(*), bool_or(device_hash = $2) as own from bindings where authorization_id = a.id) bindings
  where a.id = any($1)`;

const OF_POOLS = `
  select p.id, case when exists (select from leases l where ${isPresentSeatOf('p.id')} and (${HELD_ELSEWHERE}) is not true)
    then 'free' else 'taken' end
  from pools p where p.id = any($1)`;

/** By the id of each authorization or pool. */
export async function readAvailability(sql: Sql, ids: string[], deviceId: string): Promise<Map<string, Availability>> {
  const rows = await sql.query<{ id: string; availability: Availability }>(
    `${OF_AUTHORIZATIONS} union all ${OF_POOLS}`,
    [ids, hashId(deviceId)],
  );
  return new Map(rows.map(({ id, availability }) => [id, availability]));
}
