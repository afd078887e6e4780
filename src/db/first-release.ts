/**
 * Release 0.1.0 kept its tables in the database's default schema and its tasks in `pgboss`, and other applications may
 * have theirs in both. This is what belongs to Leasehold there, and how it moves into our own schemas.
 */
import pg from 'pg';
import { BOSS_SCHEMA, SCHEMA } from './schemas.ts';

export const FIRST_BOSS_SCHEMA = 'pgboss';

const words = (text: string): string[] => text.trim().split(/\s+/);

export const FIRST_TABLES: string[] = words(`
  action_log applications authorizations bindings closures codes consents executors failed_guesses holdings
  import_progress inventories job_pins jobs leases loan_holds oauth_steps orders original password_links pool_grants
  pool_members pools products proof_keys provider_links providers recoveries refresh_tokens registrations
  remembered_answers runs schema_migrations seat_events server_keys sign_ins spaces subscribers subscription_keys
  subscription_receipts subscription_records subscriptions tokens tombstones trials uptime users waiters wants
  webhook_deliveries webhook_endpoints`);

/** As pg_restore lists them, less the schemas of their arguments' types. */
export const FIRST_FUNCTIONS: string[] = [
  'end_subscription_of_deleted_user()',
  'epoch_ms(timestamp with time zone)',
  'from_epoch_ms(double precision)',
  'hold_end(id, recoveries)',
  'latest_generation(id)',
  'leasehold_now()',
  'new_id(text)',
  'record_status()',
  'record_unbinding()',
  'refuse_change()',
  'seat_id(text, integer)',
  'served_by(uptime, timestamp with time zone)',
  'served_ms()',
];

export const FIRST_DOMAIN = 'id';

/** A table takes its indexes, sequences and triggers along. The types go first, since the functions are named by them. */
export function moveTables(schema: string): string {
  const move = (kind: string) => (name: string) =>
    `alter ${kind} ${pg.escapeIdentifier(schema)}.${name} set schema ${SCHEMA};`;
  return [
    move('domain')(FIRST_DOMAIN),
    ...FIRST_TABLES.map(move('table')),
    ...FIRST_FUNCTIONS.map(move('function')),
  ].join('\n');
}

const IS_OUR_QUEUE = `name ~ '^(exec|hook)_[0-9a-f]{24}$'`;
const QUEUE_COLUMNS = `name, policy, retry_limit, retry_delay, retry_backoff, expire_seconds, retention_seconds,
  deletion_seconds, partition, table_name, heartbeat_seconds`;
const TASK_COLUMNS = `id, name, data, policy, retry_limit, retry_count, retry_delay, expire_seconds, deletion_seconds,
  start_after, created_on, started_on, completed_on, keep_until, heartbeat_on, heartbeat_seconds`;

/** The old schema is dropped only if nobody else has a queue in it, or anything that depends on it. */
export const MOVE_TASKS: string = `
  insert into ${BOSS_SCHEMA}.queue (${QUEUE_COLUMNS}) select ${QUEUE_COLUMNS} from pgboss.queue where ${IS_OUR_QUEUE};
  insert into ${BOSS_SCHEMA}.job (state, ${TASK_COLUMNS})
  select state::text::${BOSS_SCHEMA}.job_state, ${TASK_COLUMNS} from pgboss.job where ${IS_OUR_QUEUE};
  delete from pgboss.job where ${IS_OUR_QUEUE};
  delete from pgboss.queue where ${IS_OUR_QUEUE};
  set constraints all immediate;
  do $$ begin
    if not exists (select from pgboss.queue) and not exists (
      select from pg_depend
      where deptype = 'n' and (pg_identify_object(refclassid, refobjid, 0)).schema = 'pgboss'
        and (pg_identify_object(classid, objid, 0)).identity not like '%pgboss.%'
    ) then drop schema pgboss cascade; end if;
  end $$;`;
