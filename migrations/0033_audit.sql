-- It outlives users and tokens, so it has no foreign key, and holds nothing that deleting a user would have to erase.
create table audit_log (
  id id primary key default new_id('aud'),
  at timestamptz not null default leasehold_now(),
  via text not null check (via in ('api', 'web', 'command')),
  user_id id,
  token_id id,
  action text not null,
  about text[] collate "C" not null,
  details jsonb not null
);
create index on audit_log (user_id, id);
create index on audit_log using gin (about);

create trigger audit_log_is_append_only before update or delete or truncate on audit_log
  execute function refuse_change('the audit log is append-only');
