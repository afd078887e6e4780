/** The action log and the queue, as a user may see them. */
import Type, { type Static } from 'typebox';
import { planOnIndexes } from '../db/index-plans.ts';
import { DEFAULT_PAGE_SIZE, type Page, type PageRequest, readPage } from '../db/pages.ts';
import type { Sql } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { Id, Nullable, Time } from '../http/schemas.ts';
import { findEntries } from './log-search.ts';
import { exactly, pathsTo } from './names.ts';
import { POSITION } from './queue.ts';
import { indexBy, readRegistrations } from './read-world.ts';
import { hasOwnersPowers, type Viewer } from './world.ts';

const KEYS_SHOWN_OF_A_WAITER = 100;
const WHO = { user_id: Type.Optional(Id), user_name: Type.Optional(Nullable(Type.String())) };

export const HistoryEntry = Type.Object({
  entry: Type.Integer(),
  at: Time,
  op: Type.String(),
  subject: Type.String({ description: 'A key or a prefix' }),
  run: Id,
  mine: Type.Boolean(),
  until: Nullable(Time),
  previous_run: Nullable(Id),
  reason: Type.Optional(Nullable(Type.String())),
  ...WHO,
  owner_id: Type.Optional(Nullable(Id)),
  previous_owner_id: Type.Optional(Nullable(Id)),
});
export type HistoryEntry = Static<typeof HistoryEntry>;

export const QueueEntry = Type.Object({
  ticket: Type.Integer(),
  run: Id,
  position: Type.Integer(),
  since: Time,
  keys: Type.Array(Type.String(), {
    description: `The first ${KEYS_SHOWN_OF_A_WAITER} that it wants under the prefix`,
  }),
  mine: Type.Boolean(),
  label: Type.Optional(Nullable(Type.String())),
  ...WHO,
});
export type QueueEntry = Static<typeof QueueEntry>;

async function readOversight(sql: Sql, viewer: Viewer, names: string[]): Promise<(name: string) => boolean> {
  const registrations = indexBy(await readRegistrations(sql, pathsTo(names).map(exactly)), 'prefix');
  return (name) => hasOwnersPowers({ registrations }, viewer, name);
}

const BY_A_HOLDER = ['acquire', 'renew', 'release'];

/**
 * An owner learns who held its keys. The other entries are the acts of owners, whose names are for admins alone.
 * A reason is also shown to whoever gave it, and to whoever lost a lease for it.
 */
export async function listHistory(
  tx: Transaction,
  viewer: Viewer,
  filter: PageRequest & { prefix?: string; key?: string },
): Promise<Page<HistoryEntry>> {
  planOnIndexes(tx);
  const { limit = DEFAULT_PAGE_SIZE, cursor } = filter;
  const page = await readPage<Required<HistoryEntry> & { evicted: string | null }>(
    tx,
    {
      select: `
        select id as entry, at, op, subject, run_id as run, until, previous_run, reason, user_id, owner_id,
          previous_owner_id, (select name from users where id = log.user_id) as user_name,
          (select user_id from runs where id = log.previous_run) as evicted
        from action_log log`,
      where: { 'id = any(?)': await findEntries(tx, filter, limit + 1, cursor) },
      orderBy: 'id',
      cursorField: 'entry',
    },
    { limit },
  );
  const oversees = await readOversight(
    tx,
    viewer,
    page.rows.map(({ subject }) => subject),
  );
  const rows = page.rows.map(({ reason, user_id, user_name, owner_id, previous_owner_id, evicted, ...entry }) => {
    const mine = user_id === viewer.userId;
    const owns = oversees(entry.subject);
    return {
      ...entry,
      mine,
      ...((mine || owns || evicted === viewer.userId) && { reason }),
      ...((viewer.admin || (owns && BY_A_HOLDER.includes(entry.op))) && { user_id, user_name }),
      ...(viewer.admin && { owner_id, previous_owner_id }),
    };
  });
  return { ...page, rows };
}

export async function listQueue(
  tx: Transaction,
  viewer: Viewer,
  { prefix = '', ...paging }: PageRequest & { prefix?: string },
): Promise<Page<QueueEntry>> {
  planOnIndexes(tx);
  const page = await readPage<Required<QueueEntry>>(
    tx,
    {
      select: `
        select ticket, run_id as run, ${POSITION} as position, created_at as since, label, w.user_id,
          (select name from users where id = w.user_id) as user_name
        from waiters w, lateral (select created_at, label from runs where id = run_id limit 1) run`,
      where: {
        'lapses_at > (select served_ms()) and exists (select from wants where ticket = w.ticket and starts_with(key, ?))':
          prefix,
      },
      orderBy: 'ticket',
      cursorField: 'ticket',
      ascending: true,
    },
    paging,
  );
  const wanted = await tx.query<{ ticket: number; keys: string[] }>(
    `select ticket, array(select key::text from wants where ticket = w.ticket and starts_with(key, $2)
       order by wants.key limit ${KEYS_SHOWN_OF_A_WAITER}) as keys
     from unnest($1::bigint[]) w (ticket)`,
    [page.rows.map(({ ticket }) => ticket), prefix],
  );
  const keysOf = indexBy(wanted, 'ticket');
  const oversees = await readOversight(
    tx,
    viewer,
    wanted.flatMap(({ keys }) => keys),
  );
  const rows = page.rows.map(({ label, user_id, user_name, ...entry }) => {
    const keys = keysOf.get(entry.ticket)?.keys ?? [];
    const mine = user_id === viewer.userId;
    const owns = keys.some(oversees);
    return { ...entry, keys, mine, ...((mine || owns) && { label }), ...(owns && { user_id, user_name }) };
  });
  return { ...page, rows };
}
