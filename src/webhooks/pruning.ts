import type { Services } from '../runtime/services.ts';

const LONG_AGO = "(select leasehold_now()) - interval '30 days'";
const ROWS_AT_ONCE = 2000;

const PRUNE_DELIVERIES = `
  delete from webhook_deliveries where id = any(array(
    select id from webhook_deliveries where ended_at < ${LONG_AGO} order by ended_at limit ${ROWS_AT_ONCE}
    for update skip locked))
  returning true`;

const UNUSED_ENDPOINTS = `
  select id from webhook_endpoints e
  where deleted_at < ${LONG_AGO} and not exists (select from webhook_deliveries where endpoint_id = e.id)`;

/** Removes the deliveries that ended long ago, and then the deleted endpoints that have none left. */
export async function pruneDeliveries({ db, boss, stopping }: Services): Promise<void> {
  for (let removed = ROWS_AT_ONCE; removed === ROWS_AT_ONCE && !stopping.aborted; ) {
    removed = (await db.query(PRUNE_DELIVERIES)).length;
  }
  for (const { id } of await db.query<{ id: string }>(UNUSED_ENDPOINTS)) {
    // The row goes last, so that a pruning that is cut off is finished by the next.
    await boss.deleteQueue(id);
    await db.query('delete from webhook_endpoints where id = $1', [id]);
  }
}
