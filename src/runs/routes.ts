import Type from 'typebox';
import { isRefusal } from '../basics/refusals.ts';
import { isAdmin } from '../http/caller.ts';
import { operation } from '../http/operation.ts';
import { Id, Nullable, Strict } from '../http/schemas.ts';
import { findUser } from '../identity/users.ts';
import { MAX_KEYS_IN_RUN, NewRun, Prefix, Reason, refuseMalformed, termsOf } from '../reservations/rules/requests.ts';
import { findOwnRun } from '../reservations/runs.ts';
import { MAX_POLL_SECONDS } from '../wakeups/long-poll.ts';
import { answerWith, RunAnswer, type RunServices, readSettledRun } from './answer.ts';
import { cancelRun } from './cancel.ts';
import { CheckIn, Held, serveCheckIn } from './check-in.ts';
import type { KeepAlives } from './keep-alive.ts';
import { pollRun } from './poll.ts';
import { MAX_POSITION, startRun } from './start.ts';

const RUN_BYTES = 2 * 1024 * 1024;
const ON_A_RUN = {
  scopes: ['reservations'],
  refusals: ['run_not_found'],
  handlesRepeats: true,
  indexPlans: true,
} as const;

export function runOperations(services: RunServices, keepAlives: KeepAlives) {
  return [
    operation({
      ...ON_A_RUN,
      route: 'POST /runs',
      summary: 'Acquire, renew, release or register, all together or not at all',
      description:
        'An `acquire` leaves a key that the lineage already holds as it is. `release` and `force_release` take `keys`, ' +
        `and \`register\` and \`unregister\` a \`prefix\`. A run names up to ${MAX_KEYS_IN_RUN} keys, and up to ${MAX_POSITION} runs wait for the same ones. ` +
        'A repeat with the same `Idempotency-Key` answers the first run as it is now. A refused run leaves no record, ' +
        'so its repeat is decided afresh',
      body: NewRun,
      bodyLimitBytes: RUN_BYTES,
      answer: RunAnswer,
      refusals: ['run_not_found', 'lease_unavailable', 'bed_not_found'],
      run: async (tx, caller, { body, idempotencyKey }) =>
        refuseMalformed(body) ?? startRun(tx, services, caller, { ...body, terms: termsOf(body), idempotencyKey }),
    }),
    operation({
      ...ON_A_RUN,
      route: 'GET /runs/:id',
      summary: "Show a run's record, to its user or an admin",
      orScope: 'admin',
      answer: RunAnswer,
      async run(tx, caller, { params }) {
        const run = await findOwnRun(tx, caller, params.id, { anyUser: isAdmin(caller) });
        return isRefusal(run) ? run : answerWith(tx, services, await readSettledRun(tx, services.wakeups, run.runId));
      },
    }),
    operation({
      ...ON_A_RUN,
      route: 'POST /runs/:id/wait',
      summary: 'Keep a waiting run in the queue, and take its keys when its turn comes',
      description:
        'It answers once the run stops waiting, or after `timeout_seconds`, by default the longest. A waiter lapses ' +
        'after 30 s with no poll, or at the end of its `wait_seconds`. Time during which no server is up does not ' +
        'count, nor does an outage of the database past its first 5 s',
      body: Strict({ timeout_seconds: Type.Optional(Type.Integer({ minimum: 0, maximum: MAX_POLL_SECONDS })) }),
      answer: RunAnswer,
      changesNothing: true,
      serve: (call) =>
        pollRun(services, keepAlives, call, call.params.id, call.body?.timeout_seconds ?? MAX_POLL_SECONDS),
    }),
    operation({
      ...ON_A_RUN,
      route: 'POST /runs/:id/cancel',
      summary: 'Leave the queue, and release whatever the run was granted, as its user or an admin',
      orScope: 'admin',
      answer: RunAnswer,
      run: (tx, caller, { params }) => cancelRun(tx, services, caller, params.id),
    }),
    operation({
      ...ON_A_RUN,
      route: 'POST /runs/:id/check-in',
      summary: 'Say that a lineage is alive, and learn which keys it still holds',
      body: CheckIn,
      bodyLimitBytes: RUN_BYTES,
      answer: Held,
      changesNothing: true,
      serve: (call) => serveCheckIn(services.wakeups, call),
    }),
    operation({
      route: 'POST /admin/registrations',
      summary: 'Give a prefix to a user, whether or not it has an owner',
      body: Strict({ prefix: Prefix, owner_id: Id, reason: Reason }),
      answer: Type.Object({ prefix: Type.String(), owner_id: Id, previous_owner_id: Nullable(Id), run_id: Id }),
      refusals: ['user_not_found', 'lease_unavailable'],
      indexPlans: true,
      async run(tx, caller, { body }) {
        const { prefix, owner_id } = body;
        const owner = await findUser(tx, owner_id);
        if (isRefusal(owner)) return owner;
        const run = await startRun(tx, services, caller, { requests: [{ op: 'assign', ...body }] });
        if (isRefusal(run)) return run;
        const previous = run.lease_context.registrations.find((each) => each.prefix === prefix);
        return { prefix, owner_id, previous_owner_id: previous?.owner?.user_id ?? null, run_id: run.run_id };
      },
    }),
  ];
}
