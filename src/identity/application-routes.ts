import { listOperation, operation } from '../http/operation.ts';
import { Name, Paged } from '../http/schemas.ts';
import type { Services } from '../runtime/services.ts';
import {
  Application,
  ApplicationChanges,
  createApplication,
  findApplication,
  listApplications,
  NewApplication,
  updateApplication,
} from './applications.ts';
import { MAX_LOGO_BYTES } from './brand.ts';

export const applicationOperations = ({ wakeups }: Services) => [
  operation({
    route: 'POST /admin/applications',
    summary: 'Register an application',
    body: NewApplication,
    answer: Application,
    run: (tx, _, { body }) => createApplication(tx, body),
  }),
  listOperation({
    route: 'GET /admin/applications',
    summary: 'List applications',
    query: Paged({ name: Name }),
    rows: { applications: Application },
    read: listApplications,
  }),
  operation({
    route: 'GET /admin/applications/:id',
    summary: 'Show an application',
    answer: Application,
    refusals: ['application_not_found'],
    run: (tx, _, { params }) => findApplication(tx, params.id),
  }),
  operation({
    route: 'PATCH /admin/applications/:id',
    summary: 'Change, disable or restore an application',
    body: ApplicationChanges,
    bodyLimitBytes: 2 * MAX_LOGO_BYTES,
    answer: Application,
    refusals: ['application_not_found'],
    run: (tx, _, { params, body }) => updateApplication(tx, wakeups, params.id, body),
  }),
];
