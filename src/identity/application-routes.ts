import Type from 'typebox';
import { named } from '../db/pages.ts';
import { operation } from '../http/operation.ts';
import { Name, next_cursor, PAGING, Strict } from '../http/schemas.ts';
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

export const applicationOperations = ({ wakeups }: Services) => [
  operation({
    method: 'POST',
    path: '/admin/applications',
    summary: 'Register an application',
    scopes: ['admin'],
    body: NewApplication,
    answer: Application,
    run: (tx, _, { body }) => createApplication(tx, body),
  }),
  operation({
    method: 'GET',
    path: '/admin/applications',
    summary: 'List applications',
    scopes: ['admin'],
    query: Strict({ name: Type.Optional(Name), ...PAGING }),
    answer: Type.Object({ applications: Type.Array(Application), next_cursor }),
    run: async (tx, _, { query }) => named('applications', await listApplications(tx, query)),
  }),
  operation({
    method: 'GET',
    path: '/admin/applications/:id',
    summary: 'Show an application',
    scopes: ['admin'],
    answer: Application,
    refusals: ['application_not_found'],
    run: (tx, _, { params }) => findApplication(tx, params.id),
  }),
  operation({
    method: 'PATCH',
    path: '/admin/applications/:id',
    summary: 'Change, disable or restore an application',
    scopes: ['admin'],
    body: ApplicationChanges,
    answer: Application,
    refusals: ['application_not_found'],
    run: (tx, _, { params, body }) => updateApplication(tx, wakeups, params.id, body),
  }),
];
