import Type, { type Static } from 'typebox';
import type { SeatEvent } from '../../../machines/lease/events.ts';
import { isWindowOpen } from '../../../machines/lease/lease.ts';
import type { Decision } from '../../../machines/lease/machine.ts';
import { Id, Time } from '../../http/schemas.ts';
import { type Outcome, refuse } from '../../refusals.ts';
import type { LeaseSettings } from '../../settings.ts';
import { rfc3339 } from '../../time.ts';
import { Generation, type SeatAction } from './requests.ts';

const TIMING = { server_time: Time, heartbeat_after_seconds: Type.Integer(), lease_ttl_seconds: Type.Integer() };

export const LeaseAnswer = Type.Object({ lease_id: Id, generation: Generation, expires_at: Time, ...TIMING });
export const ReleaseAnswer = Type.Object({ status: Type.Literal('released'), ...LeaseAnswer.properties });
export const TransferAnswer = Type.Object({
  status: Type.Enum(['transfer_ready', 'transfer_pending']),
  retry_after: Time,
  ...TIMING,
});

export interface SeatAnswers {
  acquire: Static<typeof LeaseAnswer>;
  heartbeat: Static<typeof LeaseAnswer>;
  watch: Static<typeof LeaseAnswer>;
  release: Static<typeof ReleaseAnswer>;
  transfer: Static<typeof TransferAnswer>;
}
export type SeatAnswer = SeatAnswers[keyof SeatAnswers];

export function seatAnswer(
  kind: SeatAction['kind'],
  { lease, accepted, refusal }: Decision<SeatEvent>,
  now: number,
  { heartbeatSeconds: heartbeat_after_seconds, ttlSeconds: lease_ttl_seconds }: LeaseSettings,
): Outcome<SeatAnswer> {
  const server_time = rfc3339(now);
  const expires_at = rfc3339(lease.expiresAt ?? now);
  if (refusal) return refuse(refusal, refusal === 'lease_conflict' ? { server_time, retry_after: expires_at } : {});
  if (kind === 'transfer') {
    const status = accepted === 'unchanged' ? 'transfer_ready' : 'transfer_pending';
    const retry_after = isWindowOpen(lease, now) ? expires_at : server_time;
    return { status, server_time, retry_after, heartbeat_after_seconds, lease_ttl_seconds };
  }
  const { leaseId, generation } = lease;
  const answer = {
    lease_id: leaseId ?? '',
    generation,
    server_time,
    expires_at,
    heartbeat_after_seconds,
    lease_ttl_seconds,
  };
  return kind === 'release' ? { ...answer, status: 'released' } : answer;
}
