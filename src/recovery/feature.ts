import { readPage } from '../db/pages.ts';
import { type Feature, listOperation } from '../http/operation.ts';
import { NUMBERED_PAGING, Strict } from '../http/schemas.ts';
import { INCIDENT_FIELDS, Incident } from './incidents.ts';

export const recovery = {
  operations: [
    listOperation({
      route: 'GET /admin/incidents',
      summary: "List the database's failovers, restores and clock steps, the newest first",
      query: Strict(NUMBERED_PAGING),
      rows: { incidents: Incident },
      read: (sql, page) =>
        readPage<Incident>(sql, { select: `select ${INCIDENT_FIELDS} from incidents`, orderBy: 'position' }, page),
    }),
  ],
} satisfies Feature;
