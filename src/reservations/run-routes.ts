import Type from 'typebox';
import { isRefusal } from '../basics/refusals.ts';
import { isAdmin } from '../http/caller.ts';
import { operation } from '../http/operation.ts';
import { Strict } from '../http/schemas.ts';
import { answerWith, type Desk, readSettledRun } from './answer.ts';
import { cancelRun, checkIn } from './holding.ts';
import { NewRun, refuseMalformed } from './requests.ts';
import { findOwnRun, Run } from './runs.ts';
import { startRun } from './start.ts';
import { MAX_POLL_SECONDS, pollRun } from './waiting.ts';

const ON_A_RUN = { scopes: ['reservations'], refusals: ['run_not_found'], handlesRepeats: true } as const;

export function runOperations(desk: Desk) {
  return [
    operation({
      ...ON_A_RUN,
      method: 'POST',
      path: '/runs',
      summary: 'Acquire, renew, release or register, all together or not at all',
      body: NewRun,
      bodyLimitBytes: 2 * 1024 * 1024,
      answer: Run,
      refusals: ['run_not_found', 'lease_unavailable', 'idempotency_conflict'],
      run: async (tx, caller, { body, idempotencyKey }) =>
        refuseMalformed(body) ?? startRun(tx, desk, caller, { ...body, idempotencyKey }),
    }),
    operation({
      ...ON_A_RUN,
      method: 'GET',
      path: '/runs/:id',
      summary: "Show a run's record",
      orScope: 'admin',
      answer: Run,
      async run(tx, caller, { params }) {
        const run = await findOwnRun(tx, caller, params.id, { anyUser: isAdmin(caller) });
        return isRefusal(run) ? run : answerWith(tx, desk, await readSettledRun(tx, desk.wakeups, run.runId));
      },
    }),
    operation({
      ...ON_A_RUN,
      method: 'POST',
      path: '/runs/:id/wait',
      summary: 'Keep a waiting run in the queue, and take its keys when its turn comes',
      body: Strict({ timeout_seconds: Type.Optional(Type.Integer({ minimum: 0, maximum: MAX_POLL_SECONDS })) }),
      answer: Run,
      serve: (call) => pollRun(desk, call, call.params.id, call.body?.timeout_seconds ?? MAX_POLL_SECONDS),
    }),
    operation({
      ...ON_A_RUN,
      method: 'POST',
      path: '/runs/:id/cancel',
      summary: 'Leave the queue, and release whatever the run was granted',
      orScope: 'admin',
      answer: Run,
      run: (tx, caller, { params }) => cancelRun(tx, desk, caller, params.id),
    }),
    operation({
      ...ON_A_RUN,
      method: 'POST',
      path: '/runs/:id/check-in',
      summary: 'Say that a lineage is alive, and learn which keys it still holds',
      answer: Type.Object({ keys: Type.Array(Type.String()) }),
      run: (tx, caller, { params }) => checkIn(tx, caller, params.id),
    }),
  ];
}
