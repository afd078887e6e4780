-- Each endpoint also has a pg-boss queue, named by its id.
create table webhook_endpoints (
  id id primary key default new_id('hook'),
  name id not null,
  url text not null,
  events text[] not null,
  -- Signs what is sent.
  secret text not null,
  disabled boolean not null default false,
  created_at timestamptz not null default leasehold_now(),
  -- A deleted endpoint's row stays for a time, so that no transaction that is announcing to it fails or waits.
  deleted_at timestamptz,
  constraint deleted_is_disabled check (deleted_at is null or disabled)
);
create unique index on webhook_endpoints (name) where deleted_at is null;

-- One event, for one endpoint.
create table webhook_deliveries (
  id id primary key default new_id('msg'),
  endpoint_id id not null references webhook_endpoints,
  type text not null,
  data jsonb not null,
  created_at timestamptz not null default leasehold_now(),
  status text not null default 'pending' check (status in ('pending', 'delivered', 'failed')),
  -- Since it was announced or last resent.
  attempts integer not null default 0,
  -- The one pg-boss job that may start an attempt.
  ticket uuid default gen_random_uuid(),
  next_attempt_at timestamptz default leasehold_now(),
  -- What happened last, for a person.
  note text,
  ended_at timestamptz,
  constraint pending_has_ticket check ((status = 'pending') = (ticket is not null)),
  constraint ended_unless_pending check ((status = 'pending') = (ended_at is null))
);
create index on webhook_deliveries (endpoint_id, id);
create index on webhook_deliveries (endpoint_id, status, id) where status <> 'delivered';
create index on webhook_deliveries (ended_at) where ended_at is not null;
