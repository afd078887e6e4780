import { listOperation, operation } from '../http/operation.ts';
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
    route: 'POST /admin/executors',
    summary: 'Declare an executor, and get its signing secret',
    body: NewExecutor,
    answer: ExecutorWithSecret,
    refusals: ['name_taken', 'application_not_found'],
    run: (tx, _, { body }) => createExecutor(tx, wakeups, body),
  }),
  listOperation({
    route: 'GET /admin/executors',
    summary: 'List executors',
    rows: { executors: Executor },
    read: listExecutors,
  }),
  operation({
    route: 'GET /admin/executors/:id',
    summary: 'Show an executor, by id or name',
    answer: Executor,
    refusals: ['executor_not_found'],
    run: (tx, _, { params }) => findExecutor(tx, params.id),
  }),
  operation({
    route: 'PATCH /admin/executors/:id',
    summary: 'Move or disable an executor',
    body: ExecutorChanges,
    answer: Executor,
    refusals: ['executor_not_found'],
    run: (tx, _, { params, body }) => updateExecutor(tx, params.id, body),
  }),
  operation({
    route: 'POST /admin/executors/:id/secret',
    summary: "Replace an executor's signing secret",
    description: 'The new one applies from the next attempt on, and the former one signs too for 24 h',
    answer: ExecutorWithSecret,
    refusals: ['executor_not_found'],
    run: (tx, _, { params }) => replaceSecret(tx, params.id),
  }),
];
