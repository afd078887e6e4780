import { invalid, isRefusal } from '../basics/refusals.ts';
import { operation } from '../http/operation.ts';
import { listLocks } from './listing.ts';
import {
  Acquire,
  Check,
  Claim,
  Grant,
  MAX_VALUE_BYTES,
  Observation,
  Observe,
  type SubmitLock,
  Validity,
} from './requests.ts';
import type { LockWaits } from './waits.ts';

const COMMON = { scopes: ['locks'], handlesRepeats: true } as const;

export const lockOperations = (submit: SubmitLock, waits: LockWaits) => [
  operation({
    ...COMMON,
    route: 'POST /locks/acquire',
    summary: 'Take a lock, at once or in turn',
    body: Acquire,
    answer: Grant,
    refusals: ['lock_held'],
    serve(call) {
      const { tokenHash, access, body } = call;
      if (body.value && Buffer.byteLength(body.value) > MAX_VALUE_BYTES) {
        return Promise.resolve(invalid(`value must not have more than ${MAX_VALUE_BYTES} bytes`));
      }
      const request = { kind: 'acquire', tokenHash, access, body, call } as const;
      return body.wait_seconds ? waits.acquire(request, body.wait_seconds) : submit(request);
    },
  }),
  operation({
    ...COMMON,
    route: 'POST /locks/renew',
    summary: 'Keep a lock for its TTL from now',
    body: Claim,
    answer: Grant,
    refusals: ['lock_lost'],
    serve: ({ tokenHash, access, body }) => submit({ kind: 'renew', tokenHash, access, body }),
  }),
  operation({
    ...COMMON,
    route: 'POST /locks/release',
    summary: 'Give a lock up, once the work has stopped',
    body: Claim,
    answer: Grant,
    refusals: ['lock_lost'],
    serve: ({ tokenHash, access, body }) => submit({ kind: 'release', tokenHash, access, body }),
  }),
  operation({
    ...COMMON,
    route: 'POST /locks/check',
    summary: "Ask whether a token is that of the lock's present holder",
    body: Check,
    answer: Validity,
    serve: ({ tokenHash, access, body }) => submit({ kind: 'check', tokenHash, access, body }),
  }),
  operation({
    ...COMMON,
    route: 'POST /locks/observe',
    summary: "Read a lock's token and value, or wait until its token differs from the one given",
    body: Observe,
    answer: Observation,
    async serve(call) {
      const { tokenHash, access, body } = call;
      const request = { kind: 'observe', tokenHash, access, body } as const;
      const seen = await (body.wait_seconds
        ? waits.observe(request, body.wait_seconds, call)
        : submit(request));
      return isRefusal(seen) ? seen : { token: seen.token, value: seen.value };
    },
  }),
  listLocks,
];
