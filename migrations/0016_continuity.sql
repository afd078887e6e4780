-- The one row by which Leasehold notices that its database has gone back in time, or that its clock was stepped.
create table continuity (
  -- Names the witness files that servers keep of this database.
  installation uuid not null default gen_random_uuid(),
  -- The cluster and the timeline that were last served.
  system_id text not null,
  timeline text not null,
  -- The transaction that last wrote this row. In a restored dump it is not the row's xmin.
  written_by xid,
  -- Each process marks the row every second, so the count only falls when history is lost.
  marks bigint not null,
  -- These two are by the real clock. No mark has been late since `watched_since`.
  marked_at timestamptz not null default clock_timestamp(),
  watched_since timestamptz not null default clock_timestamp(),
  -- The sum of the steps that deadlines have been moved by.
  stepped_ms float8 not null default 0,
  -- The latest time in microseconds that the clock has shown, which every token so far lies below.
  token_bound bigint not null,
  -- Every new seat and lock gets a token above the floor, and nothing new is granted before `held_until`.
  floor bigint not null,
  held_until timestamptz not null,
  -- The longest TTL of any server that ran in the last day.
  longest_ttl_seconds integer not null,
  longest_ttl_seen_at timestamptz not null default clock_timestamp()
);

create function current_timeline() returns text
  language sql volatile
  return left(pg_walfile_name(pg_current_wal_lsn()), 8);

-- A table's oid repeats when a restored database is dumped and restored again. But a recovery wrote the row of `original`
-- together with its own, in a transaction that wrote no migration's, and no restore does that.
delete from original where xmin <> (select xmin from recoveries order by floor desc limit 1)
  or (exists (select from recoveries) and xmin in (select xmin from schema_migrations));

insert into continuity (system_id, timeline, written_by, marks, token_bound, floor, held_until, longest_ttl_seconds)
select system_identifier::text, current_timeline(),
  (select pg_current_xact_id()::xid from original where table_oid = tableoid), floor, floor, floor, held_until,
  (select coalesce(ceil(max(extract(epoch from expires_at - seen_at))), 0) from leases
    where not released and key not like '%/%' and expires_at - seen_at <= interval '600 seconds')
from pg_control_system(),
  (select coalesce(max(floor), 0) as floor, coalesce(max(held_until), 'epoch') as held_until from recoveries) latest;

-- What Leasehold noticed, and what it did about it.
create table incidents (
  id id primary key default new_id('inc'),
  -- Ids follow the clock, which may have been stepped.
  position bigint generated always as identity,
  at timestamptz not null default leasehold_now(),
  kind text not null,
  step_seconds float8,
  held_until timestamptz,
  jobs_in_doubt integer not null default 0
);

insert into incidents (at, kind, held_until) select at, 'restore', held_until from recoveries order by floor;

drop function hold_end;
drop table loan_holds, original;

-- Five seconds without a mark are an outage, and the rest of it is left out. So is a step of the clock.
create or replace function served_by(mark uptime, at timestamptz) returns float8
  language sql volatile
  return (
    select mark.served_ms + epoch_ms(at) - epoch_ms(mark.marked_at) - real_ms + greatest(0, least(real_ms, 5000))
    from (select epoch_ms(clock_timestamp()) - epoch_ms(mark.marked_in_real_time) as real_ms) since_mark);

-- A write-off is an event too, and has a reason.
alter table seat_events drop constraint seat_events_kind_check, add reason text;
