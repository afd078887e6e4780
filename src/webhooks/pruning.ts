import type { Services } from '../runtime/services.ts';

const LONG_AGO = "(select leasehold_now()) - interval '30 days'";
const ROWS_AT_ONCE = 2000;

const PRUNE_DELIVERIES = `
  delete from webhook_deliveries where id = any(array(
    select id from webhook_deliveries where ended_at < ${LONG_AGO} order by ended_at limit ${ROWS_AT_ONCE}
    for update skip locked))
  returning true`;

const PRUNE_ENDPOINTS = `
  with gone as (
    delete from webhook_endpoints e
    where deleted_at < ${LONG_AGO} and not exists (select from webhook_deliveries where endpoint_id = e.id) returning id
  )
  select pgboss.delete_queue(id collate "default") from gone`;

/** Removes the deliveries that ended long ago, and then the deleted endpoints that have none left. */
export async function prune({ db, stopping }: Services): Promise<void> {
  for (let removed = ROWS_AT_ONCE; removed === ROWS_AT_ONCE && !stopping.aborted; ) {
    removed = (await db.query(PRUNE_DELIVERIES)).length;
  }
  await db.query(PRUNE_ENDPOINTS);
}
