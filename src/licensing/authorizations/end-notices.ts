/** Announces each end of a licence or a pool once as near, and once as come. A new end is announced afresh. */
import type { Sql } from '../../db/sql.ts';
import type { Services } from '../../runtime/services.ts';
import { announce } from '../../webhooks/announce.ts';

const NEAR = '7 days';
const ROWS_AT_ONCE = 500;

const KINDS = [
  { kind: 'authorization', table: 'authorizations', own: 'pool_id is null', active: "status = 'active'" },
  { kind: 'pool', table: 'pools', own: 'true', active: 'seats > 0' },
] as const;

// An end that has come already is not also announced as near.
const NOTICES = [
  { notice: 'expired', count: 2, earlier: '0, 1', ahead: '0' },
  { notice: 'expiring', count: 1, earlier: '0', ahead: NEAR },
] as const;

export async function announceEnds({ db, stopping }: Services): Promise<void> {
  for (const { kind, table, own, active } of KINDS) {
    for (const { notice, count, earlier, ahead } of NOTICES) {
      const markDue = `
        update ${table} set end_notices = ${count} where id = any(array(
          select id from ${table} where ${own} and end_notices in (${earlier})
            and expires_at <= (select leasehold_now()) + interval '${ahead}'
          order by end_notices, expires_at limit ${ROWS_AT_ONCE} for no key update skip locked))
        returning id, ${active} as active`;
      for (let marked = ROWS_AT_ONCE; marked === ROWS_AT_ONCE && !stopping.aborted; ) {
        marked = await db.transaction(async (tx) => {
          const due = await tx.query<{ id: string; active: boolean }>(markDue);
          announce(
            tx,
            `${kind}.${notice}`,
            due.filter((row) => row.active).map(({ id }) => id),
          );
          return due.length;
        });
      }
    }
  }
}

/** After the clock was set back: an end that was announced too early is announced again when its time comes. */
export async function resetEarlyNotices(sql: Sql): Promise<void> {
  for (const { table } of KINDS) {
    for (const { count, ahead } of NOTICES) {
      await sql.query(`
        update ${table} set end_notices = ${count - 1}
        where end_notices = ${count} and expires_at > (select leasehold_now()) + interval '${ahead}'`);
    }
  }
}
