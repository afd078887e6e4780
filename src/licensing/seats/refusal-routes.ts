import Type, { type Static } from 'typebox';
import { isRefusal, type Outcome } from '../../basics/refusals.ts';
import type { Sql } from '../../db/sql.ts';
import { type Call, operation } from '../../http/operation.ts';
import { Id, Name, Nullable, Time } from '../../http/schemas.ts';
import { findAuthorization } from '../authorizations/authorizations.ts';
import { refuseMissingPool } from '../pools/pools.ts';
import { REFUSALS_KEPT, type RefusalLog } from './refusal-log.ts';

const SeatRefusal = Type.Object({
  last_at: Time,
  times: Type.Integer({ description: 'How often this device was refused so' }),
  call: Type.Enum(['acquire', 'heartbeat', 'transfer']),
  error: Type.String(),
  user_id: Id,
  user_name: Name,
  device: Id,
  device_name: Nullable(Type.String()),
});
export type SeatRefusal = Static<typeof SeatRefusal>;

const READ = `
  select last_at, times, call, error, user_id, (select name from users where id = user_id) as user_name, device_hash as device,
    coalesce((select device_name from bindings where authorization_id = $1 and device_hash = r.device_hash), device_name, (
      select device_name from seat_events where authorization_id = $1 and kind = 'unbound' and device_hash = r.device_hash
      order by position desc limit 1)) as device_name
  from seat_refusals r where subject_id = $1 order by last_at desc, ctid desc limit ${REFUSALS_KEPT}`;

const READING = { orScope: 'support', answer: Type.Object({ refusals: Type.Array(SeatRefusal) }) } as const;

export function refusalOperations(log: RefusalLog) {
  const list =
    (find: (sql: Sql, id: string) => Promise<unknown>) =>
    async (call: Call<':id'>): Promise<Outcome<{ refusals: SeatRefusal[] }>> => {
      await log.save();
      return call.transact(async (tx) => {
        const found = await find(tx, call.params.id);
        return isRefusal(found) ? found : { refusals: await tx.query<SeatRefusal>(READ, [call.params.id]) };
      });
    };
  return [
    operation({
      ...READING,
      route: 'GET /admin/authorizations/:id/refusals',
      summary: `List the seat's latest ${REFUSALS_KEPT} refusals`,
      description:
        'Repeats from one device count as one. They are saved once a second, apart from the requests, so they slow no heartbeat and a crash may lose the last second’s.',
      refusals: ['authorization_not_found'],
      serve: list(findAuthorization),
    }),
    operation({
      ...READING,
      route: 'GET /admin/pools/:id/refusals',
      summary: `List the latest ${REFUSALS_KEPT} refusals of the pool's members`,
      refusals: ['pool_not_found'],
      serve: list(refuseMissingPool),
    }),
  ];
}
