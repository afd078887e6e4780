-- src/idempotency/keys.ts explains the columns. A key outlives its user, as runs and jobs do.
create table idempotency_keys (
  key_hash id not null,
  kind text not null check (kind in ('run', 'job', 'answer')),
  user_id id not null,
  request_hash text not null,
  result text not null,
  expires_at timestamptz,
  primary key (key_hash, kind, user_id)
);

create index on idempotency_keys (expires_at) where expires_at is not null;

-- What the server's canonicalJson gives. JavaScript puts the fields that are named by an integer first.
create function pg_temp.canonical_json(value jsonb) returns text
  language plpgsql
  as $$ begin
    return case jsonb_typeof(value)
      when 'object' then (
        select concat('{', string_agg(to_json(name) || ':' || pg_temp.canonical_json(field), ','
          order by case when name ~ '^(0|[1-9][0-9]{0,8})$' then name::integer end, name collate "C"), '}')
        from jsonb_each(value) fields (name, field))
      when 'array' then (
        select concat('[', string_agg(pg_temp.canonical_json(item), ',' order by place), ']')
        from jsonb_array_elements(value) with ordinality items (item, place))
      else value::text end;
  end $$;

create function pg_temp.request_hash(request jsonb) returns text
  language sql
  return translate(encode(sha256(convert_to(pg_temp.canonical_json(request), 'UTF8')), 'base64'), '+/=', '-_');

insert into idempotency_keys
select key_hash, 'answer', user_id, (select pg_temp.request_hash('null')), encode(sealed, 'base64'), expires_at
from remembered_answers
union all
select idempotency_hash, 'job', user_id, request_hash, id, null from jobs where idempotency_hash is not null
union all
select idempotency_hash, 'run', user_id, pg_temp.request_hash(case when action is null
    then jsonb_build_array(label, requests, predecessor, wait_seconds)
    else jsonb_build_array(label, action -> 'name', action -> 'parameters') end), id, null
from runs where idempotency_hash is not null;

drop function pg_temp.request_hash, pg_temp.canonical_json;
drop table remembered_answers;
alter table jobs drop idempotency_hash, drop request_hash;
alter table runs drop idempotency_hash, drop body_hash;
