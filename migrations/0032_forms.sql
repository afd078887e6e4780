-- What the web pages keep for a short while: a form's first answer, a secret on its way to the browser, or a turn.
create table form_records (
  name_hash text primary key,
  -- Sealed under the name, which is not stored. Null for a turn.
  sealed bytea,
  expires_at timestamptz not null
);
create index form_records_expiry on form_records (expires_at);
