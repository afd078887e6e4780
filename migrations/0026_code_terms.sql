-- Whom a code was sold to, and when its licence ends. With no end, the product's days count from the activation.
-- An end of 'infinity' makes the licence perpetual whatever the product's days.
alter table codes add email text, add ends_at timestamptz;
create index on codes (lower(email), id) where email is not null;

create function licence_end(ends_at timestamptz, starts_at timestamptz, duration_days integer) returns timestamptz
  language sql stable
  return nullif(coalesce(ends_at, starts_at + make_interval(days => nullif(duration_days, 0))), 'infinity');
