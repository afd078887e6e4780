-- One row for each lock that is in use or was lately. src/locks/rows.ts explains the columns.
-- No index covers a column that changes, and pages keep room to spare, so updates stay heap-only.
create table locks (
  key id primary key,
  generation bigint not null,
  holder id,
  value text,
  ttl_ms integer not null,
  granted_at timestamptz,
  seen_at timestamptz,
  expires_at timestamptz,
  released boolean not null,
  waiting json,
  observed_until timestamptz
) with (fillfactor = 50);

-- No lock row that was deleted had a token above this. It starts beyond 32 bits, so that a column which is too small for
-- a token fails at its first use, and not at the first recovery.
create table lock_floor (
  floor bigint not null
);
insert into lock_floor values (2 ^ 32);

create trigger lock_floor_is_permanent before delete or truncate on lock_floor
  execute function refuse_change('new lock rows would hand out old tokens again');

-- The new scope goes to what could issue itself any token, and to each `leasehold login` that has all that a member may.
update sign_ins set scopes = scopes || '{locks}'
where kind = 'cli' and ('admin' = any(scopes) or scopes @> '{license:read, license:activate, reservations}');

update tokens set scope = scope || ' locks'
where 'admin' = any(string_to_array(scope, ' '))
  or (sign_in_id is not null and string_to_array(scope, ' ') @> '{license:read, license:activate, reservations}');
