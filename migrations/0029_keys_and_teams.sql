alter table applications add allow_keys boolean not null default false;

-- A user that stands for a licence key or a pool's key, so that its tokens and leases are like anyone's. No name folds to
-- its `folded_name`, and it has no password.
alter table users add is_key boolean not null default false,
  add constraint keys_are_customers check (not is_key or (role = 'customer' and password_hash is null));
-- Lists the people among a million keys.
create index on users (id) where not is_key;

-- Its user is a member of the pool, and has its name.
create table pool_keys (
  id id primary key default new_id('pkey'),
  pool_id id not null references pools,
  user_id id not null unique references users on delete cascade,
  hash id not null unique,
  created_at timestamptz not null default leasehold_now()
);
create index on pool_keys (pool_id, id);

-- It works once, and ends with the membership of the manager who made it. One that staff made names nobody.
create table pool_invitations (
  id id primary key default new_id('inv'),
  pool_id id not null references pools,
  invited_by id,
  hash id not null unique,
  expires_at timestamptz not null,
  foreign key (pool_id, invited_by) references pool_members on delete cascade
);
create index on pool_invitations (pool_id, id);
