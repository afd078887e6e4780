/** How a seat stands: who has it, until when, and what keeps another device out. Staff, customers and programs all read this. */
import Type, { type Static } from 'typebox';
import { isRefusal, type Outcome, refuse } from '../../basics/refusals.ts';
import type { Sql } from '../../db/sql.ts';
import { operation } from '../../http/operation.ts';
import { Id, Nullable, Time } from '../../http/schemas.ts';
import { PRESENT_STATUS } from '../authorizations/entitlements.ts';
import { checkOwnSeat, readRight } from './rights.ts';
import { IS_IN_USE, WINDOW, WINDOW_FIELDS } from './windows.ts';

const BLOCKS = [
  'disabled',
  'cancelled',
  'refunded',
  'expired',
  'application_disabled',
  'user_disabled',
  'user_deleted',
] as const;

export const Situation = Type.Object({
  authorization_id: Id,
  server_time: Time,
  ...WINDOW,
  device_name: Nullable(Type.String({ description: "The holder's, as are the next three" })),
  binding_id: Nullable(Id),
  last_seen_at: Nullable(Time),
  signed_out: Type.Boolean({ description: 'Its program can neither renew nor release' }),
  blocked_by: Nullable(Type.Enum(BLOCKS, { description: 'Why no device can take the seat' })),
  transfer_pending: Type.Boolean({ description: 'Only the device that asked can take it next' }),
  transfer_target_name: Nullable(Type.String()),
  max_devices: Type.Integer(),
  bindings_full: Type.Boolean({ description: 'A new device needs a transfer or an unbinding' }),
  transfers_used: Type.Boolean({ description: "The product's `max_transfers` allows neither" }),
  transfers_resume_at: Nullable(Time),
});
export type Situation = Static<typeof Situation>;

// A sign-in that has not been granted a seat yet may be the holder's, and so may a token that an admin issued.
const HOLDER_HAS_ACCESS = `
  exists (select from sign_ins s join consents c on c.id = s.consent_id
    where s.user_id = a.user_id and c.application_id = a.application_id and s.expires_at > now
      and coalesce(s.device_hash, l.origin) = l.origin)
  or exists (select from tokens where user_id = a.user_id and application_id = a.application_id and sign_in_id is null
    and (expires_at > now) is not false)`;

const HOLDERS_NAME = `coalesce(b.device_name,
  (select device_name from pool_grants where pool_id = a.pool_id and instance_hash = l.holder),
  (select device_name from seat_events where authorization_id = a.id and kind = 'unbound' and device_hash = l.origin
    order by position desc limit 1))`;

const READ = `
  select a.id as authorization_id, now as server_time, ${WINDOW_FIELDS},
    case when held then ${HOLDERS_NAME} end as device_name, b.id as binding_id,
    case when held then l.seen_at end as last_seen_at, held and not (${HOLDER_HAS_ACCESS}) as signed_out,
    coalesce(nullif(${PRESENT_STATUS}, 'active'), case
      when (select disabled from applications where id = a.application_id) then 'application_disabled'
      when a.pool_id is not null then null
      when a.user_id is null then 'user_deleted'
      when (select disabled from users where id = a.user_id) then 'user_disabled' end) as blocked_by,
    l.transfer_target is not null as transfer_pending,
    (select device_name from bindings where authorization_id = a.id and device_hash = l.transfer_target)
      as transfer_target_name,
    a.max_devices,
    a.pool_id is null and (select count(*) from bindings where authorization_id = a.id) >= a.max_devices as bindings_full,
    resume_at is not null as transfers_used, nullif(resume_at, 'infinity') as transfers_resume_at
  from authorizations a join leases l on l.key = a.id cross join leasehold_now() now
    cross join transfers_blocked_until(a.id) resume_at cross join lateral (select (${IS_IN_USE}) is true as held) window_now
    left join bindings b on held and b.authorization_id = a.id and b.device_hash = l.origin
  where a.id = any($1) order by a.id`;

/** An authorization that has no seat is left out. */
export const readSituations = (sql: Sql, ids: readonly string[]): Promise<Situation[]> => sql.query(READ, [ids]);

async function findSituation(sql: Sql, id: string): Promise<Outcome<Situation>> {
  const [situation] = await readSituations(sql, [id]);
  return situation ?? refuse((await readRight(sql, id)) ? 'unsupported_authorization_type' : 'authorization_not_found');
}

const READING = {
  summary: 'Show who has the seat, until when, and what keeps another device out',
  answer: Situation,
  refusals: ['authorization_not_found', 'unsupported_authorization_type'],
} as const;

export const situationOperations = [
  operation({
    ...READING,
    route: 'GET /authorizations/:id/seat',
    scopes: ['license:read'],
    async run(tx, caller, { params }) {
      const right = checkOwnSeat(caller, await readRight(tx, params.id));
      return isRefusal(right) ? right : findSituation(tx, params.id);
    },
  }),
  operation({
    ...READING,
    route: 'GET /admin/authorizations/:id/seat',
    orScope: 'support',
    run: (tx, _, { params }) => findSituation(tx, params.id),
  }),
];
