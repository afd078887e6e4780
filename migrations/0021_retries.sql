-- A retry can come at any time, so no key expires.
alter table idempotency_keys drop expires_at;
