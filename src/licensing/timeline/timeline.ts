/** Which device held a seat when, put together from its tombstones, its lease row and its events. */

import Type, { type Static } from 'typebox';
import { isRefusal } from '../../basics/refusals.ts';
import { rfc3339 } from '../../basics/time.ts';
import { DEFAULT_PAGE_SIZE } from '../../db/pages.ts';
import { readNow, type Sql } from '../../db/sql.ts';
import { operation } from '../../http/operation.ts';
import { FencingToken, Id, Nullable, next_cursor, PAGING, Strict, Time } from '../../http/schemas.ts';
import { readLeases } from '../../leases/rows.ts';
import { Authorization, findAuthorization } from '../authorizations/authorizations.ts';
import { STORED_STATUSES } from '../authorizations/entitlements.ts';

const MAX_EVENTS = 1000;
/** The lease row is sorted as a grant of this generation. */
const AFTER_ALL = Number.MAX_SAFE_INTEGER;

const Hold = Type.Object({
  generation: FencingToken,
  device: Id,
  granted_at: Time,
  last_seen_at: Time,
  ends_at: Type.String({ ...Time, description: 'When its window closed or, while it is held, its deadline' }),
  outcome: Type.Enum(['held', 'released', 'expired']),
});
export type Hold = Static<typeof Hold>;

const TimelineEvent = Type.Object({
  at: Time,
  generation: Type.Integer({ ...FencingToken, description: "The seat's latest at the time" }),
  kind: Type.Enum(['transfer', 'revoked', 'written_off', 'unbound', ...STORED_STATUSES]),
  device: Nullable(Id),
  reason: Nullable(Type.String({ description: "A write-off's" })),
});
export type TimelineEvent = Static<typeof TimelineEvent>;

const Device = Type.Object({ device: Id, device_name: Nullable(Type.String()), bound: Type.Boolean() });

const Timeline = Type.Object({
  server_time: Time,
  transfer_target: Nullable(Id),
  recovery_until: Authorization.properties.recovery_until,
  devices: Type.Array(Device, { description: 'Those that are bound, and those that were' }),
  holds: Type.Array(Hold),
  events: Type.Array(TimelineEvent, { description: `The latest ${MAX_EVENTS} from the time of these holds` }),
  next_cursor,
});
export type Timeline = Static<typeof Timeline>;

// Each grant tells how the one before it ended, and the lease row tells that of the latest. So did a recovery by
// release 0.1.0, on a tombstone with no device. This reads all of the seat's tombstones, since every acquire would pay for an index.
const READ_HOLDS = `
  select generation, device, granted_at, last_seen_at, ends_at,
    case when released then 'released' when ends_at > from_epoch_ms($4) then 'held' else 'expired' end as outcome,
    instance_hash
  from (
    select generation, instance_hash, device_hash as device, granted_at, lead(previous_seen_at) over later as last_seen_at,
      lead(previous_ended_at) over later as ends_at, lead(previous_released) over later as released
    from (
      select generation, instance_hash, device_hash, granted_at, previous_seen_at, previous_ended_at, previous_released
      from tombstones where authorization_id = $1 and generation <= $2
      union all
      select $2, null, null, null, seen_at, expires_at, released from leases where key = $1 and $2 = ${AFTER_ALL}
      order by generation desc limit $3 + 2 + (select count(*) from recoveries)
    ) grants
    window later as (order by generation)
  ) holds
  where ends_at is not null and device is not null order by generation desc`;

const READ_EVENTS = `
  select at, generation, kind, device_hash as device, reason from seat_events
  where authorization_id = $1 and generation < $2 and generation >= $3
  order by generation desc, position desc limit ${MAX_EVENTS}`;

// `$2` begins with the devices of the holds, whose instances are `$3`. A pool keeps a device's name with each grant.
const READ_DEVICES = `
  select distinct on (device) device, device_name, bound from (
    select device_hash as device, device_name, true as bound, 0 as position from bindings where authorization_id = $1
    union all
    select device_hash, device_name, false, position from seat_events
    where authorization_id = $1 and kind = 'unbound' and device_hash = any($2)
    union all
    select hold.device, g.device_name, false, -hold.age
    from unnest($2::text[], $3::text[]) with ordinality hold (device, instance_hash, age) join pool_grants g
      on g.pool_id = (select pool_id from authorizations where id = $1) and g.instance_hash = hold.instance_hash
  ) named order by device, bound desc, position desc`;

async function readTimeline(
  sql: Sql,
  key: string,
  before: number,
  limit: number,
): Promise<Omit<Timeline, 'recovery_until'>> {
  const now = await readNow(sql);
  const [found, leases] = await Promise.all([
    sql.query<Hold & { instance_hash: string }>(READ_HOLDS, [key, before, limit, now]),
    readLeases(sql, [key]),
  ]);
  const holds = found.slice(0, limit);
  const oldest = found.length > limit ? holds.at(-1)?.generation : undefined;
  const events = await sql.query<TimelineEvent>(READ_EVENTS, [key, before, oldest ?? 0]);
  const lease = leases.get(key);
  const mentioned = [...holds, ...events].map(({ device }) => device);
  return {
    server_time: rfc3339(now),
    transfer_target: lease?.transferTarget ?? null,
    devices: await sql.query(READ_DEVICES, [key, mentioned, holds.map(({ instance_hash }) => instance_hash)]),
    holds: holds.map(({ instance_hash, ...hold }) => hold),
    events,
    next_cursor: oldest?.toString() ?? null,
  };
}

export const timelineOperation = operation({
  route: 'GET /admin/authorizations/:id/timeline',
  orScope: 'support',
  summary: 'List which device held the seat when, with transfers and revocations, the newest first',
  description: '`limit` counts holds. The history is kept for good, and adds no work to a heartbeat or a release.',
  query: Strict({ ...PAGING, cursor: Type.Optional(Type.String({ ...PAGING.cursor, pattern: '^[0-9]{1,16}$' })) }),
  answer: Timeline,
  refusals: ['authorization_not_found'],
  async run(tx, _, { params, query: { cursor = AFTER_ALL, limit = DEFAULT_PAGE_SIZE } }) {
    const authorization = await findAuthorization(tx, params.id);
    if (isRefusal(authorization)) return authorization;
    return {
      ...(await readTimeline(tx, params.id, Number(cursor), limit)),
      recovery_until: authorization.recovery_until,
    };
  },
});
