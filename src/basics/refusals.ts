/** Every refusal that the API can give: its stable code, its HTTP status and what it means. */
export const REFUSALS = {
  invalid_request: [400, 'The request is malformed. `detail` names the field.'],
  invalid_token: [
    401,
    'The Bearer token is missing, unknown, expired or revoked, or its user or application is disabled.',
  ],
  insufficient_scope: [403, 'The token, or the role of its user, lacks a scope that the call needs.'],
  not_found: [404, 'There is no such route.'],
  idempotency_conflict: [409, 'The `Idempotency-Key` or `order_id` was already used for another request.'],
  payload_too_large: [413, 'The body is larger than the limit.'],
  rate_limited: [429, 'There were too many wrong guesses. Wait for `Retry-After`.'],
  server_error: [500, 'A fault in the server or its database. The outcome is unknown.'],
  overloaded: [503, 'The server is too busy, is stopping or cannot reach its database. Try again after `Retry-After`.'],

  user_not_found: [404, 'There is no such user.'],
  token_not_found: [404, 'There is no such token.'],
  application_not_found: [404, 'There is no such application.'],
  sign_in_not_found: [404, 'There is no such sign-in.'],
  consent_not_found: [404, 'There is no such consent.'],
  provider_not_found: [404, 'There is no such sign-in provider.'],
  link_not_found: [404, 'There is no such link to a sign-in provider.'],
  second_factor_not_found: [404, 'The user has no second factor.'],
  mail_not_configured: [409, 'The server sends no mail. It needs `SMTP_URL` and `LEASEHOLD_MAIL_FROM`.'],
  too_many_mails: [429, 'That address, or that caller, has had its share of mails for now.'],
  name_taken: [409, 'That name is already in use.'],
  admin_protected: [409, 'The built-in `admin` cannot be disabled, demoted or deleted.'],

  unsupported_authorization_type: [
    400,
    "An `account` authorization has no lease and no bindings. A pool's seat has no bindings, and is taken through its pool.",
  ],
  authorization_inactive: [403, 'The authorization is disabled, cancelled, refunded or past its end.'],
  lease_revoked: [403, 'The lease was revoked, or the seat is being transferred.'],
  transfer_target_mismatch: [403, 'A transfer to another device is pending.'],
  version_not_covered: [403, "`built_at` is missing, or is later than the licence's `updates_until`."],
  trial_not_offered: [403, 'The product has no trial.'],
  pool_not_found: [
    404,
    'There is no such pool, or the user is not one of its members or, to manage it, of its managers.',
  ],
  invitation_not_found: [404, 'The invitation is unknown, used, withdrawn or expired.'],
  pool_key_not_found: [404, 'The pool has no such key.'],
  proof_key_not_found: [404, 'There is no such key.'],
  product_not_found: [404, 'There is no such product.'],
  order_not_found: [404, 'There is no such order.'],
  code_not_found: [404, 'This application has no such code, or the code was voided.'],
  authorization_not_found: [404, 'There is no such authorization, or it belongs to another user or application.'],
  binding_not_found: [404, 'This user has no such binding for this application.'],
  trial_already_used: [409, "Another user has started this product's trial on this device."],
  proof_key_in_use: [409, 'The newest key cannot be retired.'],
  code_already_used: [409, 'The code has been activated before.'],
  binding_limit_reached: [
    409,
    'The device is not bound and the bindings are full. Transfer the seat, or unbind a device.',
  ],
  transfer_limit_reached: [
    409,
    "The licence has used its product's `max_transfers`. `retry_after` is when it may move again.",
  ],
  lease_conflict: [409, 'A window is open. `retry_after` is its deadline.'],
  lease_stale: [409, 'This is not the latest lease, or this instance has been granted before.'],
  lease_expired: [409, 'The lease is past its deadline.'],
  fenced: [409, 'The lease is not held now.'],

  lock_held: [409, 'Another has the lock, or is due it first. `retry_after` is when that may end.'],
  lock_lost: [409, 'This holder does not have the lock under this token, or is past its deadline.'],

  run_not_found: [404, 'This user has no such run.'],
  bed_not_found: [404, 'The inventory has no such bed.'],
  inventory_not_found: [404, 'No such version of the inventory has been published.'],
  executor_not_found: [404, 'There is no such executor.'],
  job_not_found: [404, 'This user has no such job.'],
  space_conflict: [409, 'The prefix contains a declared space, or lies inside one.'],
  lease_unavailable: [409, 'A reservation rule refuses the run. `reason` names the rule.'],
  job_conflict: [409, "The job's status does not allow this. `reason` is that status."],

  webhook_not_found: [404, 'There is no such webhook endpoint.'],
  delivery_not_found: [404, 'There is no such webhook delivery.'],

  invalid_signature: [403, 'The signature is wrong, or its timestamp is too far from now.'],
  subscription_not_found: [404, 'There is no such subscription.'],
  subscription_exists: [409, 'The user already has a subscription, or the label has been issued before.'],
} as const satisfies Record<string, readonly [status: number, meaning: string]>;

export type RefusalCode = keyof typeof REFUSALS;

export interface RefusalFields {
  /** The cause, for a person. */
  readonly detail?: string;
  /** What to do next. */
  readonly fix?: string;
  /** A finer stable code. */
  readonly reason?: string;
  readonly server_time?: string;
  readonly retry_after?: string;
}

/** An expected "no". Refusals are returned as values; only faults are thrown. */
export class Refusal {
  readonly error: RefusalCode;
  readonly fields: RefusalFields;
  /** Sent as the `Retry-After` header. */
  readonly retryAfterSeconds: number | undefined;

  constructor(error: RefusalCode, fields: RefusalFields, retryAfterSeconds?: number) {
    this.error = error;
    this.fields = fields;
    this.retryAfterSeconds = retryAfterSeconds;
  }
}

export type Outcome<Value> = Value | Refusal;

export function refuse(error: RefusalCode, fields: RefusalFields = {}, retryAfterSeconds?: number): Refusal {
  return new Refusal(error, fields, retryAfterSeconds);
}

export function refusalBody({ error, fields }: Refusal): object {
  return { code: REFUSALS[error][0] * 100, message: error, error, ...fields };
}

export function isRefusal(outcome: unknown): outcome is Refusal {
  return outcome instanceof Refusal;
}

/** Thrown where a bounded queue is full or a wait has run out. Callers get 503 `overloaded`. */
export class Overloaded extends Error {}

export const invalid = (detail: string): Refusal => refuse('invalid_request', { detail });
