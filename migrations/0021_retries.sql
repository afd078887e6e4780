-- A retry can come at any time, so no key expires.
alter table idempotency_keys drop expires_at;

-- Set when the endpoint answers 410. Its deliveries stay pending, and are not sent.
alter table webhook_endpoints add paused boolean not null default false;

-- Secrets that were replaced, the latest first. They also sign until the given time.
alter table webhook_endpoints add former_secrets text[] not null default '{}', add former_secrets_until timestamptz;
alter table executors add former_secrets text[] not null default '{}', add former_secrets_until timestamptz;
