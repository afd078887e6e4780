import Type from 'typebox';
import { invalid, type RefusalCode } from '../../basics/refusals.ts';
import { operation } from '../../http/operation.ts';
import { Id } from '../../http/schemas.ts';
import { MAX_POLL_SECONDS } from '../../wakeups/long-poll.ts';
import type { SubmitPool } from '../pools/batcher.ts';
import type { ProofSigner } from '../proofs/signer.ts';
import { LeaseAnswer, ReleaseAnswer, TransferAnswer } from './answers.ts';
import type { SubmitSeat } from './batcher.ts';
import type { SeatPolls } from './polls.ts';
import { Acquire, Challenge, Claim, Heartbeat, type PoolAcquire, Transfer as TransferBody } from './requests.ts';
import type { Transfer } from './transfer.ts';

export const SEAT_REFUSALS: RefusalCode[] = [
  'authorization_not_found',
  'unsupported_authorization_type',
  'authorization_inactive',
];
const RENEWAL_REFUSALS: RefusalCode[] = [...SEAT_REFUSALS, 'lease_stale', 'lease_revoked', 'lease_expired'];

const waitSeconds = (description: string): Type.TOptional<Type.TNumber> =>
  Type.Optional(Type.Number({ minimum: 0, maximum: MAX_POLL_SECONDS, description }));

export const seatOperations = (
  submitSeat: SubmitSeat,
  submitPool: SubmitPool,
  polls: SeatPolls,
  signer: ProofSigner,
  transfer: Transfer,
) => [
  operation({
    route: 'POST /auth/leases/acquire',
    summary: 'Take a seat, or any free seat of a pool, for one running instance',
    description:
      'From a pool, an instance never gets a second seat, and `lease_conflict` gives the earliest deadline. Send ' +
      "the answer's `authorization_id` to later calls. `borrow_seconds` over the product's limit is " +
      '`invalid_request` with the `reason` `borrow_too_long`, except in a retry. A process keeps up to 50,000 waits ' +
      'and watches open, at most half for one token, and none holds a database connection.',
    scopes: ['license:read', 'license:activate'],
    body: Type.Object({
      ...Acquire.properties,
      ...Challenge.properties,
      authorization_id: Type.Optional(Id),
      pool_id: Type.Optional(Type.String({ ...Id, description: 'In place of `authorization_id`' })),
      wait_seconds: waitSeconds('How long to wait for an open window to close. By default, not at all'),
    }),
    answer: LeaseAnswer,
    refusals: [
      ...RENEWAL_REFUSALS,
      'transfer_target_mismatch',
      'lease_conflict',
      'binding_limit_reached',
      'pool_not_found',
      'version_not_covered',
    ],
    serve(call) {
      const { body } = call;
      const topic = body.authorization_id ?? body.pool_id;
      if (!topic || (body.authorization_id && body.pool_id)) {
        return Promise.resolve(invalid('authorization_id is required, or else pool_id, but not both'));
      }
      const ask = (signal?: AbortSignal): ReturnType<SubmitPool> =>
        body.pool_id
          ? submitPool(call, body as PoolAcquire, signal)
          : submitSeat(call, { kind: 'acquire', body: body as Acquire, signal });
      return signer.addProof(body, body.wait_seconds ? polls.acquire(call, topic, body.wait_seconds, ask) : ask());
    },
  }),
  operation({
    route: 'POST /auth/leases/heartbeat',
    summary: 'Extend a lease',
    description:
      "The deadline becomes now plus the TTL, but never moves back, and never passes the licence's end with its " +
      "grace. A wrong field or a released lease is `lease_stale`, as is a pool's seat that someone else has had " +
      'since. A revoked lease, or one under transfer, is `lease_revoked`.',
    scopes: ['license:read'],
    body: Type.Object({ ...Heartbeat.properties, ...Challenge.properties }),
    answer: LeaseAnswer,
    refusals: RENEWAL_REFUSALS,
    serve: (call) => signer.addProof(call.body, polls.heartbeat(call, call.body)),
  }),
  operation({
    route: 'POST /auth/leases/watch',
    summary: 'Wait until a heartbeat would be refused, without extending the lease',
    scopes: ['license:read'],
    body: Type.Object({
      ...Claim.properties,
      wait_seconds: waitSeconds(
        'When to answer with the lease if nothing happens. By default the longest, and on a stream never',
      ),
    }),
    answer: LeaseAnswer,
    refusals: RENEWAL_REFUSALS,
    serve: (call) => polls.watch(call, call.body, call.body.wait_seconds),
  }),
  operation({
    route: 'POST /auth/leases/release',
    summary: 'Give the seat up, once the work has stopped',
    description: 'It may be repeated until someone else acquires.',
    scopes: ['license:read'],
    body: Claim,
    answer: ReleaseAnswer,
    refusals: [...SEAT_REFUSALS, 'lease_stale'],
    serve: (call) => submitSeat(call, { kind: 'release', body: call.body }),
  }),
  operation({
    route: 'POST /auth/leases/transfer',
    summary: 'Stop the holder from renewing, and keep the seat for another device',
    description:
      '`device_id` is the target, and replaces any earlier one. If it is not bound, its acquire unbinds the ' +
      'previous holder or, if that is gone and the bindings are full, the device least recently used. A transfer to ' +
      'the device that has the latest lease answers `transfer_ready` and changes nothing, so a late retry unseats ' +
      'nobody. Send `built_at`, so that a build which cannot run stops no other.',
    scopes: ['license:activate'],
    body: TransferBody,
    answer: TransferAnswer,
    refusals: [...SEAT_REFUSALS, 'version_not_covered', 'transfer_limit_reached'],
    serve: transfer,
  }),
];
