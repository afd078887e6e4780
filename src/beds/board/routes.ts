import Type from 'typebox';
import { isRefusal } from '../../basics/refusals.ts';
import type { Sql } from '../../db/sql.ts';
import { listOperation, operation } from '../../http/operation.ts';
import { Strict } from '../../http/schemas.ts';
import { viewerOf } from '../../reservations/context/views.ts';
import { readSubjects } from '../../reservations/log/search.ts';
import { READ } from '../../reservations/routes.ts';
import { BedName } from '../actions/action.ts';
import type { Inventory } from '../inventory/bed.ts';
import { keysOfBed, prefixOf } from '../inventory/bed-keys.ts';
import { type Inventories, latestVersion } from '../inventory/versions.ts';
import { BedView, BOARD_FILTER, Board, readBed, readBoard } from './board.ts';
import { listOwnRuns, OwnRun } from './mine.ts';
import { readUsage, Usage } from './usage.ts';

export function boardOperations(inventories: Inventories) {
  const latest = async (sql: Sql): Promise<Inventory> => inventories.read(sql, await latestVersion(sql));
  return [
    operation({
      ...READ,
      route: 'GET /beds',
      summary: 'List and count the beds as the caller may see them, without making a run',
      query: Strict(BOARD_FILTER),
      answer: Board,
      run: async (tx, caller, { query }) => readBoard(tx, viewerOf(caller), await latest(tx), query),
    }),
    listOperation({
      ...READ,
      route: 'GET /beds/mine',
      summary: "List the caller's runs that hold beds or wait for them",
      rows: { runs: OwnRun },
      read: (tx, query, { userId }) => listOwnRuns(tx, userId, query),
    }),
    operation({
      ...READ,
      route: 'GET /beds/status',
      summary: 'Show one bed as the caller may see it, without making a run',
      query: Strict({ bed: BedName }),
      answer: BedView,
      refusals: ['bed_not_found'],
      run: async (tx, caller, { query }) => readBed(tx, viewerOf(caller), await latest(tx), query.bed),
    }),
    operation({
      ...READ,
      route: 'GET /beds/usage',
      summary: 'Show how much a bed was held and how long runs waited for it, by default over the last day',
      description: 'Runs that gave up are not counted',
      query: Strict({ bed: BedName, period: Type.Optional(Type.Enum(['hour', 'day', 'week'])) }),
      answer: Usage,
      refusals: ['bed_not_found'],
      async run(tx, caller, { query }) {
        const bed = await readBed(tx, viewerOf(caller), await latest(tx), query.bed);
        if (isRefusal(bed)) return bed;
        // A device that was renamed or removed has left its use under its former key.
        const keys = new Set([...keysOfBed(bed), ...(await readSubjects(tx, prefixOf(bed.name)))]);
        return readUsage(tx, [...keys], query.period ?? 'day');
      },
    }),
  ];
}
