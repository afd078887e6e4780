/** The overview's counts. No index covers a lease's deadline, since heartbeats would pay for it, so seats take a scan. */

import Type, { type Static } from 'typebox';
import { isRefusal } from '../../basics/refusals.ts';
import { queryOne } from '../../db/sql.ts';
import { operation } from '../../http/operation.ts';
import { Id, Nullable, Time } from '../../http/schemas.ts';
import { isSeatSql } from '../../leases/kinds.ts';
import { hasLapsed } from '../../licensing/authorizations/standing.ts';
import { IS_IN_USE, IS_STOPPED } from '../../licensing/seats/windows.ts';
import type { Services } from '../../runtime/services.ts';

/** A scan is reused for a time that grows with its size: 30 s for a million rows, however many admins watch. */
const REUSE_MS_PER_ROW = 0.03;
/** Nobody waits for a scan of more rows than this. They see the one before it, and the page's next refresh has the new. */
const MAX_AWAITED_ROWS = 50_000;

const Text = Nullable(Type.String());
const Seats = Type.Object({
  counted_at: Time,
  scanned: Type.Integer({ description: 'Every seat that there has ever been' }),
  seats: Type.Integer({ description: 'Those whose licence is active, and has an owner or a pool' }),
  in_use: Type.Integer({ description: 'Of those' }),
  stopped: Type.Integer({ description: 'Still taken by a lease that can no longer be renewed' }),
  latest: Type.Array(
    Type.Object({ authorization_id: Id, user_name: Text, product: Text, device_name: Text, granted_at: Time }),
  ),
});
export type Seats = Static<typeof Seats>;

const Work = Type.Object({
  waiting: Type.Integer(),
  queued: Type.Integer(),
  running: Type.Integer(),
  unknown: Type.Integer(),
});
const Counts = Type.Object({ counted: Nullable(Seats), ...Work.properties });
export type Counts = Static<typeof Counts>;

// The range keeps most reservation keys out of the scan, and the second test leaves out the rest.
const IS_SEAT = `key like 'auth\\_%' and ${isSeatSql('key')}`;
const ENDED = `
  select id from authorizations a where auth_type = 'device'
    and (status <> 'active' or ${hasLapsed('a', 'a.trial')} or (user_id is null and pool_id is null))`;
const IS_STOPPING = `(${IS_STOPPED} or (${IS_IN_USE} and ended.id is not null))`;
const SEATS = `leases l left join ended on ended.id = key where ${IS_SEAT}`;
const IS_RUNNING = `${IS_IN_USE} and not ${IS_STOPPING}`;

export const COUNT_IN_USE: string = `select count(*) as in_use from leases l where ${IS_SEAT} and ${IS_IN_USE} and not (${IS_STOPPED})`;

const COUNT_SEATS = `
  with ended as materialized (${ENDED})
  select leasehold_now() as counted_at, count(*) as scanned, count(*) - (select count(*) from ended) as seats,
    count(*) filter (where ${IS_RUNNING}) as in_use, count(*) filter (where ${IS_STOPPING}) as stopped, array(
    select json_build_object('authorization_id', a.id, 'user_name', u.name, 'product', p.name,
      'device_name', coalesce(b.device_name, g.device_name), 'granted_at', granted_at)
    from (select l.* from ${SEATS} and ${IS_RUNNING} order by granted_at desc limit 8) l
      join authorizations a on a.id = l.key join products p on p.id = a.product_id
      left join users u on u.id = a.user_id
      left join bindings b on b.authorization_id = a.id and b.device_hash = l.origin
      left join pool_grants g on g.pool_id = a.pool_id and g.instance_hash = l.holder
    order by granted_at desc) as latest
  from ${SEATS}`;

const COUNT_WORK = `
  select (select count(*) from waiters) as waiting, count(*) filter (where status = 'queued') as queued,
    count(*) filter (where status = 'running') as running, count(*) filter (where status = 'unknown') as unknown
  from jobs where ended_at is null`;

const ESTIMATE_ROWS = "select reltuples as rows from pg_class where oid = 'leases'::regclass";

export function countsOperation({ db, log }: Services) {
  let counted: Seats | null = null;
  let scanning: Promise<void> | undefined;
  let reuseUntil = 0;

  async function scan(): Promise<void> {
    try {
      counted = await queryOne<Seats>(db, COUNT_SEATS);
      reuseUntil = performance.now() + counted.scanned * REUSE_MS_PER_ROW;
    } finally {
      scanning = undefined;
    }
  }

  async function countSeats(): Promise<void> {
    const rows = counted?.scanned ?? (await queryOne<{ rows: number }>(db, ESTIMATE_ROWS)).rows;
    if (performance.now() < reuseUntil) return;
    scanning ??= scan();
    if (rows <= MAX_AWAITED_ROWS) return scanning;
    scanning.catch((err) => log.warn({ err }, 'The seats could not be counted'));
  }

  return operation({
    route: 'GET /console/counts',
    summary: 'Count the seats in use, the waiting runs and the unfinished jobs',
    scopes: ['admin'],
    answer: Counts,
    async serve(call) {
      const caller = await call.authenticate();
      if (isRefusal(caller)) return caller;
      const [work] = await Promise.all([queryOne<Static<typeof Work>>(db, COUNT_WORK), countSeats()]);
      return { counted, ...work };
    },
  });
}
