create table second_factors (
  user_id id primary key references users on delete cascade,
  -- In base 32. Checking a code needs the secret itself.
  secret text not null,
  -- The 30-second period of the latest code that was taken. No code of it, or of an earlier one, is taken again.
  used_period bigint not null,
  recovery_hashes text[] not null,
  created_at timestamptz not null default leasehold_now()
);

-- A browser that has passed the password or the provider, and has yet to give its code.
alter table sign_ins add column awaits_code boolean not null default false;

-- At most one row. With none, nothing is required.
create table sign_in_policy (
  only_row boolean primary key default true check (only_row),
  staff_need_second_factor boolean not null
);
