import Type from 'typebox';
import { isRefusal, type Refusal, refuse } from '../basics/refusals.ts';
import type { Sql } from '../db/sql.ts';
import { operation } from '../http/operation.ts';
import { Nothing, Strict } from '../http/schemas.ts';
import type { RunInterpreter } from '../reservations/answer.ts';
import { RUN_OPTIONS } from '../reservations/requests.ts';
import { Run } from '../reservations/runs.ts';
import { startAction } from '../reservations/start.ts';
import type { Wakeups } from '../wakeups/wakeups.ts';
import { Report } from './actions/action.ts';
import { BED_ACTIONS, recordedName } from './interpreter.ts';
import { readOwned } from './owned.ts';

function noTimeLimit(what: string): Refusal {
  return refuse('invalid_request', {
    detail: `${what} does not apply to beds.`,
    fix: 'Beds have no time limit and are released by their run: release the bed once its jobs have ended.',
  });
}

/** Adds the user's own beds to the inputs that the record keeps. */
function withOwned(interpreter: RunInterpreter<Report>, userId: string): RunInterpreter<Report> {
  async function inputs(sql: Sql): Promise<Record<string, unknown>> {
    const [others, owned] = await Promise.all([interpreter.inputs(sql), readOwned(sql, userId)]);
    return { ...others, owned };
  }
  return { ...interpreter, inputs };
}

const COMMON_FIELDS = {
  predecessor: RUN_OPTIONS.predecessor,
  label: RUN_OPTIONS.label,
  hours: Type.Optional(Type.Unknown({ description: 'Always refused: beds have no time limit' })),
};

export function bedOperations(wakeups: Wakeups, interpreter: RunInterpreter<Report>) {
  const common = { method: 'POST', scopes: ['reservations'], handlesRepeats: true } as const;
  const actions = Object.entries(BED_ACTIONS).map(([name, action]) =>
    operation({
      ...common,
      path: `/beds/${name}`,
      summary: action.summary,
      body: Strict({ ...action.fields, ...COMMON_FIELDS }),
      answer: Type.Object({ ...Run.properties, ...Report.properties }),
      refusals: [...action.refusals, 'run_not_found', 'idempotency_conflict'],
      async run(tx, caller, { body: { label, hours, ...parameters }, idempotencyKey }) {
        if (hours !== undefined) return noTimeLimit('hours');
        const reader = action.wantsOwned?.(parameters) ? withOwned(interpreter, caller.userId) : interpreter;
        const run = await startAction(tx, wakeups, caller, reader, {
          name: recordedName(name),
          parameters,
          predecessor: parameters.predecessor,
          wait_seconds: 'wait_seconds' in parameters ? Number(parameters.wait_seconds) : undefined,
          label,
          idempotencyKey,
        });
        return isRefusal(run) && action.reword ? action.reword(parameters, run) : run;
      },
    }),
  );
  const extend = operation({
    ...common,
    path: '/beds/extend',
    summary: 'Always refused: beds have no time limit',
    answer: Nothing,
    run: async () => noTimeLimit('extend'),
  });
  return [...actions, extend];
}
