/** The queue, as a user may see it. */

import Type, { type Static } from 'typebox';
import { type Page, type PageRequest, readPage } from '../../db/pages.ts';
import type { Transaction } from '../../db/transaction.ts';
import { Id, Nullable, Time } from '../../http/schemas.ts';
import { indexBy } from '../context/rows.ts';
import type { Viewer } from '../context/views.ts';
import { readOwnerCheck, WHO } from '../log/history.ts';
import { readPositions } from './position.ts';

const KEYS_SHOWN_OF_A_WAITER = 100;

export const QueueEntry = Type.Object({
  ticket: Type.Integer(),
  run: Id,
  position: Type.Integer(),
  priority: Type.Integer(),
  since: Time,
  keys: Type.Array(Type.String(), {
    description: `The first ${KEYS_SHOWN_OF_A_WAITER} that it wants under the prefix`,
  }),
  mine: Type.Boolean(),
  label: Type.Optional(Nullable(Type.String())),
  ...WHO,
});
export type QueueEntry = Static<typeof QueueEntry>;

export async function listQueue(
  tx: Transaction,
  viewer: Viewer,
  { prefix = '', mine, ...paging }: PageRequest & { prefix?: string; mine?: boolean },
): Promise<Page<QueueEntry>> {
  const page = await readPage<Required<QueueEntry>>(
    tx,
    {
      select: `
        select ticket, run_id as run, coalesce((terms ->> 'priority')::integer, 0) as priority, created_at as since, label, w.user_id,
          (select name from users where id = w.user_id) as user_name
        from waiters w, lateral (select created_at, label, terms from runs where id = run_id limit 1) run`,
      where: {
        'lapses_at > (select served_ms()) and exists (select from wants where ticket = w.ticket and starts_with(key, ?))':
          prefix,
        'w.user_id = ?': mine ? viewer.userId : undefined,
      },
      orderBy: 'ticket',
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
  const positions = await readPositions(
    tx,
    page.rows.map(({ run }) => run),
  );
  const keysOf = indexBy(wanted, 'ticket');
  const asOwner = await readOwnerCheck(
    tx,
    viewer,
    wanted.flatMap(({ keys }) => keys),
  );
  const rows = page.rows.map(({ label, user_id, user_name, ...entry }) => {
    const keys = keysOf.get(entry.ticket)?.keys ?? [];
    const mine = user_id === viewer.userId;
    const owns = keys.some((key) => asOwner(key));
    return {
      ...entry,
      position: positions.get(entry.run) ?? 1,
      keys,
      mine,
      ...((mine || owns) && { label }),
      ...(owns && { user_id, user_name }),
    };
  });
  // A waiter that left the queue after the first statement has no keys.
  return { ...page, rows: rows.filter(({ keys }) => keys.length > 0) };
}
