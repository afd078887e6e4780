alter table users drop constraint users_role_check,
  add constraint users_role_check check (role in ('customer', 'member', 'support', 'admin'));

-- It outlives its maker, so it has no foreign key.
alter table tokens add created_by id;
create index on tokens (created_by, id) where created_by is not null;

-- Customers quote an order in either case, and with or without a '#'.
create index orders_as_quoted on orders (ltrim(lower(id), '#'));
