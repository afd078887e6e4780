import Type from 'typebox';
import { type Operation, operation } from '../../http/operation.ts';
import { Id, Nullable, Strict, Time } from '../../http/schemas.ts';
import type { RefusalCode } from '../../refusals.ts';
import { LeaseAnswer, ReleaseAnswer, TransferAnswer } from './answers.ts';
import type { SeatDesk } from './desk.ts';
import { checkFence } from './fence.ts';
import { Attempt, Claim, Generation, Target } from './requests.ts';

export const SEAT_REFUSALS: RefusalCode[] = [
  'authorization_not_found',
  'unsupported_authorization_type',
  'authorization_inactive',
];
const RENEWAL_REFUSALS: RefusalCode[] = [...SEAT_REFUSALS, 'lease_stale', 'lease_revoked', 'lease_expired'];

export const seatOperations = (desk: SeatDesk): Operation[] => [
  operation({
    method: 'POST',
    path: '/auth/leases/acquire',
    summary: 'Take the seat for one running instance',
    scopes: ['license:read', 'license:activate'],
    body: Attempt,
    answer: LeaseAnswer,
    refusals: [...RENEWAL_REFUSALS, 'transfer_target_mismatch', 'lease_conflict', 'binding_limit_reached'],
    serve: (call) => desk(call, { kind: 'acquire', body: call.body }),
  }),
  operation({
    method: 'POST',
    path: '/auth/leases/heartbeat',
    summary: 'Extend a lease',
    scopes: ['license:read'],
    body: Claim,
    answer: LeaseAnswer,
    refusals: RENEWAL_REFUSALS,
    serve: (call) => desk(call, { kind: 'heartbeat', body: call.body }),
  }),
  operation({
    method: 'POST',
    path: '/auth/leases/release',
    summary: 'Give the seat up, once the work has stopped',
    scopes: ['license:read'],
    body: Claim,
    answer: ReleaseAnswer,
    refusals: [...SEAT_REFUSALS, 'lease_stale'],
    serve: (call) => desk(call, { kind: 'release', body: call.body }),
  }),
  operation({
    method: 'POST',
    path: '/auth/leases/transfer',
    summary: 'Stop the holder from renewing, and keep the seat for another device',
    scopes: ['license:activate'],
    body: Target,
    answer: TransferAnswer,
    refusals: SEAT_REFUSALS,
    serve: (call) => desk(call, { kind: 'transfer', body: call.body }),
  }),
  operation({
    method: 'POST',
    path: '/fence/check',
    summary: 'Ask whether a generation of a seat may act now',
    scopes: ['fence:check'],
    body: Strict({ authorization_id: Id, generation: Generation }),
    answer: Type.Object({ valid: Type.Boolean(), expires_at: Nullable(Time) }),
    handlesRepeats: true,
    run: (tx, caller, { body }) => checkFence(tx, caller, body),
  }),
];
