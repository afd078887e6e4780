-- What a user has allowed an application to do.
create table consents (
  id id primary key default new_id('con'),
  user_id id not null references users on delete cascade,
  application_id id not null references applications,
  scopes text[] not null,
  created_at timestamptz not null default leasehold_now(),
  unique (user_id, application_id)
);

-- One browser, one copy of an application or one CLI. To revoke it is to delete its row, and its tokens follow.
create table sign_ins (
  id id primary key default new_id('sin'),
  user_id id not null references users on delete cascade,
  kind text not null check (kind in ('browser', 'application', 'cli')),
  consent_id id references consents on delete cascade,
  scopes text[] not null default '{}',
  -- Of a browser's cookie, or of the part that all the refresh tokens of this sign-in share.
  secret_hash id unique,
  address text not null,
  user_agent text not null,
  authenticated_at timestamptz not null default leasehold_now(),
  created_at timestamptz not null default leasehold_now(),
  last_used_at timestamptz not null default leasehold_now(),
  expires_at timestamptz not null,
  constraint applications_need_consent check ((kind = 'application') = (consent_id is not null))
);
create index on sign_ins (user_id, id);
create index on sign_ins (consent_id);
create index on sign_ins (expires_at);

-- Every Bearer token. To revoke one is to delete its row.
create table tokens (
  id id primary key default new_id('tok'),
  hash id not null unique,
  user_id id not null references users on delete cascade,
  application_id id references applications,
  -- Separated by spaces, as in OAuth.
  scope text not null,
  name text,
  expires_at timestamptz,
  created_at timestamptz not null default leasehold_now(),
  sign_in_id id references sign_ins on delete cascade,
  constraint named_or_signed_in check ((name is null) = (sign_in_id is not null))
);
create index on tokens (user_id, id);
create index on tokens (sign_in_id);
create index on tokens (expires_at) where name is null;
create index on tokens (id) where name is not null;

create table refresh_tokens (
  hash id primary key,
  sign_in_id id not null references sign_ins on delete cascade,
  serial bigint generated always as identity,
  -- Set when a later token of the same sign-in is first used.
  retires_at timestamptz
);
create index on refresh_tokens (sign_in_id, serial);

-- The steps of a sign-in under way: authorization requests, authorization codes and device codes.
create table oauth_steps (
  id id primary key,
  kind text not null,
  -- Not jsonb, which refuses a NUL that a request's parameters may hold.
  payload json not null,
  user_code_hash id unique,
  consumed boolean not null default false,
  created_at timestamptz not null default leasehold_now(),
  expires_at timestamptz not null
);
create index on oauth_steps (expires_at);

create table server_keys (
  only_row boolean primary key default true check (only_row),
  signing_key jsonb not null,
  cookie_key text not null
);
