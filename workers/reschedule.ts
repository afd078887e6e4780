/**
 * Brings tasks back from the future after the database's clock was set back. pg-boss schedules by that clock, so they
 * would wait for as long as the step, and so would its watch for dead workers.
 *
 * This is repeated rather than done once with the step's correction, since a transaction that began before a step
 * stamps its tasks with the old time, whenever it commits. pg-boss has no call for it, so it writes pg-boss's tables.
 */
import { BOSS_SCHEMA } from '../src/db/schemas.ts';
import type { Sql } from '../src/db/sql.ts';

const FUTURE = "clock_timestamp() + interval '5 seconds'";

// A task waits out its whole delay from now. One that pg-boss is retrying has no delay to speak of.
const MOVE_TASKS = `
  with moved as (
    update ${BOSS_SCHEMA}.job
    set start_after = now() + case state when 'created' then start_after - created_on else interval '0' end,
      created_on = now(), started_on = case when started_on is not null then now() end,
      heartbeat_on = case when heartbeat_on is not null then now() end
    where id = any(array(
      select id from ${BOSS_SCHEMA}.job
      where greatest(created_on, started_on, heartbeat_on, case state when 'retry' then start_after end) > ${FUTURE}
      for update skip locked))
    returning id, data ->> 'subjectId' as subject_id, start_after)
  update webhook_deliveries d set next_attempt_at = start_after from moved where d.id = subject_id and task_id = moved.id`;

const MOVE_SUPERVISION = `
  update ${BOSS_SCHEMA}.queue set monitor_claim_on = null, monitor_on = null, maintain_on = null
  where greatest(monitor_claim_on, monitor_on, maintain_on) > ${FUTURE}`;

export async function rescheduleFutureTasks(sql: Sql): Promise<void> {
  await sql.query(MOVE_TASKS);
  await sql.query(MOVE_SUPERVISION);
}
