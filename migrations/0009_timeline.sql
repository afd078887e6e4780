-- The rare things that happen to a seat between its grants.
create table seat_events (
  authorization_id id not null,
  -- The seat's latest generation at the time.
  generation bigint not null,
  position bigint generated always as identity,
  at timestamptz not null default leasehold_now(),
  kind text not null check (kind in ('transfer', 'revoked', 'unbound', 'active', 'disabled', 'cancelled', 'refunded')),
  device_hash id,
  device_name text,
  primary key (authorization_id, generation, position)
);

create function latest_generation(id) returns bigint
  language sql stable
  return coalesce((select generation from leases where key = $1), 0);

-- The event also keeps the name of a device that is no longer bound.
create function record_unbinding() returns trigger
  language plpgsql
  as $$ begin
    insert into seat_events (authorization_id, generation, kind, device_hash, device_name)
    values (old.authorization_id, latest_generation(old.authorization_id), 'unbound', old.device_hash, old.device_name);
    return null;
  end $$;

create trigger unbindings_are_recorded after delete on bindings
  for each row execute function record_unbinding();

create function record_status() returns trigger
  language plpgsql
  as $$ begin
    insert into seat_events (authorization_id, generation, kind) values (new.id, latest_generation(new.id), new.status);
    return null;
  end $$;

create trigger statuses_are_recorded after update of status on authorizations
  for each row when (new.status <> old.status)
  execute function record_status();
