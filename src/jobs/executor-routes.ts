import Type from 'typebox';
import { named } from '../db/pages.ts';
import { operation } from '../http/operation.ts';
import { next_cursor, PAGING, Strict } from '../http/schemas.ts';
import type { Wakeups } from '../wakeups/wakeups.ts';
import {
  createExecutor,
  Executor,
  ExecutorChanges,
  ExecutorWithSecret,
  findExecutor,
  listExecutors,
  NewExecutor,
  replaceSecret,
  updateExecutor,
} from './executors.ts';

export const executorOperations = (wakeups: Wakeups) => [
  operation({
    method: 'POST',
    path: '/admin/executors',
    summary: 'Declare an executor, and get its signing secret',
    scopes: ['admin'],
    body: NewExecutor,
    answer: ExecutorWithSecret,
    refusals: ['name_taken', 'application_not_found'],
    run: (tx, _, { body }) => createExecutor(tx, wakeups, body),
  }),
  operation({
    method: 'GET',
    path: '/admin/executors',
    summary: 'List executors',
    scopes: ['admin'],
    query: Strict(PAGING),
    answer: Type.Object({ executors: Type.Array(Executor), next_cursor }),
    run: async (tx, _, { query }) => named('executors', await listExecutors(tx, query)),
  }),
  operation({
    method: 'GET',
    path: '/admin/executors/:id',
    summary: 'Show an executor, by id or name',
    scopes: ['admin'],
    answer: Executor,
    refusals: ['executor_not_found'],
    run: (tx, _, { params }) => findExecutor(tx, params.id),
  }),
  operation({
    method: 'PATCH',
    path: '/admin/executors/:id',
    summary: 'Move or disable an executor',
    scopes: ['admin'],
    body: ExecutorChanges,
    answer: Executor,
    refusals: ['executor_not_found'],
    run: (tx, _, { params, body }) => updateExecutor(tx, params.id, body),
  }),
  operation({
    method: 'POST',
    path: '/admin/executors/:id/secret',
    summary: "Replace an executor's signing secret",
    scopes: ['admin'],
    answer: ExecutorWithSecret,
    refusals: ['executor_not_found'],
    run: (tx, _, { params }) => replaceSecret(tx, params.id),
  }),
];
