import Type from 'typebox';
import { listOperation, operation } from '../http/operation.ts';
import { NUMBERED_PAGING, Nullable, next_cursor, PAGING, Strict } from '../http/schemas.ts';
import { listLeases } from './context/listing.ts';
import { ReservationsView, viewerOf } from './context/views.ts';
import { declareSpace, listSpaces, Space } from './keys/spaces.ts';
import { HistoryEntry, listHistory } from './log/history.ts';
import { listQueue, QueueEntry } from './queue/listing.ts';
import { listPriorityLimits, Priority, PriorityLimit, setPriorityLimit } from './queue/priority.ts';
import { Prefix, Ttl } from './rules/requests.ts';

/** For an operation that shows reservations and makes no run. */
export const READ = { scopes: ['reservations'], orScope: 'admin', indexPlans: true } as const;
const UNDER_PREFIX = { prefix: Type.Optional(Prefix), ...PAGING };
export const NUMBERED = { ...UNDER_PREFIX, ...NUMBERED_PAGING };

export const reservationOperations = [
  operation({
    route: 'POST /admin/spaces',
    summary: 'Declare a space for keys',
    description: 'Its prefix ends in `/`. Spaces do not nest, and cannot be changed or removed',
    body: Strict({ prefix: Prefix, max_ttl_seconds: Type.Optional(Nullable(Ttl)) }),
    answer: Space,
    refusals: ['space_conflict'],
    run: (tx, _, { body }) => declareSpace(tx, body),
  }),
  listOperation({
    route: 'GET /admin/spaces',
    summary: 'List spaces',
    rows: { spaces: Space },
    read: listSpaces,
  }),
  listOperation({
    ...READ,
    route: 'GET /spaces',
    summary: 'List the spaces in which keys may lie',
    rows: { spaces: Space },
    read: listSpaces,
  }),
  operation({
    ...READ,
    route: 'GET /leases',
    summary: 'List held keys, registered prefixes and draining keys, as the caller may see them',
    description: 'Each page repeats the registrations that contain its keys. Only admins see an `owner`',
    query: Strict(UNDER_PREFIX),
    answer: Type.Object({ ...ReservationsView.properties, next_cursor }),
    run: (tx, caller, { query }) => listLeases(tx, viewerOf(caller), query),
  }),
  listOperation({
    ...READ,
    route: 'GET /leases/history',
    summary: 'List the action log, the newest first, as the caller may see it',
    description:
      'A `reason` is shown to its author, the evicted user, the owner and admins. Who acquired, renewed or released is ' +
      'shown to the owner and admins, and who did anything else to admins. An owner has this sight only from the start ' +
      'of their ownership. A page costs the same however long the log is, except under a prefix below the top level ' +
      'with over 256 keys and few recent entries, all of whose entries are read',
    query: Strict({ ...NUMBERED, key: Type.Optional(Prefix) }),
    rows: { entries: HistoryEntry },
    read: (tx, query, caller) => listHistory(tx, viewerOf(caller), query),
  }),
  listOperation({
    ...READ,
    route: 'GET /leases/queue',
    summary: 'List waiting runs, the earliest first, as the caller may see them',
    description: "The owner of a listed key and admins see a waiter's user and label, and its own user sees the label",
    query: Strict({ ...NUMBERED, mine: Type.Optional(Type.Boolean({ description: "Only the caller's" })) }),
    rows: { waiters: QueueEntry },
    read: (tx, query, caller) => listQueue(tx, viewerOf(caller), query),
  }),
  operation({
    route: 'PUT /admin/priority-limits/:user_id',
    summary: 'Set the highest priority that a user may ask for',
    body: Strict({ max_priority: Priority }),
    answer: PriorityLimit,
    refusals: ['user_not_found'],
    run: (tx, _, { params, body }) => setPriorityLimit(tx, params.user_id, body.max_priority),
  }),
  listOperation({
    route: 'GET /admin/priority-limits',
    summary: 'List the users who may ask for a priority',
    rows: { limits: PriorityLimit },
    read: listPriorityLimits,
  }),
];
