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
    description:
      'Trust a grant for `expires_at − server_time`, less a margin, counted on your own clock from when you sent the ' +
      'request. After a long wait nothing may be left of that, so renew first. Every lock call is safe to repeat: a ' +
      "repeated acquire gets the first one's grant, and does not extend it.\n\n" +
      'Waiters at one server are served in order, and servers take turns. A waiter that hangs up is granted nothing. ' +
      'To wait longer, ask again at once with the same `holder`, which keeps its place.\n\n' +
      'Tokens need 64 bits, and skip numbers. They rise through a recovery too, after which acquires are refused for a ' +
      'time with the `reason` `recovery`, while holders keep renewing. Locks keep no history: within half a minute of ' +
      'its last use, nothing is left of a name.',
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
    description: 'A lock may be renewed for ever.',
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
    description:
      'Both are null while the lock is free. When the wait ends with no change, it answers with them as they are.',
    body: Observe,
    answer: Observation,
    async serve(call) {
      const { tokenHash, access, body } = call;
      const request = { kind: 'observe', tokenHash, access, body } as const;
      const seen = await (body.wait_seconds ? waits.observe(request, body.wait_seconds, call) : submit(request));
      return isRefusal(seen) ? seen : { token: seen.token, value: seen.value };
    },
  }),
  listLocks,
];
