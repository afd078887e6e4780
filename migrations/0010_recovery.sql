-- One row for each `leasehold recover`. It is the log of what recovery did to every lease row at once.
create table recoveries (
  -- Every lease row was raised to this generation, and every later row starts at it.
  floor bigint primary key check (floor < 2 ^ 53),
  at timestamptz not null,
  -- No lease of ordinary length that was granted or renewed before `at` is open after this.
  held_until timestamptz not null,
  -- Where it falls in the action log: after this entry and before the next.
  after_entry bigint not null
);

create trigger recoveries_are_permanent before update or delete or truncate on recoveries
  execute function refuse_change('new lease rows would start below lost generations');

-- When the last loan that a recovery may have lost on a product ends. A later change of its limit does not move this.
create table loan_holds (
  product_id id primary key references products,
  held_until timestamptz not null
);

-- When the last window that a recovery may have lost on this seat closes. Old rows and new ones both ask here.
create function hold_end(seat id, recovery recoveries) returns timestamptz
  language sql stable
  return greatest((recovery).held_until, (
    select held_until from authorizations a join loan_holds using (product_id) where a.id = seat));

-- Tells the database from a restored copy of it. Leasehold's backups leave the row out, and any other dump is
-- restored into a new table, whose oid is most unlikely to be the same.
create table original (
  table_oid oid not null default 'original'::regclass
);
insert into original default values;
