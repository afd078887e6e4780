/** When each event is sent, and its `data`. The client's types and the table in docs/webhooks.md are made from this. */
import Type, { type Static, type TObject, type TProperties } from 'typebox';
import { FINAL_STATUSES } from '../../machines/job/job.ts';
import { Id, Nullable, Time } from '../http/schemas.ts';
import type { EventType } from './events.ts';

const event = <Fields extends TProperties>(description: string, fields: Fields): TObject<Fields> =>
  Type.Object(fields, { description });

const SALE = { application_id: Id, product_id: Id, order_id: Nullable(Id) };
const AUTHORIZATION = { authorization_id: Id, user_id: Nullable(Id), pool_id: Nullable(Id), ...SALE };
const END = { expires_at: Time, grace_until: Nullable(Time) };
const AUTHORIZATION_END = { ...AUTHORIZATION, ...END, trial: Type.Boolean() };
const POOL_END = { pool_id: Id, ...SALE, ...END };
const ACTOR = { run_id: Id, user_id: Id };
const RUN = { ...ACTOR, keys: Type.Array(Type.String()) };

export const EVENT_SCHEMAS = {
  'authorization.activated': event('A code is first used, or a trial begins', AUTHORIZATION),
  'authorization.revoked': event(
    'Its status becomes `disabled`, `cancelled` or `refunded`. A seat that is removed from a pool is `cancelled`',
    { ...AUTHORIZATION, status: Type.Enum(['disabled', 'cancelled', 'refunded']) },
  ),
  'authorization.expiring': event(
    'An active one ends in seven days or less. It is sent once for each end. `grace_until` is set if it runs on until then',
    AUTHORIZATION_END,
  ),
  'authorization.expired': event('That end has come', AUTHORIZATION_END),
  'pool.expiring': event('A pool ends in seven days or less. It is sent once for each end', POOL_END),
  'pool.expired': event('That end has come', POOL_END),
  'order.refunded': event('An order is refunded. Each of its authorizations is announced as revoked too', {
    order_id: Id,
    product_id: Id,
  }),
  'seat.transferred': event(
    'A device asks for a transfer. The seat moves later, once its holder has stopped or its lease has run out',
    AUTHORIZATION,
  ),
  'seat.revoked': event("A seat's latest lease is revoked, as by a refund or by unbinding its device", AUTHORIZATION),
  'key.force_released': event(
    "An owner or admin, who is `user_id`, takes a key away. `previous_run_id` is the holder's run",
    { key: Type.String(), reason: Type.String(), ...ACTOR, previous_run_id: Nullable(Id) },
  ),
  'run.granted': event('A run gets its keys', RUN),
  'run.released': event('Keys that a run took are released. `user_id` is whoever released them', RUN),
  'run.silent': event('A holder has not checked in for 5 minutes', { ...RUN, silent_since: Time }),
  'bed.quarantined': event("The user `user_id` begins a bed's quarantine", {
    bed: Id,
    ...ACTOR,
    reason: Type.String(),
  }),
  'bed.reopened': event("The user `user_id` ends a bed's quarantine", { bed: Id, ...ACTOR }),
  'job.ended': event('A job gets a final status', {
    job_id: Id,
    status: Type.Enum(FINAL_STATUSES),
    executor: Id,
    ...RUN,
    run_id: Nullable(Id),
    authorization_id: Nullable(Id),
    attempts: Type.Integer(),
  }),
  ping: event('An admin tests the endpoint', {}),
} satisfies Record<EventType | 'ping', TObject>;

export type WebhookData = { [Name in keyof typeof EVENT_SCHEMAS]: Static<(typeof EVENT_SCHEMAS)[Name]> };
