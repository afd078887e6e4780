import Type, { type Static } from 'typebox';
import { type Acquire, demandsIn } from '../../beds/actions/acquire-parameters.ts';
import { wantedBy } from '../../beds/actions/acquire-report.ts';
import { listOperation } from '../../http/operation.ts';
import { Nullable, Strict } from '../../http/schemas.ts';
import { indexBy } from '../../reservations/context/rows.ts';
import { viewerOf } from '../../reservations/context/views.ts';
import { listQueue, QueueEntry } from '../../reservations/queue/listing.ts';
import { readPositions } from '../../reservations/queue/position.ts';
import { NUMBERED, READ } from '../../reservations/routes.ts';

const Waiter = Type.Object({
  ...QueueEntry.properties,
  stalled: Type.Boolean({ description: 'A closure keeps it out, so it counts in no position' }),
  choice: Nullable(Type.String({ description: 'What it asked for, if that leaves a choice among its keys' })),
});
export type Waiter = Static<typeof Waiter>;

const READ_DETAILS = `
  select run_id as run, stalled, (select action -> 'parameters' from runs where id = run_id) as parameters
  from waiters where run_id = any($1)`;

export const queueOperation = listOperation({
  ...READ,
  route: 'GET /console/queue',
  summary: 'List waiting runs with what they asked for, and their positions among those that can be served',
  query: Strict({ ...NUMBERED, mine: Type.Optional(Type.Boolean()) }),
  rows: { waiters: Waiter },
  async read(tx, query, caller) {
    const page = await listQueue(tx, viewerOf(caller), query);
    const runs = page.rows.map(({ run }) => run);
    const [details, positions] = await Promise.all([
      tx.query<{ run: string; stalled: boolean; parameters: Acquire | null }>(READ_DETAILS, [runs]),
      readPositions(tx, runs, { skipStalled: true }),
    ]);
    const detailsOf = indexBy(details, 'run');
    const rows = page.rows.map((entry) => {
      const { stalled = false, parameters } = detailsOf.get(entry.run) ?? {};
      const choice = parameters && demandsIn(parameters).length > 0 ? wantedBy(parameters) : null;
      return { ...entry, position: positions.get(entry.run) ?? entry.position, stalled, choice };
    });
    return { ...page, rows };
  },
});
