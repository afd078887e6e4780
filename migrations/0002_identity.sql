create table users (
  id id primary key default new_id('usr'),
  name text not null,
  -- The name in one letter case and one Unicode form, folded by the server so that no locale has a say.
  folded_name text collate "C" not null unique,
  role text not null check (role in ('customer', 'member', 'admin')),
  password_hash text,
  disabled boolean not null default false,
  created_at timestamptz not null default leasehold_now(),
  constraint admin_stays_admin check (id <> 'usr_admin' or (role = 'admin' and not disabled))
);
create index on users (id) where disabled or role <> 'customer';

create table applications (
  id id primary key default new_id('app'),
  client_id id not null unique default new_id('client'),
  name text not null,
  redirect_uris text[] not null,
  allow_signup boolean not null default false,
  disabled boolean not null default false,
  created_at timestamptz not null default leasehold_now()
);
create index on applications (id) where disabled;

create table password_links (
  user_id id primary key references users on delete cascade,
  hash id not null unique,
  expires_at timestamptz not null
);

create table failed_guesses (
  source id primary key,
  failures integer not null,
  resets_at timestamptz not null
);
create index on failed_guesses (resets_at);

create table remembered_answers (
  user_id id not null references users on delete cascade,
  key_hash id not null,
  sealed bytea not null,
  expires_at timestamptz not null,
  primary key (user_id, key_hash)
);
create index on remembered_answers (expires_at);
