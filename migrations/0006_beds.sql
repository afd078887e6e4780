-- Every version of the inventory: the file as it was published, and the beds that were read from it.
create table inventories (
  version integer primary key check (version > 0),
  published_by id not null,
  published_at timestamptz not null default leasehold_now(),
  source text not null,
  bed_count integer not null,
  -- Not jsonb, which would reorder labels and devices.
  beds json not null
);

create trigger inventories_are_permanent before update or delete or truncate on inventories
  execute function refuse_change('past runs were decided on it');
