-- What a shop last said of each line of an order. Whoever changes an order's items or codes holds the lock on its row.
create table order_items (
  order_id id not null references orders,
  item_id id not null,
  -- Null until a shop states the item.
  version bigint,
  product_id id not null references products,
  quantity integer not null,
  status text not null default 'active' check (status in ('active', 'disabled', 'cancelled', 'refunded')),
  ends_at timestamptz,
  -- Set for a pool.
  seats integer,
  primary key (order_id, item_id)
);
insert into order_items (order_id, item_id, product_id, quantity) select id, 'default', product_id, code_count from orders;

alter table orders drop product_id, drop code_count, add version bigint, add email text;
create index on orders (lower(email)) where email is not null;

alter table codes
  add item_id id not null default 'default',
  -- It lies beyond its item's quantity.
  add surplus boolean not null default false,
  -- A pool's code makes no authorization: whoever redeems it manages the pool.
  add pool_id id unique references pools,
  add pool_redeemed boolean not null default false;

alter table pool_members add manager boolean not null default false;

-- It outranks whatever a shop says, until staff lift it.
alter table authorizations add staff_status text check (staff_status in ('disabled', 'cancelled', 'refunded'));
update authorizations set staff_status = status where status <> 'active' and pool_id is null;

-- PostgreSQL checks a foreign key again when a transaction updates a row twice, as a refund does. That would lock the user
-- after the authorization, and deadlock with the user's deletion. Instead, whoever sets `user_id` first locks that user.
alter table authorizations drop constraint authorizations_user_id_fkey;

-- A device's name is erased with its user. The rest of a grant is permanent.
alter table pool_grants add user_id id;
create index on pool_grants (user_id) where device_name is not null;
drop trigger pool_grants_are_permanent on pool_grants;
create trigger pool_grants_are_permanent before update of pool_id, instance_hash, authorization_id or delete or truncate
  on pool_grants execute function refuse_change('an instance could be granted twice');

-- What users who have been deleted left behind.
delete from bindings using authorizations a where a.id = authorization_id and a.user_id is null;
update seat_events set device_name = null from authorizations a
where a.id = authorization_id and a.user_id is null and device_name is not null;
