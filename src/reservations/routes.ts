import Type from 'typebox';
import { named } from '../db/pages.ts';
import { operation } from '../http/operation.ts';
import { Nullable, next_cursor, PAGING, Strict } from '../http/schemas.ts';
import { listLeases } from './context/listing.ts';
import { ReservationsView, viewerOf } from './context/views.ts';
import { declareSpace, listSpaces, Space } from './keys/spaces.ts';
import { HistoryEntry, listHistory } from './log/history.ts';
import { listQueue, QueueEntry } from './queue/listing.ts';
import { Prefix, Ttl } from './rules/requests.ts';

const READ = { method: 'GET', scopes: ['reservations'], orScope: 'admin', indexPlans: true } as const;
const SpacePage = Type.Object({ spaces: Type.Array(Space), next_cursor });
const UNDER_PREFIX = { prefix: Type.Optional(Prefix), ...PAGING };
const NUMBERED = { ...UNDER_PREFIX, cursor: Type.Optional(Type.String({ pattern: '^[0-9]{1,18}$' })) };

export const reservationOperations = [
  operation({
    method: 'POST',
    path: '/admin/spaces',
    summary: 'Declare a space for keys',
    scopes: ['admin'],
    body: Strict({ prefix: Prefix, max_ttl_seconds: Type.Optional(Nullable(Ttl)) }),
    answer: Space,
    refusals: ['space_conflict'],
    run: (tx, _, { body }) => declareSpace(tx, body),
  }),
  operation({
    method: 'GET',
    path: '/admin/spaces',
    summary: 'List spaces',
    scopes: ['admin'],
    query: Strict(PAGING),
    answer: SpacePage,
    run: async (tx, _, { query }) => named('spaces', await listSpaces(tx, query)),
  }),
  operation({
    ...READ,
    path: '/spaces',
    summary: 'List the spaces in which keys may lie',
    query: Strict(PAGING),
    answer: SpacePage,
    run: async (tx, _, { query }) => named('spaces', await listSpaces(tx, query)),
  }),
  operation({
    ...READ,
    path: '/leases',
    summary: 'List held keys, registered prefixes and draining keys, as the caller may see them',
    query: Strict(UNDER_PREFIX),
    answer: Type.Object({ ...ReservationsView.properties, next_cursor }),
    run: (tx, caller, { query }) => listLeases(tx, viewerOf(caller), query),
  }),
  operation({
    ...READ,
    path: '/leases/history',
    summary: 'List the action log, the newest first, as the caller may see it',
    query: Strict({ ...NUMBERED, key: Type.Optional(Prefix) }),
    answer: Type.Object({ entries: Type.Array(HistoryEntry), next_cursor }),
    run: async (tx, caller, { query }) => named('entries', await listHistory(tx, viewerOf(caller), query)),
  }),
  operation({
    ...READ,
    path: '/leases/queue',
    summary: 'List waiting runs, the earliest first, as the caller may see them',
    query: Strict(NUMBERED),
    answer: Type.Object({ waiters: Type.Array(QueueEntry), next_cursor }),
    run: async (tx, caller, { query }) => named('waiters', await listQueue(tx, viewerOf(caller), query)),
  }),
];
