/** When each event is sent, and the fields of its `data`. The table in docs/webhooks.md is made from this. */
import type { EventType } from './events.ts';

const AUTHORIZATION = ['authorization_id', 'application_id', 'product_id', 'user_id', 'pool_id', 'order_id'];
const AUTHORIZATION_END = [...AUTHORIZATION, 'expires_at', 'grace_until', 'trial'];
const POOL_END = ['pool_id', 'application_id', 'product_id', 'order_id', 'expires_at', 'grace_until'];
const RUN = ['run_id', 'user_id', 'keys'];
const BED = ['bed', 'user_id', 'run_id'];

export const EVENT_MEANINGS: Readonly<Record<EventType, readonly [when: string, fields: readonly string[]]>> = {
  'authorization.activated': [
    "A code is first used, or a trial begins. In every event about a licence, a pool's seat has a null `user_id`, and any other a null `pool_id`",
    AUTHORIZATION,
  ],
  'authorization.revoked': [
    'Its status becomes `disabled`, `cancelled` or `refunded`. A seat that is removed from a pool is `cancelled`',
    [...AUTHORIZATION, 'status'],
  ],
  'authorization.expiring': [
    'An active one ends in seven days or less. It is sent once for each end. `grace_until` is set if it runs on until then',
    AUTHORIZATION_END,
  ],
  'authorization.expired': ['That end has come', AUTHORIZATION_END],
  'pool.expiring': ['A pool ends in seven days or less. It is sent once for each end', POOL_END],
  'pool.expired': ['That end has come', POOL_END],
  'order.refunded': [
    'An order is refunded. Each of its authorizations is announced as revoked too',
    ['order_id', 'product_id'],
  ],
  'seat.transferred': [
    'A device asks for a transfer. The seat moves later, once its holder has stopped or its lease has run out',
    AUTHORIZATION,
  ],
  'seat.revoked': ["A seat's latest lease is revoked, as by a refund or by unbinding its device", AUTHORIZATION],
  'key.force_released': [
    "An owner or admin, who is `user_id`, takes a key away. `previous_run_id` is the holder's run",
    ['key', 'reason', 'user_id', 'run_id', 'previous_run_id'],
  ],
  'run.granted': ['A run gets its keys', RUN],
  'run.released': ['Keys that a run took are released. `user_id` is whoever released them', RUN],
  'run.silent': ['A holder has not checked in for 5 minutes', [...RUN, 'silent_since']],
  'bed.quarantined': ["A bed's quarantine begins. `user_id` and `run_id` say who began it", [...BED, 'reason']],
  'bed.reopened': ["A bed's quarantine ends. `user_id` and `run_id` say who ended it", BED],
  'job.ended': [
    'A job gets a final status',
    ['job_id', 'status', 'executor', 'user_id', 'run_id', 'keys', 'authorization_id', 'attempts'],
  ],
};
