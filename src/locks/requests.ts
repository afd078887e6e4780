/** What a program sends about a lock, and what it is told. */
import Type, { type Static } from 'typebox';
import type { Outcome } from '../basics/refusals.ts';
import type { Call } from '../http/operation.ts';
import { FencingToken, Nullable, Strict, Time } from '../http/schemas.ts';
import { MAX_POLL_SECONDS } from '../wakeups/long-poll.ts';

export const DEFAULT_TTL_SECONDS = 15;
/** A recovery holds new grants for at least this long. */
export const MAX_TTL_SECONDS = 120;
export const MAX_VALUE_BYTES = 1024;

export const LockName = Type.String({
  minLength: 1,
  maxLength: 255,
  description: "Any text. It is private to the token's user",
});
const holder = Type.String({
  minLength: 16,
  maxLength: 255,
  description: 'Random, and new for each attempt. Two programs with one `holder` would both hold the lock',
});
const wait_seconds = Type.Optional(
  Type.Number({ minimum: 0, maximum: MAX_POLL_SECONDS, description: 'How long to wait. By default, not at all' }),
);

export const Acquire = Strict({
  name: LockName,
  holder,
  ttl_seconds: Type.Optional(
    Type.Integer({
      minimum: 1,
      maximum: MAX_TTL_SECONDS,
      default: DEFAULT_TTL_SECONDS,
      description: 'How long the lock outlasts its last renewal',
    }),
  ),
  wait_seconds,
  value: Type.Optional(Type.String({ description: `What observers are shown, of up to ${MAX_VALUE_BYTES} bytes` })),
});
export const Claim = Strict({ name: LockName, holder, token: FencingToken });
export const Check = Strict({ name: LockName, token: FencingToken });
export const Observe = Strict({
  name: LockName,
  token: Type.Optional(Nullable(FencingToken)),
  wait_seconds,
});

export const Grant = Type.Object({ token: FencingToken, server_time: Time, expires_at: Time });
export const Validity = Type.Object({ valid: Type.Boolean() });
export const Observation = Type.Object({ token: Nullable(FencingToken), value: Nullable(Type.String()) });
export type Grant = Static<typeof Grant>;
export type Observation = Static<typeof Observation>;

/** A request names its lock by `body.name`, among those of its token's user. */
interface ByCaller<Kind, Body extends Type.TSchema> extends Pick<Call, 'tokenHash' | 'access'> {
  readonly kind: Kind;
  readonly body: Static<Body>;
}

export interface AcquireRequest extends ByCaller<'acquire', typeof Acquire> {
  readonly call: Pick<Call, 'hasEnded' | 'signal'>;
}
export type ClaimRequest = ByCaller<'renew' | 'release', typeof Claim>;
export type ObserveRequest = ByCaller<'observe', typeof Observe>;

export type CallerRequest = AcquireRequest | ClaimRequest | ObserveRequest | ByCaller<'check', typeof Check>;

/** The server's own request to look at a lock for its queue. */
export interface Recheck {
  readonly kind: 'recheck';
  readonly key: string;
}

export type LockRequest = CallerRequest | Recheck;

/** A lock as one batch saw it. */
export interface Sighting extends Observation {
  readonly key: string;
  /** How soon it may change hands with no request made. */
  readonly changesInMs: number;
}

export interface LockAnswers {
  acquire: Outcome<Grant>;
  renew: Outcome<Grant>;
  release: Outcome<Grant>;
  check: Outcome<Static<typeof Validity>>;
  observe: Outcome<Sighting>;
  recheck: Sighting;
}
export type LockAnswer = LockAnswers[keyof LockAnswers];

/** Answers once the batch that the request joined has committed. */
export type SubmitLock = <Request extends LockRequest>(request: Request) => Promise<LockAnswers[Request['kind']]>;
