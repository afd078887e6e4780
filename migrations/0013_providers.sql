-- Someone else's OpenID Connect provider, through which people may sign in.
create table providers (
  id id primary key default new_id('idp'),
  name text not null unique,
  label text not null,
  issuer text not null,
  client_id text not null,
  -- It has to be sent to the provider, so it cannot be a hash.
  client_secret text,
  role text not null check (role in ('customer', 'member')),
  allow_signup boolean not null,
  disabled boolean not null default false,
  created_at timestamptz not null default leasehold_now()
);

-- Says which user a person at a provider is.
create table provider_links (
  id id primary key default new_id('lnk'),
  provider_id id not null references providers on delete cascade,
  -- From the ID token: a provider that serves many tenants has an issuer for each.
  issuer text collate "C" not null,
  subject text collate "C" not null,
  user_id id not null references users on delete cascade,
  -- What the provider called the person. It is only ever shown.
  known_as text not null,
  created_at timestamptz not null default leasehold_now(),
  unique (provider_id, issuer, subject),
  unique (user_id, provider_id)
);
create index on provider_links (provider_id, id);

-- A sign-in that came through a link ends with it.
alter table sign_ins add link_id id references provider_links on delete cascade;
create index on sign_ins (link_id) where link_id is not null;
