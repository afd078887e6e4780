/** Someone else's database: Leasehold is an ordinary role there, beside another application. */
import { getConstructionPlans } from 'pg-boss';
import { emptyDatabase } from '../support/database.ts';

/** Every table and schema that Leasehold's role makes is granted to `reader`. Dates are shown as in Germany. */
export async function sharedDatabase(t) {
  const database = await emptyDatabase(t);
  const [owner, reader] = [`${database.name}_owner`, `${database.name}_reader`];
  await database.sql(`
    create role ${owner} login;
    create role ${reader} login;
    grant create on database ${database.name} to ${owner};
    grant all on schema public to ${owner};
    alter default privileges for role ${owner} grant all on tables to ${reader}, public;
    alter default privileges for role ${owner} grant all on sequences to ${reader};
    alter default privileges for role ${owner} grant all on schemas to ${reader};
    alter database ${database.name} set datestyle = German;
    create extension pg_stat_statements schema public`);
  const urlOf = (role) => database.url.replace('//leasehold@', `//${role}@`);
  return {
    ...database,
    url: urlOf(owner),
    /** What the other role may use of ours. */
    exposed: () =>
      database.sql(
        `select nspname, relname from pg_class join pg_namespace n on n.oid = relnamespace
        where nspname like 'leasehold%' and relkind in ('r', 'p', 'S')
          and (has_schema_privilege($1, n.oid, 'usage') or has_table_privilege($1, pg_class.oid, 'select'))`,
        [reader],
      ),
  };
}

/** What is of no use to anyone but its owner, and in the way of a careless migration. */
export const INVOICES = `
  create table public.invoices (id serial primary key, note text);
  insert into public.invoices (note) values ('theirs');
  alter table public.invoices add check (note = '') not valid;
  create function public.new_id(integer) returns integer return 1;
  create schema billing;
  create table billing.cards as select 'theirs' as number;`;

export const QUEUE = `
  select pgboss.create_queue('mail', '{"policy": "standard"}');
  insert into pgboss.job (name, data) values ('mail', '"theirs"');`;

/** The names that release 0.1.0 could not share. */
export const SAME_NAMES = `
  create table public.schema_migrations (version text);
  create table public.users as select 'theirs' as name;
  ${getConstructionPlans('pgboss')};
  ${QUEUE}`;
