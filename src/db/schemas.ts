/**
 * Leasehold's two schemas, in a database that other applications may share. Statements name no schema: each session's
 * `search_path` holds ours alone.
 */
import type pg from 'pg';

export const SCHEMA = 'leasehold';
export const BOSS_SCHEMA = 'leasehold_tasks';

const BOTH = `'${SCHEMA}', '${BOSS_SCHEMA}'`;

/** `if not exists` would need the right to create schemas even where an administrator has made them. */
export const CREATE_SCHEMAS: string = `
  do $$ declare name text; begin
    foreach name in array array[${BOTH}] loop
      if to_regnamespace(name) is null then execute format('create schema %I', name); end if;
    end loop;
  end $$;`;

/** Takes back what default privileges gave to other roles. Without `usage` on a schema, its later tables are closed too. */
export const CLOSE_SCHEMAS: string = `
  do $$ declare statement text; begin
    for statement in
      select distinct format('revoke all on %s from %s cascade', object,
        case grantee when 0 then 'public' else grantee::regrole::text end)
      from (
        select 'schema ' || nspname, nspowner, nspacl from pg_namespace where nspname in (${BOTH})
        union all
        select oid::regclass::text, relowner, relacl from pg_class where relnamespace::regnamespace::text in (${BOTH})
      ) objects (object, owner, acl), aclexplode(acl)
      where pg_has_role(owner, 'usage') and grantee <> owner and pg_get_userbyid(grantee) <> current_user
    loop execute statement; end loop;
  end $$;`;

export interface Installation {
  /** The schema of Leasehold's tables. */
  readonly schema: string;
  /** False for a database that is still as release 0.1.0 left it. */
  readonly inOwnSchemas: boolean;
}

/** Any other name might be another application's, so an installation is known by its clock. */
const FIND_INSTALLATION = `
  select nspname as schema,
    exists (select from pg_tables where schemaname = '${BOSS_SCHEMA}' and tablename = 'version') as "inOwnSchemas"
  from pg_proc join pg_namespace n on n.oid = pronamespace where proname = 'leasehold_now' order by nspname <> '${SCHEMA}'`;

export async function findInstallation(client: pg.ClientBase): Promise<Installation | undefined> {
  return (await client.query<Installation>(FIND_INSTALLATION)).rows[0];
}
