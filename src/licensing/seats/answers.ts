import Type, { type Static } from 'typebox';
import type { SeatEvent } from '../../../machines/lease/events.ts';
import { isWindowOpen } from '../../../machines/lease/lease.ts';
import type { Decision } from '../../../machines/lease/machine.ts';
import { isRefusal, type Outcome, type Refusal, refuse } from '../../basics/refusals.ts';
import { rfc3339 } from '../../basics/time.ts';
import { FencingToken, Id, Time } from '../../http/schemas.ts';
import type { LeaseSettings } from '../../settings/settings.ts';
import type { SeatAction } from './requests.ts';

const TIMING = { server_time: Time, heartbeat_after_seconds: Type.Integer(), lease_ttl_seconds: Type.Integer() };

const LEASE = { lease_id: Id, generation: FencingToken, expires_at: Time, ...TIMING };

export const LeaseAnswer = Type.Object({
  ...LEASE,
  authorization_id: Type.Optional(Type.String({ description: 'The seat that an acquire from a pool got' })),
  proof: Type.Optional(Type.String({ description: 'A JWT, for an acquire or a heartbeat with a `nonce`' })),
});
export type LeaseAnswer = Static<typeof LeaseAnswer>;
export const ReleaseAnswer = Type.Object({ status: Type.Literal('released'), ...LEASE });
export const TransferAnswer = Type.Object({
  status: Type.Enum(['transfer_ready', 'transfer_pending']),
  retry_after: Time,
  ...TIMING,
});

export interface SeatAnswers {
  acquire: LeaseAnswer;
  heartbeat: LeaseAnswer;
  watch: LeaseAnswer;
  release: Static<typeof ReleaseAnswer>;
  transfer: Static<typeof TransferAnswer>;
}
export type SeatAnswer = SeatAnswers[keyof SeatAnswers];

const RECOVERY = {
  reason: 'recovery',
  detail: 'The database was recovered, so no seat is granted until any lease that it has forgotten must have ended.',
};

/** `windowEnd` is null where no holder is in the way, so that only a recovery is. */
export function conflict(now: number, windowEnd: number | null, heldUntil: number): Refusal {
  const times = { server_time: rfc3339(now), retry_after: rfc3339(Math.max(windowEnd ?? 0, heldUntil)) };
  return refuse('lease_conflict', windowEnd === null ? { ...times, ...RECOVERY } : times);
}

function borrowTooLong(limit: number): Refusal {
  const detail = limit > 0 ? `borrow_seconds must be <= ${limit}` : 'borrow_seconds is not allowed for this product';
  return refuse('invalid_request', { reason: 'borrow_too_long', detail });
}

export function leaseAnswer(
  { lease, refusal }: Decision<SeatEvent>,
  now: number,
  heldUntil: number,
  settings: LeaseSettings,
  borrowLimit: number,
): Outcome<LeaseAnswer> {
  const deadline = lease.expiresAt ?? now;
  if (refusal === 'borrow_too_long') return borrowTooLong(borrowLimit);
  if (refusal === 'recovery') return conflict(now, null, heldUntil);
  if (refusal === 'lease_conflict') {
    return lease.holder ? conflict(now, deadline, heldUntil) : conflict(now, null, Math.max(deadline, heldUntil));
  }
  if (refusal) return refuse(refusal);
  return {
    lease_id: lease.leaseId ?? '',
    generation: lease.generation,
    server_time: rfc3339(now),
    expires_at: rfc3339(deadline),
    heartbeat_after_seconds: settings.heartbeatSeconds,
    lease_ttl_seconds: settings.ttlSeconds,
  };
}

export function seatAnswer(
  kind: SeatAction['kind'],
  decision: Decision<SeatEvent>,
  now: number,
  heldUntil: number,
  settings: LeaseSettings,
  borrowLimit: number,
): Outcome<SeatAnswer> {
  const answer = leaseAnswer(decision, now, heldUntil, settings, borrowLimit);
  if (isRefusal(answer)) return answer;
  if (kind !== 'transfer') return kind === 'release' ? { status: 'released', ...answer } : answer;
  const { server_time, heartbeat_after_seconds, lease_ttl_seconds } = answer;
  const status = decision.accepted === 'unchanged' ? 'transfer_ready' : 'transfer_pending';
  const windowEnd = isWindowOpen(decision.lease, now) ? decision.lease.expiresAt : null;
  const retry_after = rfc3339(Math.max(windowEnd ?? now, heldUntil));
  return { status, server_time, retry_after, heartbeat_after_seconds, lease_ttl_seconds };
}
