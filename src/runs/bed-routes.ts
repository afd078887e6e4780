import Type, { type Static, type TObject } from 'typebox';
import { isRefusal, type Refusal, refuse } from '../basics/refusals.ts';
import { BedReport } from '../beds/actions/action.ts';
import { actionNamed, BED_ACTIONS, type BedActionName, recordedName } from '../beds/actions/actions.ts';
import { type Operation, operation } from '../http/operation.ts';
import { Nothing, Strict } from '../http/schemas.ts';
import { RUN_OPTIONS, termsOf } from '../reservations/rules/requests.ts';
import { Run } from '../reservations/runs.ts';
import type { RunServices } from './answer.ts';
import { startRun } from './start.ts';

function noTimeLimit(what: string): Refusal {
  return refuse('invalid_request', {
    detail: `${what} does not apply to beds.`,
    fix: 'Beds have no time limit and are released by their run: release the bed once its jobs have ended.',
  });
}

const COMMON_FIELDS = {
  predecessor: RUN_OPTIONS.predecessor,
  label: RUN_OPTIONS.label,
  hours: Type.Optional(Type.Unknown({ description: 'Always refused: beds have no time limit' })),
};

export const BedRun = Type.Object({ ...Run.properties, ...BedReport.properties });
const COMMON = { scopes: ['reservations'], handlesRepeats: true, indexPlans: true } as const;

type BedOperation = {
  [Name in BedActionName]: Operation<
    `POST /beds/${Name}`,
    Static<TObject<(typeof BED_ACTIONS)[Name]['fields']>> & Static<TObject<typeof COMMON_FIELDS>>,
    undefined,
    Static<typeof BedRun>
  >;
}[BedActionName];

function bedOperation(services: RunServices, name: BedActionName): BedOperation {
  const action = actionNamed(recordedName(name));
  return operation({
    ...COMMON,
    route: `POST /beds/${name}`,
    summary: action.summary,
    body: Strict({ ...action.fields, ...COMMON_FIELDS }),
    answer: BedRun,
    changesNothing: action.readOnly,
    refusals: [...(action.refusals ?? (['bed_not_found', 'lease_unavailable'] as const)), 'run_not_found'],
    async run(tx, caller, { body: { label, hours, ...parameters }, idempotencyKey }) {
      if (hours !== undefined) return noTimeLimit('hours');
      const run = await startRun(tx, services, caller, {
        name: recordedName(name),
        parameters,
        predecessor: parameters.predecessor,
        wait_seconds: 'wait_seconds' in parameters ? Number(parameters.wait_seconds) : undefined,
        terms: { checks_in: false, ...termsOf(parameters) },
        label,
        idempotencyKey,
      });
      // An action's run has its report, a repeated one too: a repeat names the same action.
      return isRefusal(run) ? (action.reword?.(parameters, run) ?? run) : (run as Static<typeof BedRun>);
    },
  }) as BedOperation;
}

export function bedOperations(services: RunServices) {
  return [
    ...(Object.keys(BED_ACTIONS) as BedActionName[]).map((name) => bedOperation(services, name)),
    operation({
      ...COMMON,
      route: 'POST /beds/extend',
      summary: 'Always refused: beds have no time limit',
      body: Type.Object({}, { description: 'Any fields' }),
      answer: Nothing,
      run: async () => noTimeLimit('extend'),
    }),
  ];
}
