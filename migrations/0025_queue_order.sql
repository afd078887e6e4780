-- The queue is ordered by `place`, which is the ticket less 2^40 for each step of priority.
alter table waiters
  add place bigint,
  add priority integer not null default 0,
  -- The servers grant its keys, so it needs no polls.
  add detached boolean not null default false,
  -- Something has changed that it must look at, whether or not it is next.
  add recheck boolean not null default false,
  -- From this time on, being overtaken may move it ahead of every priority.
  add aged_at timestamptz,
  add overtaken boolean not null default false;
update waiters set place = ticket, recheck = true, aged_at = leasehold_now();
alter table waiters alter place set not null, alter aged_at set not null;
create index on waiters (ticket) where recheck;

alter table wants add place bigint, drop constraint wants_pkey;
update wants set place = ticket;
alter table wants add primary key (key, place);

-- A user with no row may ask for no priority.
create table priority_limits (
  user_id id primary key references users on delete cascade,
  max_priority integer not null check (max_priority > 0)
);
