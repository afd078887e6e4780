/** The action log, as a user may see it. */

import Type, { type Static } from 'typebox';
import { DEFAULT_PAGE_SIZE, type Page, type PageRequest, readPage } from '../../db/pages.ts';
import type { Sql } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import { Id, Nullable, Time } from '../../http/schemas.ts';
import { indexBy, readRegistrations } from '../context/rows.ts';
import { hasOwnersRights, type Viewer } from '../context/views.ts';
import { covering, exactly, pathsTo } from '../keys/names.ts';
import { nameOfUser } from '../own-user.ts';
import { findEntries } from './search.ts';

export const WHO = { user_id: Type.Optional(Id), user_name: Type.Optional(Nullable(Type.String())) };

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

/** Gives a test of whether the viewer may see a name as its owner does: now, or at an entry of the log. */
export async function readOwnerCheck(
  sql: Sql,
  viewer: Viewer,
  names: string[],
): Promise<(name: string, entry?: number) => boolean> {
  const registrations = indexBy(await readRegistrations(sql, pathsTo(names).map(exactly)), 'prefix');
  return (name, entry = Number.POSITIVE_INFINITY) =>
    viewer.admin ||
    (hasOwnersRights(registrations, viewer, name) && entry > (covering(registrations, name)?.afterEntry ?? 0));
}

const BY_A_HOLDER = ['acquire', 'renew', 'release'];

/**
 * An owner learns who has held its keys since they became its own. The other entries are the acts of owners, whose names are for admins alone.
 * A reason is also shown to whoever gave it, and to whoever lost a lease for it.
 */
export async function listHistory(
  tx: Transaction,
  viewer: Viewer,
  filter: PageRequest & { prefix?: string; key?: string },
): Promise<Page<HistoryEntry>> {
  const { limit = DEFAULT_PAGE_SIZE, cursor } = filter;
  const page = await readPage<Required<HistoryEntry> & { evicted: string | null }>(
    tx,
    {
      select: `
        select id as entry, at, op, subject, run_id as run, until, previous_run, reason, user_id, owner_id,
          previous_owner_id, ${nameOfUser('log.user_id')} as user_name,
          (select user_id from runs where id = log.previous_run) as evicted
        from action_log log`,
      where: { 'id = any(?)': await findEntries(tx, filter, limit + 1, cursor) },
      orderBy: 'id',
    },
    { limit },
  );
  const asOwner = await readOwnerCheck(
    tx,
    viewer,
    page.rows.map(({ subject }) => subject),
  );
  const rows = page.rows.map(({ reason, user_id, user_name, owner_id, previous_owner_id, evicted, ...entry }) => {
    const mine = user_id === viewer.userId;
    const owns = asOwner(entry.subject, entry.entry);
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
