-- Like features, these two are not copied to authorizations. With no `max_transfers` there is no limit.
alter table products add grace_days integer not null default 0 check (grace_days >= 0),
  add max_transfers integer check (max_transfers >= 0);

-- The latest build that a licence covers. With none, it covers all.
alter table order_items add updates_until timestamptz;
alter table codes add updates_until timestamptz;

-- `end_notices` is 1 once its end has been announced as near, and 2 as come.
alter table pools add updates_until timestamptz, add end_notices smallint not null default 0;
alter table authorizations add updates_until timestamptz, add end_notices smallint not null default 0,
  -- Seat events up to this position do not count as transfers.
  add transfers_after bigint not null default 0;

update pools set end_notices = 2 where expires_at <= (select leasehold_now());
update authorizations set end_notices = 2 where expires_at <= (select leasehold_now()) and pool_id is null;
create index on pools (end_notices, expires_at) where expires_at is not null and end_notices < 2;
create index on authorizations (end_notices, expires_at) where expires_at is not null and end_notices < 2 and pool_id is null;

create function reset_end_notices() returns trigger
  language plpgsql
  as $$ begin new.end_notices = 0; return new; end $$;

create trigger new_ends_are_announced before update of expires_at on pools
  for each row when (new.expires_at is distinct from old.expires_at) execute function reset_end_notices();
create trigger new_ends_are_announced before update of expires_at on authorizations
  for each row when (new.expires_at is distinct from old.expires_at) execute function reset_end_notices();

-- When a licence stops running. A trial has no grace.
create function grace_end(product id, ends_at timestamptz, trial boolean) returns timestamptz
  language sql stable strict
  return ends_at + (select make_interval(days => case when trial then 0 else grace_days end) from products where id = product);

-- Until when the licence may move to no other device, or null. Each device that loses its binding is one transfer.
create function transfers_blocked_until(seat id) returns timestamptz
  language sql
  return (
    select case when max_transfers = 0 then 'infinity' when max_transfers > 0 then (
      select at + interval '30 days' from seat_events
      where authorization_id = seat and kind = 'unbound' and position > a.transfers_after
        and at + interval '30 days' > (select leasehold_now())
      order by at desc offset max_transfers - 1 limit 1) end
    from authorizations a, lateral (select max_transfers from products where id = a.product_id limit 1) product
    where a.id = seat);

-- A seat's latest loan that heartbeats renew, and by how much. A recovery may have lost such a renewal.
create table renewed_loans (
  key id primary key,
  generation bigint not null,
  seconds integer not null
);
