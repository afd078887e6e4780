/** The overview's counts. No index covers a lease's deadline, since heartbeats would pay for it, so seats take a scan. */
import Type, { type Static } from 'typebox';
import { queryOne, type Sql } from '../../db/sql.ts';
import { type Operation, operation } from '../../http/operation.ts';
import { Id, Nullable, Time } from '../../http/schemas.ts';
import { isRefusal } from '../../refusals.ts';

/** A scan is reused for a time that grows with its size: 30 s for a million rows, however many admins look on. */
const REUSE_MS_PER_ROW = 0.03;

const Text = Nullable(Type.String());
const Seats = Type.Object({
  counted_at: Time,
  seats: Type.Integer(),
  in_use: Type.Integer(),
  latest: Type.Array(
    Type.Object({ authorization_id: Id, user_name: Text, product: Text, device_name: Text, granted_at: Time }),
  ),
});
type Seats = Static<typeof Seats>;

const Work = Type.Object({
  waiting: Type.Integer(),
  queued: Type.Integer(),
  running: Type.Integer(),
  unknown: Type.Integer(),
});
const Census = Type.Object({ ...Seats.properties, ...Work.properties });
export type Census = Static<typeof Census>;

const IS_SEAT = "strpos(key, '/') = 0";
const IS_OPEN = 'holder is not null and not released and expires_at > (select leasehold_now())';

const COUNT_SEATS = `
  select leasehold_now() as counted_at, count(*) as seats, count(*) filter (where ${IS_OPEN}) as in_use, array(
    select json_build_object('authorization_id', a.id, 'user_name', u.name, 'product', p.name,
      'device_name', coalesce(b.device_name, g.device_name), 'granted_at', granted_at)
    from (select * from leases where ${IS_OPEN} and ${IS_SEAT} order by granted_at desc limit 8) l
      join authorizations a on a.id = l.key join products p on p.id = a.product_id
      left join users u on u.id = a.user_id
      left join bindings b on b.authorization_id = a.id and b.device_hash = l.origin
      left join pool_grants g on g.pool_id = a.pool_id and g.instance_hash = l.holder
    order by granted_at desc) as latest
  from leases where ${IS_SEAT}`;

const COUNT_WORK = `
  select (select count(*) from waiters) as waiting, count(*) filter (where status = 'queued') as queued,
    count(*) filter (where status = 'running') as running, count(*) filter (where status = 'unknown') as unknown
  from jobs where ended_at is null`;

export function censusOperation(db: Sql): Operation {
  let latest: Promise<Seats> | undefined;
  let reuseUntil = 0;

  async function scan(): Promise<Seats> {
    reuseUntil = Number.POSITIVE_INFINITY;
    let rows = 0;
    try {
      const counted = await queryOne<Seats>(db, COUNT_SEATS);
      rows = counted.seats;
      return counted;
    } finally {
      reuseUntil = performance.now() + rows * REUSE_MS_PER_ROW;
    }
  }

  return operation({
    method: 'GET',
    path: '/console/census',
    summary: 'Count the seats in use, the waiting runs and the unfinished jobs',
    scopes: ['admin'],
    answer: Census,
    async serve(call) {
      const caller = await call.authenticate();
      if (isRefusal(caller)) return caller;
      if (!latest || performance.now() >= reuseUntil) latest = scan();
      const [seats, work] = await Promise.all([latest, queryOne<Static<typeof Work>>(db, COUNT_WORK)]);
      return { ...seats, ...work };
    },
  });
}
