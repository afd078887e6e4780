-- What the web pages keep for a short while: a form's first answer, a secret on its way to the browser, or a turn.
create table form_records (
  name_hash text primary key,
  -- Sealed under the name, which is not stored. Null for a turn.
  sealed bytea,
  expires_at timestamptz not null
);
create index form_records_expiry on form_records (expires_at);

-- What an application's customers see on the sign-in and account pages. A logo's address is its hash.
alter table applications add support_contact text, add logo bytea,
  add logo_hash text generated always as (encode(sha256(logo), 'hex')) stored;

-- The overview's chart. Every server adds its refusals to the hour, and one of them counts the seats each minute.
create table hourly_usage (
  hour timestamptz primary key,
  most_seats_in_use integer not null default 0,
  refusals bigint not null default 0,
  seats_counted_at timestamptz
);
