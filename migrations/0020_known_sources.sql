-- The browsers and addresses from which a user has signed in. Strangers' wrong guesses do not count against these.
create table known_sources (
  user_id id not null references users on delete cascade,
  source id not null,
  used_at timestamptz not null,
  primary key (user_id, source)
);

-- An IPv4 address is its own source, so those of the present sign-ins are known from the start.
insert into known_sources
select user_id, ipv4, max(created_at)
from sign_ins, substring(address from '^(?:::ffff:)?(\d+\.\d+\.\d+\.\d+)$') ipv4
where ipv4 is not null
group by user_id, ipv4;
