-- Whom a fetch is counted for: a user, or a bare label. A row with neither is what a deleted user leaves behind.
-- Whoever changes a subscriber's key or records locks this row first.
create table subscribers (
  id bigint primary key generated always as identity,
  user_id id unique references users on delete set null,
  label text,
  folded_label text collate "C" unique,
  constraint user_or_label check (user_id is null or label is null)
);

create trigger subscribers_are_permanent before delete or truncate on subscribers
  execute function refuse_change('a label is never issued twice');

-- The SHA-256 of every key ever issued, in hex.
create table subscription_keys (
  hash id primary key,
  subscriber_id bigint not null references subscribers,
  issued_at timestamptz not null default leasehold_now()
);

create trigger subscription_keys_are_permanent before update or delete or truncate on subscription_keys
  execute function refuse_change('a late event still has to find its subscriber');

create table subscriptions (
  id id primary key default new_id('sub'),
  subscriber_id bigint not null unique references subscribers,
  key_hash id not null unique references subscription_keys,
  -- From client type to text.
  documents jsonb not null,
  created_at timestamptz not null default leasehold_now()
);

-- The one table that grows with every fetch, so its rows are narrow and it has a single index. Neither it nor the
-- records have a foreign key, which would cost a query for each event: subscribers are never deleted.
create table subscription_receipts (
  event_id uuid primary key,
  subscriber_id bigint not null,
  -- The SHA-256 of the event's other fields.
  fingerprint bytea not null
);

create trigger subscription_receipts_are_permanent before update or delete or truncate on subscription_receipts
  execute function refuse_change('the event would be recorded again');

-- The latest few fetches of each subscriber.
create table subscription_records (
  subscriber_id bigint not null,
  -- An event may name any time past, and a timestamptz does not reach as far back as a JSON number.
  occurred_ms float8 not null,
  event_id uuid not null,
  client text not null,
  client_ip text not null,
  user_agent text not null,
  primary key (subscriber_id, occurred_ms, event_id)
);

create function end_subscription_of_deleted_user() returns trigger
  language plpgsql
  as $$
  begin
    delete from subscriptions where subscriber_id = new.id;
    delete from subscription_records where subscriber_id = new.id;
    return null;
  end $$;

create trigger deleted_users_leave_only_history after update of user_id on subscribers
  for each row when (old.user_id is not null and new.user_id is null)
  execute function end_subscription_of_deleted_user();
