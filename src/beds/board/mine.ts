/** The runs by which a user holds beds or waits for them. */
import Type, { type Static } from 'typebox';
import { type Page, type PageRequest, readPage } from '../../db/pages.ts';
import type { Transaction } from '../../db/transaction.ts';
import { Id, Nullable, Time } from '../../http/schemas.ts';
import { under } from '../../reservations/keys/names.ts';
import { readPositions } from '../../reservations/queue/position.ts';
import { keysOf, type Request } from '../../reservations/rules/requests.ts';
import type { Acquire } from '../actions/acquire-parameters.ts';
import { wantedBy } from '../actions/acquire-report.ts';
import { BED_SPACE, bedsOf } from '../inventory/bed-keys.ts';

export const OwnRun = Type.Object({
  run_id: Id,
  state: Type.Enum(['holding', 'waiting']),
  beds: Type.Array(Type.String(), { description: 'Those that it holds, in whole or in part' }),
  keys: Type.Array(Type.String(), { description: 'Their keys' }),
  waits_for: Nullable(Type.String({ description: 'In words' })),
  position: Nullable(Type.Integer()),
  since: Time,
  label: Nullable(Type.String()),
});
type OwnRun = Static<typeof OwnRun>;

interface Row extends Pick<OwnRun, 'run_id' | 'state' | 'keys' | 'since' | 'label'> {
  readonly parameters: Acquire | null;
  readonly requests: Request[];
}

const { from, to } = under(BED_SPACE);
const OF_A_BED = `key >= '${from}' and key < '${to}'`;

const HOLDING_OR_WAITING = `
  select run_id, state, keys, coalesce(granted_at, created_at) as since, label, action -> 'parameters' as parameters, requests
  from (
    select origin::id as run_id, 'holding' as state, array_agg(key::text order by key) as keys, min(granted_at) as granted_at
    from holdings h, lateral (select origin, granted_at from leases where key = h.key limit 1) lease
    where ${OF_A_BED} group by origin
    union all
    select run_id, 'waiting', '{}', null from waiters w
    where lapses_at > (select served_ms()) and exists (select from wants where ticket = w.ticket and ${OF_A_BED})) found,
  lateral (select user_id, created_at, label, action, requests from runs where id = run_id limit 1) run`;

export async function listOwnRuns(tx: Transaction, userId: string, paging: PageRequest): Promise<Page<OwnRun>> {
  const listing = { select: HOLDING_OR_WAITING, where: { 'user_id = ?': userId }, orderBy: 'run_id', ascending: true };
  const page = await readPage<Row>(tx, listing, paging);
  const positions = await readPositions(
    tx,
    page.rows.map(({ run_id }) => run_id),
  );
  const rows = page.rows.map(({ parameters, requests, ...run }) => ({
    ...run,
    beds: bedsOf(run.keys),
    waits_for: run.state === 'waiting' ? wantedBy(parameters ?? { keys: keysOf(requests) }) : null,
    position: positions.get(run.run_id) ?? null,
  }));
  return { ...page, rows };
}
