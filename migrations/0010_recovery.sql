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
  product_id id not null references products,
  recovered_at timestamptz not null,
  held_until timestamptz not null,
  primary key (product_id, recovered_at)
);

-- An imported code is older than its row, so a lost history may have had it too.
alter table codes add imported boolean not null default false;

-- Tells the database from a restored copy of it. Leasehold's backups leave the row out, and any other dump is
-- restored into a new table, whose oid is most unlikely to be the same.
create table original (
  table_oid oid not null default 'original'::regclass
);
insert into original default values;
