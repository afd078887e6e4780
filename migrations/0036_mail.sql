-- Only an address that its user has verified is stored.
alter table users add column email text, add column folded_email text collate "C";
create unique index on users (folded_email) where folded_email is not null;

-- What is to be sent, or lately was. A row holds no text and no secret: both are made as it is sent.
create table mails (
  id id primary key default new_id('mail'),
  kind text not null,
  address text not null,
  folded_address text collate "C" not null,
  -- The limits count by these two. The first is the same for the aliases of an address, and the second is a hash.
  mailbox text collate "C" not null,
  asker id not null,
  user_id id references users on delete cascade,
  -- The ids of what it is about: orders, or an application's client.
  about text[] not null,
  status text not null default 'waiting' check (status in ('waiting', 'sent', 'skipped', 'failed')),
  attempts integer not null default 0,
  note text,
  link_hash id unique,
  link_expires_at timestamptz,
  created_at timestamptz not null default leasehold_now()
);
create index on mails (mailbox, created_at);
create index on mails (asker, created_at);
create index on mails (folded_address, id);
create index on mails (status, id);
create index on mails (user_id);
create index on mails (created_at);
create index on mails using gin (about);

alter table pool_invitations add column mail_id id unique references mails on delete cascade;
