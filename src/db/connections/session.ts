import { SCHEMA } from '../schemas.ts';

/** What every session needs, whatever the server's defaults are. `remote_apply` is the one level stricter than `on`. */
export const SESSION_SETTINGS: string = `
  select set_config('synchronous_commit',
    case current_setting('synchronous_commit') when 'remote_apply' then 'remote_apply' else 'on' end, false);
  set search_path = ${SCHEMA};
  set default_transaction_isolation = 'read committed';
  set timezone = 'UTC';
  set datestyle = 'ISO';`;
