-- The schema that the migrations make, less pg-boss's own. `npm run docs` rewrites this file.

CREATE SCHEMA leasehold;

CREATE DOMAIN leasehold.id AS text COLLATE pg_catalog."C";

CREATE FUNCTION leasehold.current_timeline() RETURNS text
    LANGUAGE sql
    RETURN "left"(pg_walfile_name(pg_current_wal_lsn()), 8);

CREATE FUNCTION leasehold.end_subscription_of_deleted_user() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
  begin
    delete from subscriptions where subscriber_id = new.id;
    delete from subscription_records where subscriber_id = new.id;
    return null;
  end $$;

CREATE FUNCTION leasehold.epoch_ms(timestamp with time zone) RETURNS double precision
    LANGUAGE sql STABLE
    RETURN round((date_part('epoch'::text, $1) * (1000)::double precision));

CREATE FUNCTION leasehold.from_epoch_ms(double precision) RETURNS timestamp with time zone
    LANGUAGE sql IMMUTABLE
    RETURN to_timestamp(($1 / (1000)::double precision));

CREATE FUNCTION leasehold.leasehold_now() RETURNS timestamp with time zone
    LANGUAGE sql
    AS $$ select date_trunc('milliseconds', clock_timestamp()) $$;

CREATE FUNCTION leasehold.new_id(prefix text) RETURNS leasehold.id
    LANGUAGE sql
    RETURN (((prefix || '_'::text) || to_hex(((EXTRACT(epoch FROM clock_timestamp()) * (1000000)::numeric))::bigint)) || "right"((gen_random_uuid())::text, 11));

CREATE TABLE leasehold.products (
    id leasehold.id DEFAULT leasehold.new_id('prod'::text) NOT NULL,
    application_id leasehold.id NOT NULL,
    name text NOT NULL,
    auth_type text NOT NULL,
    duration_days integer NOT NULL,
    max_devices integer NOT NULL,
    features text[] DEFAULT '{}'::text[] NOT NULL,
    max_borrow_seconds integer DEFAULT 0 NOT NULL,
    trial_days integer DEFAULT 0 NOT NULL,
    created_at timestamp with time zone DEFAULT leasehold.leasehold_now() NOT NULL,
    grace_days integer DEFAULT 0 NOT NULL,
    max_transfers integer,
    CONSTRAINT products_auth_type_check CHECK ((auth_type = ANY (ARRAY['device'::text, 'account'::text]))),
    CONSTRAINT products_duration_days_check CHECK ((duration_days >= 0)),
    CONSTRAINT products_grace_days_check CHECK ((grace_days >= 0)),
    CONSTRAINT products_max_borrow_seconds_check CHECK ((max_borrow_seconds >= 0)),
    CONSTRAINT products_max_devices_check CHECK ((max_devices >= 1)),
    CONSTRAINT products_max_transfers_check CHECK ((max_transfers >= 0)),
    CONSTRAINT products_trial_days_check CHECK ((trial_days >= 0))
);

CREATE FUNCTION leasehold.grace_end(product leasehold.id, ends_at timestamp with time zone, trial boolean) RETURNS timestamp with time zone
    LANGUAGE sql STABLE STRICT
    RETURN (ends_at + (SELECT make_interval(days => CASE WHEN grace_end.trial THEN 0 ELSE products.grace_days END) AS make_interval FROM leasehold.products WHERE ((products.id)::text = (grace_end.product)::text)));

CREATE TABLE leasehold.leases (
    key leasehold.id NOT NULL,
    state text DEFAULT 'idle'::text NOT NULL,
    generation bigint DEFAULT 0 NOT NULL,
    lease_id uuid,
    holder leasehold.id,
    origin leasehold.id,
    granted_at timestamp with time zone,
    seen_at timestamp with time zone,
    expires_at timestamp with time zone,
    released boolean DEFAULT true NOT NULL,
    revoked boolean DEFAULT false NOT NULL,
    transfer_target leasehold.id,
    CONSTRAINT state_matches_facts CHECK ((state =
CASE
    WHEN (transfer_target IS NOT NULL) THEN 'transferPending'::text
    WHEN revoked THEN 'revoked'::text
    WHEN released THEN 'idle'::text
    ELSE 'leased'::text
END))
)
WITH (fillfactor='70');

CREATE FUNCTION leasehold.latest_generation(leasehold.id) RETURNS bigint
    LANGUAGE sql STABLE
    RETURN COALESCE((SELECT leases.generation FROM leasehold.leases WHERE ((leases.key)::text = ($1)::text)), (0)::bigint);

CREATE FUNCTION leasehold.licence_end(ends_at timestamp with time zone, starts_at timestamp with time zone, duration_days integer) RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    RETURN NULLIF(COALESCE(ends_at, (starts_at + make_interval(days => NULLIF(duration_days, 0)))), 'infinity'::timestamp with time zone);

CREATE FUNCTION leasehold.record_status() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ begin
    insert into seat_events (authorization_id, generation, kind) values (new.id, latest_generation(new.id), new.status);
    return null;
  end $$;

CREATE FUNCTION leasehold.record_unbinding() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ begin
    insert into seat_events (authorization_id, generation, kind, device_hash, device_name)
    values (old.authorization_id, latest_generation(old.authorization_id), 'unbound', old.device_hash, old.device_name);
    return null;
  end $$;

CREATE FUNCTION leasehold.refuse_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ begin raise exception '% on % is not allowed: %', tg_op, tg_table_name, tg_argv[0]; end $$;

CREATE FUNCTION leasehold.reset_end_notices() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ begin new.end_notices = 0; return new; end $$;

CREATE FUNCTION leasehold.seat_id(pool text, number integer) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN (('auth_'::text || substr(pool, (length('pool_'::text) + 1))) || lpad((number)::text, 5, '0'::text));

CREATE TABLE leasehold.uptime (
    served_ms double precision NOT NULL,
    marked_at timestamp with time zone NOT NULL,
    marked_in_real_time timestamp with time zone NOT NULL
);

CREATE FUNCTION leasehold.served_by(mark leasehold.uptime, at timestamp with time zone) RETURNS double precision
    LANGUAGE sql
    RETURN (SELECT (((((served_by.mark).served_ms + leasehold.epoch_ms(served_by.at)) - leasehold.epoch_ms((served_by.mark).marked_at)) - since_mark.real_ms) + GREATEST((0)::double precision, LEAST(since_mark.real_ms, (5000)::double precision))) FROM (SELECT (leasehold.epoch_ms(clock_timestamp()) - leasehold.epoch_ms((served_by.mark).marked_in_real_time)) AS real_ms) since_mark);

CREATE FUNCTION leasehold.served_ms() RETURNS double precision
    LANGUAGE plpgsql
    AS $$ begin return (select served_by(uptime, at) from uptime, leasehold_now() at); end $$;

CREATE TABLE leasehold.authorizations (
    id leasehold.id DEFAULT leasehold.new_id('auth'::text) NOT NULL,
    user_id leasehold.id,
    application_id leasehold.id NOT NULL,
    product_id leasehold.id NOT NULL,
    auth_type text NOT NULL,
    max_devices integer NOT NULL,
    status text DEFAULT 'active'::text NOT NULL,
    starts_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone,
    trial boolean DEFAULT false NOT NULL,
    pool_id leasehold.id,
    staff_status text,
    updates_until timestamp with time zone,
    end_notices smallint DEFAULT 0 NOT NULL,
    transfers_after bigint DEFAULT 0 NOT NULL,
    CONSTRAINT authorizations_auth_type_check CHECK ((auth_type = ANY (ARRAY['device'::text, 'account'::text]))),
    CONSTRAINT authorizations_staff_status_check CHECK ((staff_status = ANY (ARRAY['disabled'::text, 'cancelled'::text, 'refunded'::text]))),
    CONSTRAINT authorizations_status_check CHECK ((status = ANY (ARRAY['active'::text, 'disabled'::text, 'cancelled'::text, 'refunded'::text])))
);

CREATE TABLE leasehold.seat_events (
    authorization_id leasehold.id NOT NULL,
    generation bigint NOT NULL,
    "position" bigint NOT NULL,
    at timestamp with time zone DEFAULT leasehold.leasehold_now() NOT NULL,
    kind text NOT NULL,
    device_hash leasehold.id,
    device_name text,
    reason text
);

CREATE FUNCTION leasehold.transfers_blocked_until(seat leasehold.id) RETURNS timestamp with time zone
    LANGUAGE sql
    RETURN (SELECT CASE WHEN (product.max_transfers = 0) THEN 'infinity'::timestamp with time zone WHEN (product.max_transfers > 0) THEN (SELECT (seat_events.at + '30 days'::interval) FROM leasehold.seat_events WHERE (((seat_events.authorization_id)::text = (transfers_blocked_until.seat)::text) AND (seat_events.kind = 'unbound'::text) AND (seat_events."position" > a.transfers_after) AND ((seat_events.at + '30 days'::interval) > (SELECT leasehold.leasehold_now() AS leasehold_now))) ORDER BY seat_events.at DESC OFFSET (product.max_transfers - 1) LIMIT 1) ELSE NULL::timestamp with time zone END AS "case" FROM leasehold.authorizations a, LATERAL (SELECT products.max_transfers FROM leasehold.products WHERE ((products.id)::text = (a.product_id)::text) LIMIT 1) product WHERE ((a.id)::text = (transfers_blocked_until.seat)::text));

CREATE TABLE leasehold.action_log (
    id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    op text NOT NULL,
    subject leasehold.id NOT NULL,
    user_id leasehold.id NOT NULL,
    run_id leasehold.id NOT NULL,
    lineage_id leasehold.id NOT NULL,
    until timestamp with time zone,
    reason text,
    previous_run leasehold.id,
    owner_id leasehold.id,
    previous_owner_id leasehold.id
);

ALTER TABLE leasehold.action_log ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME leasehold.action_log_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE leasehold.applications (
    id leasehold.id DEFAULT leasehold.new_id('app'::text) NOT NULL,
    client_id leasehold.id DEFAULT leasehold.new_id('client'::text) NOT NULL,
    name text NOT NULL,
    redirect_uris text[] NOT NULL,
    allow_signup boolean DEFAULT false NOT NULL,
    disabled boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT leasehold.leasehold_now() NOT NULL,
    allow_keys boolean DEFAULT false NOT NULL,
    support_contact text,
    logo bytea,
    logo_hash text GENERATED ALWAYS AS (encode(sha256(logo), 'hex'::text)) STORED
);

CREATE TABLE leasehold.audit_log (
    id leasehold.id DEFAULT leasehold.new_id('aud'::text) NOT NULL,
    at timestamp with time zone DEFAULT leasehold.leasehold_now() NOT NULL,
    via text NOT NULL,
    user_id leasehold.id,
    token_id leasehold.id,
    action text NOT NULL,
    about text[] NOT NULL COLLATE pg_catalog."C",
    details jsonb NOT NULL,
    CONSTRAINT audit_log_via_check CHECK ((via = ANY (ARRAY['api'::text, 'web'::text, 'command'::text])))
);

CREATE TABLE leasehold.bed_care (
    prefix leasehold.id NOT NULL,
    check_due_at timestamp with time zone,
    job_id leasehold.id,
    job_kind text,
    CONSTRAINT bed_care_job_kind_check CHECK ((job_kind = ANY (ARRAY['cleanup'::text, 'check'::text])))
);

CREATE TABLE leasehold.bindings (
    id leasehold.id DEFAULT leasehold.new_id('bind'::text) NOT NULL,
    authorization_id leasehold.id NOT NULL,
    device_hash leasehold.id NOT NULL,
    device_id text NOT NULL,
    device_name text,
    last_used_at timestamp with time zone NOT NULL,
    renamed boolean DEFAULT false NOT NULL
)
WITH (fillfactor='85');

CREATE TABLE leasehold.closures (
    prefix leasehold.id NOT NULL,
    admits text NOT NULL,
    reason text,
    stop_jobs boolean DEFAULT false NOT NULL,
    kind text DEFAULT 'maintenance'::text NOT NULL,
    still_running boolean DEFAULT false NOT NULL,
    user_ids leasehold.id[],
    CONSTRAINT closures_admits_check CHECK ((admits = ANY (ARRAY['nobody'::text, 'owner'::text]))),
    CONSTRAINT known_kind CHECK ((kind = ANY (ARRAY['withdrawal'::text, 'maintenance'::text, 'quarantine'::text, 'cleaning'::text, 'access'::text])))
);

CREATE TABLE leasehold.codes (
    id leasehold.id DEFAULT leasehold.new_id('code'::text) NOT NULL,
    code text NOT NULL,
    folded_code leasehold.id NOT NULL,
    product_id leasehold.id NOT NULL,
    order_id leasehold.id,
    authorization_id leasehold.id,
    voided boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT leasehold.leasehold_now() NOT NULL,
    email text,
    ends_at timestamp with time zone,
    item_id leasehold.id DEFAULT 'default'::text NOT NULL,
    surplus boolean DEFAULT false NOT NULL,
    pool_id leasehold.id,
    pool_redeemed boolean DEFAULT false NOT NULL,
    updates_until timestamp with time zone,
    CONSTRAINT codes_check CHECK (((NOT voided) OR (authorization_id IS NULL)))
);

CREATE TABLE leasehold.consents (
    id leasehold.id DEFAULT leasehold.new_id('con'::text) NOT NULL,
    user_id leasehold.id NOT NULL,
    application_id leasehold.id NOT NULL,
    scopes text[] NOT NULL,
    created_at timestamp with time zone DEFAULT leasehold.leasehold_now() NOT NULL
);

CREATE TABLE leasehold.continuity (
    installation uuid DEFAULT gen_random_uuid() NOT NULL,
    system_id text NOT NULL,
    timeline text NOT NULL,
    written_by xid,
    marks bigint NOT NULL,
    marked_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    watched_since timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    stepped_ms double precision DEFAULT 0 NOT NULL,
    token_bound bigint NOT NULL,
    floor bigint NOT NULL,
    held_until timestamp with time zone NOT NULL,
    longest_ttl_seconds integer NOT NULL,
    longest_ttl_seen_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL
);

CREATE TABLE leasehold.executors (
    id leasehold.id DEFAULT leasehold.new_id('exec'::text) NOT NULL,
    name leasehold.id NOT NULL,
    url text NOT NULL,
    prefix leasehold.id,
    application_id leasehold.id,
    secret text NOT NULL,
    report_key text NOT NULL,
    disabled boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT leasehold.leasehold_now() NOT NULL,
    former_secrets text[] DEFAULT '{}'::text[] NOT NULL,
    former_secrets_until timestamp with time zone,
    CONSTRAINT bounded_one_way CHECK (((prefix IS NULL) <> (application_id IS NULL)))
);

CREATE TABLE leasehold.failed_guesses (
    source leasehold.id NOT NULL,
    failures integer NOT NULL,
    resets_at timestamp with time zone NOT NULL
);

CREATE TABLE leasehold.form_records (
    name_hash text NOT NULL,
    sealed bytea,
    expires_at timestamp with time zone NOT NULL
);

CREATE TABLE leasehold.holdings (
    key leasehold.id NOT NULL,
    lineage_id leasehold.id NOT NULL,
    until timestamp with time zone,
    checks_in boolean DEFAULT true NOT NULL,
    stop_seconds integer DEFAULT 0 NOT NULL,
    reclaim_seconds integer,
    silence_due_at timestamp with time zone
);

CREATE TABLE leasehold.hourly_usage (
    hour timestamp with time zone NOT NULL,
    most_seats_in_use integer DEFAULT 0 NOT NULL,
    refusals bigint DEFAULT 0 NOT NULL,
    seats_counted_at timestamp with time zone
);

CREATE TABLE leasehold.idempotency_keys (
    key_hash leasehold.id NOT NULL,
    kind text NOT NULL,
    user_id leasehold.id NOT NULL,
    request_hash text NOT NULL,
    result text NOT NULL,
    CONSTRAINT idempotency_keys_kind_check CHECK ((kind = ANY (ARRAY['run'::text, 'job'::text, 'answer'::text])))
);

CREATE UNLOGGED TABLE leasehold.import_progress (
    id leasehold.id NOT NULL,
    percent integer NOT NULL,
    at timestamp with time zone DEFAULT leasehold.leasehold_now() NOT NULL
);

CREATE TABLE leasehold.incidents (
    id leasehold.id DEFAULT leasehold.new_id('inc'::text) NOT NULL,
    "position" bigint NOT NULL,
    at timestamp with time zone DEFAULT leasehold.leasehold_now() NOT NULL,
    kind text NOT NULL,
    step_seconds double precision,
    held_until timestamp with time zone,
    jobs_in_doubt integer DEFAULT 0 NOT NULL
);

ALTER TABLE leasehold.incidents ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME leasehold.incidents_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE leasehold.inventories (
    version integer NOT NULL,
    published_by leasehold.id NOT NULL,
    published_at timestamp with time zone DEFAULT leasehold.leasehold_now() NOT NULL,
    source text NOT NULL,
    bed_count integer NOT NULL,
    beds json NOT NULL,
    CONSTRAINT inventories_version_check CHECK ((version > 0))
);

CREATE TABLE leasehold.job_pins (
    key leasehold.id NOT NULL,
    job_id leasehold.id NOT NULL,
    holder leasehold.id NOT NULL,
    generation bigint NOT NULL,
    sent boolean DEFAULT false NOT NULL
);

CREATE TABLE leasehold.jobs (
    id leasehold.id NOT NULL,
    executor_id leasehold.id NOT NULL,
    user_id leasehold.id NOT NULL,
    run_id leasehold.id,
    lineage_id leasehold.id,
    fences jsonb NOT NULL,
    payload text NOT NULL,
    status text DEFAULT 'queued'::text NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    awaited boolean DEFAULT false NOT NULL,
    in_doubt boolean DEFAULT false NOT NULL,
    task_id uuid,
    result text,
    note text,
    created_at timestamp with time zone NOT NULL,
    ended_at timestamp with time zone,
    failure_status text GENERATED ALWAYS AS (
CASE
    WHEN (ended_at IS NOT NULL) THEN NULLIF(status, 'succeeded'::text)
    ELSE NULL::text
END) STORED,
    deadline_at timestamp with time zone,
    CONSTRAINT ended_when_final CHECK (((ended_at IS NULL) = (status = ANY (ARRAY['queued'::text, 'unknown'::text, 'running'::text])))),
    CONSTRAINT jobs_status_check CHECK ((status = ANY (ARRAY['queued'::text, 'unknown'::text, 'running'::text, 'succeeded'::text, 'failed'::text, 'fenced'::text, 'cancelled'::text, 'disposed'::text]))),
    CONSTRAINT queued_has_task CHECK (((status <> 'queued'::text) OR (task_id IS NOT NULL)))
)
WITH (fillfactor='80');

CREATE TABLE leasehold.known_sources (
    user_id leasehold.id NOT NULL,
    source leasehold.id NOT NULL,
    used_at timestamp with time zone NOT NULL
);

CREATE TABLE leasehold.lock_floor (
    floor bigint NOT NULL
);

CREATE TABLE leasehold.locks (
    key leasehold.id NOT NULL,
    generation bigint NOT NULL,
    holder leasehold.id,
    value text,
    ttl_ms integer NOT NULL,
    granted_at timestamp with time zone,
    seen_at timestamp with time zone,
    expires_at timestamp with time zone,
    released boolean NOT NULL,
    waiting json,
    observed_until timestamp with time zone
)
WITH (fillfactor='50');

CREATE TABLE leasehold.mails (
    id leasehold.id DEFAULT leasehold.new_id('mail'::text) NOT NULL,
    kind text NOT NULL,
    address text NOT NULL,
    folded_address text NOT NULL COLLATE pg_catalog."C",
    mailbox text NOT NULL COLLATE pg_catalog."C",
    asker leasehold.id NOT NULL,
    user_id leasehold.id,
    about text[] NOT NULL,
    status text DEFAULT 'waiting'::text NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    note text,
    link_hash leasehold.id,
    link_expires_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT leasehold.leasehold_now() NOT NULL,
    CONSTRAINT mails_status_check CHECK ((status = ANY (ARRAY['waiting'::text, 'sent'::text, 'skipped'::text, 'failed'::text])))
);

CREATE TABLE leasehold.oauth_steps (
    id leasehold.id NOT NULL,
    kind text NOT NULL,
    payload json NOT NULL,
    user_code_hash leasehold.id,
    consumed boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT leasehold.leasehold_now() NOT NULL,
    expires_at timestamp with time zone NOT NULL
);

CREATE TABLE leasehold.order_items (
    order_id leasehold.id NOT NULL,
    item_id leasehold.id NOT NULL,
    version bigint,
    product_id leasehold.id NOT NULL,
    quantity integer NOT NULL,
    status text DEFAULT 'active'::text NOT NULL,
    ends_at timestamp with time zone,
    seats integer,
    updates_until timestamp with time zone,
    CONSTRAINT order_items_status_check CHECK ((status = ANY (ARRAY['active'::text, 'disabled'::text, 'cancelled'::text, 'refunded'::text])))
);

CREATE TABLE leasehold.orders (
    id leasehold.id NOT NULL,
    refunded_at timestamp with time zone,
    version bigint,
    email text
);

CREATE TABLE leasehold.password_links (
    user_id leasehold.id NOT NULL,
    hash leasehold.id NOT NULL,
    expires_at timestamp with time zone NOT NULL
);

CREATE TABLE leasehold.pool_grants (
    pool_id leasehold.id NOT NULL,
    instance_hash leasehold.id NOT NULL,
    authorization_id leasehold.id NOT NULL,
    device_name text,
    user_id leasehold.id
);

CREATE TABLE leasehold.pool_invitations (
    id leasehold.id DEFAULT leasehold.new_id('inv'::text) NOT NULL,
    pool_id leasehold.id NOT NULL,
    invited_by leasehold.id,
    hash leasehold.id NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    mail_id leasehold.id
);

CREATE TABLE leasehold.pool_keys (
    id leasehold.id DEFAULT leasehold.new_id('pkey'::text) NOT NULL,
    pool_id leasehold.id NOT NULL,
    user_id leasehold.id NOT NULL,
    hash leasehold.id NOT NULL,
    created_at timestamp with time zone DEFAULT leasehold.leasehold_now() NOT NULL
);

CREATE TABLE leasehold.pool_members (
    pool_id leasehold.id NOT NULL,
    user_id leasehold.id NOT NULL,
    manager boolean DEFAULT false NOT NULL
);

CREATE TABLE leasehold.pools (
    id leasehold.id DEFAULT leasehold.new_id('pool'::text) NOT NULL,
    product_id leasehold.id NOT NULL,
    name text NOT NULL,
    seats integer DEFAULT 0 NOT NULL,
    expires_at timestamp with time zone,
    last_seat_id leasehold.id DEFAULT ''::text NOT NULL,
    created_at timestamp with time zone DEFAULT leasehold.leasehold_now() NOT NULL,
    deleted boolean DEFAULT false NOT NULL,
    updates_until timestamp with time zone,
    end_notices smallint DEFAULT 0 NOT NULL,
    CONSTRAINT deleted_has_no_seats CHECK (((NOT deleted) OR (seats = 0)))
);

CREATE TABLE leasehold.priority_limits (
    user_id leasehold.id NOT NULL,
    max_priority integer NOT NULL,
    CONSTRAINT priority_limits_max_priority_check CHECK ((max_priority > 0))
);

CREATE TABLE leasehold.proof_keys (
    kid leasehold.id NOT NULL,
    "position" bigint NOT NULL,
    private_key jsonb NOT NULL,
    created_at timestamp with time zone DEFAULT leasehold.leasehold_now() NOT NULL
);

ALTER TABLE leasehold.proof_keys ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME leasehold.proof_keys_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE leasehold.provider_links (
    id leasehold.id DEFAULT leasehold.new_id('lnk'::text) NOT NULL,
    provider_id leasehold.id NOT NULL,
    issuer text NOT NULL COLLATE pg_catalog."C",
    subject text NOT NULL COLLATE pg_catalog."C",
    user_id leasehold.id NOT NULL,
    known_as text NOT NULL,
    created_at timestamp with time zone DEFAULT leasehold.leasehold_now() NOT NULL
);

CREATE TABLE leasehold.providers (
    id leasehold.id DEFAULT leasehold.new_id('idp'::text) NOT NULL,
    name text NOT NULL,
    label text NOT NULL,
    issuer text NOT NULL,
    client_id text NOT NULL,
    client_secret text,
    role text NOT NULL,
    allow_signup boolean NOT NULL,
    disabled boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT leasehold.leasehold_now() NOT NULL,
    CONSTRAINT providers_role_check CHECK ((role = ANY (ARRAY['customer'::text, 'member'::text])))
);

CREATE TABLE leasehold.recoveries (
    floor bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    held_until timestamp with time zone NOT NULL,
    after_entry bigint NOT NULL,
    CONSTRAINT recoveries_floor_check CHECK (((floor)::double precision < ((2)::double precision ^ (53)::double precision)))
);

CREATE TABLE leasehold.refresh_tokens (
    hash leasehold.id NOT NULL,
    sign_in_id leasehold.id NOT NULL,
    serial bigint NOT NULL,
    retires_at timestamp with time zone
);

ALTER TABLE leasehold.refresh_tokens ALTER COLUMN serial ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME leasehold.refresh_tokens_serial_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE leasehold.registrations (
    prefix leasehold.id NOT NULL,
    owner_id leasehold.id NOT NULL,
    after_entry bigint DEFAULT 0 NOT NULL,
    since timestamp with time zone DEFAULT leasehold.leasehold_now() NOT NULL
);

CREATE TABLE leasehold.renewed_loans (
    key leasehold.id NOT NULL,
    generation bigint NOT NULL,
    seconds integer NOT NULL
);

CREATE TABLE leasehold.runs (
    id leasehold.id NOT NULL,
    lineage_id leasehold.id NOT NULL,
    user_id leasehold.id NOT NULL,
    predecessor leasehold.id,
    label text,
    status text NOT NULL,
    detail text,
    wait_seconds integer,
    spaces text[] NOT NULL,
    action json,
    requests json NOT NULL,
    effects json NOT NULL,
    context json NOT NULL,
    created_at timestamp with time zone NOT NULL,
    terms json DEFAULT '{}'::json NOT NULL,
    CONSTRAINT runs_status_check CHECK ((status = ANY (ARRAY['done'::text, 'waiting'::text, 'lapsed'::text, 'cancelled'::text])))
);

CREATE TABLE leasehold.schema_migrations (
    name text NOT NULL,
    checksum text NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);

ALTER TABLE leasehold.seat_events ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME leasehold.seat_events_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE leasehold.seat_refusals (
    subject_id leasehold.id NOT NULL,
    user_id leasehold.id NOT NULL,
    device_hash leasehold.id NOT NULL,
    call text NOT NULL,
    error text NOT NULL,
    device_name text,
    times bigint NOT NULL,
    last_at timestamp with time zone NOT NULL
);

CREATE TABLE leasehold.second_factors (
    user_id leasehold.id NOT NULL,
    secret text NOT NULL,
    used_period bigint NOT NULL,
    recovery_hashes text[] NOT NULL,
    created_at timestamp with time zone DEFAULT leasehold.leasehold_now() NOT NULL
);

CREATE TABLE leasehold.server_keys (
    only_row boolean DEFAULT true NOT NULL,
    signing_key jsonb NOT NULL,
    cookie_key text NOT NULL,
    CONSTRAINT server_keys_only_row_check CHECK (only_row)
);

CREATE TABLE leasehold.sign_in_policy (
    only_row boolean DEFAULT true NOT NULL,
    staff_need_second_factor boolean NOT NULL,
    CONSTRAINT sign_in_policy_only_row_check CHECK (only_row)
);

CREATE TABLE leasehold.sign_ins (
    id leasehold.id DEFAULT leasehold.new_id('sin'::text) NOT NULL,
    user_id leasehold.id NOT NULL,
    kind text NOT NULL,
    consent_id leasehold.id,
    scopes text[] DEFAULT '{}'::text[] NOT NULL,
    secret_hash leasehold.id,
    address text NOT NULL,
    user_agent text NOT NULL,
    authenticated_at timestamp with time zone DEFAULT leasehold.leasehold_now() NOT NULL,
    created_at timestamp with time zone DEFAULT leasehold.leasehold_now() NOT NULL,
    last_used_at timestamp with time zone DEFAULT leasehold.leasehold_now() NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    link_id leasehold.id,
    device_hash leasehold.id,
    device_name text,
    awaits_code boolean DEFAULT false NOT NULL,
    CONSTRAINT applications_need_consent CHECK (((kind = 'application'::text) = (consent_id IS NOT NULL))),
    CONSTRAINT sign_ins_kind_check CHECK ((kind = ANY (ARRAY['browser'::text, 'application'::text, 'cli'::text])))
);

CREATE TABLE leasehold.spaces (
    prefix leasehold.id NOT NULL,
    max_ttl_seconds integer,
    created_at timestamp with time zone DEFAULT leasehold.leasehold_now() NOT NULL,
    CONSTRAINT spaces_max_ttl_seconds_check CHECK ((max_ttl_seconds > 0)),
    CONSTRAINT spaces_prefix_check CHECK (((prefix)::text ~~ '%/'::text))
);

CREATE TABLE leasehold.stops (
    key leasehold.id NOT NULL,
    run_id leasehold.id NOT NULL,
    user_id leasehold.id NOT NULL,
    until timestamp with time zone NOT NULL
);

CREATE TABLE leasehold.subscribers (
    id bigint NOT NULL,
    user_id leasehold.id,
    label text,
    folded_label text COLLATE pg_catalog."C",
    CONSTRAINT user_or_label CHECK (((user_id IS NULL) OR (label IS NULL)))
);

ALTER TABLE leasehold.subscribers ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME leasehold.subscribers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE leasehold.subscription_keys (
    hash leasehold.id NOT NULL,
    subscriber_id bigint NOT NULL,
    issued_at timestamp with time zone DEFAULT leasehold.leasehold_now() NOT NULL
);

CREATE TABLE leasehold.subscription_receipts (
    event_id uuid NOT NULL,
    subscriber_id bigint NOT NULL,
    fingerprint bytea NOT NULL
);

CREATE TABLE leasehold.subscription_records (
    subscriber_id bigint NOT NULL,
    occurred_ms double precision NOT NULL,
    event_id uuid NOT NULL,
    client text NOT NULL,
    client_ip text NOT NULL,
    user_agent text NOT NULL
);

CREATE TABLE leasehold.subscriptions (
    id leasehold.id DEFAULT leasehold.new_id('sub'::text) NOT NULL,
    subscriber_id bigint NOT NULL,
    key_hash leasehold.id NOT NULL,
    documents jsonb NOT NULL,
    created_at timestamp with time zone DEFAULT leasehold.leasehold_now() NOT NULL
);

CREATE TABLE leasehold.tokens (
    id leasehold.id DEFAULT leasehold.new_id('tok'::text) NOT NULL,
    hash leasehold.id NOT NULL,
    user_id leasehold.id NOT NULL,
    application_id leasehold.id,
    scope text NOT NULL,
    name text,
    expires_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT leasehold.leasehold_now() NOT NULL,
    sign_in_id leasehold.id,
    created_by leasehold.id,
    CONSTRAINT named_or_signed_in CHECK (((name IS NULL) = (sign_in_id IS NOT NULL)))
);

CREATE TABLE leasehold.tombstones (
    authorization_id leasehold.id NOT NULL,
    instance_hash leasehold.id NOT NULL,
    generation bigint,
    granted_at timestamp with time zone,
    previous_seen_at timestamp with time zone,
    previous_ended_at timestamp with time zone,
    previous_released boolean,
    device_hash leasehold.id
);

CREATE TABLE leasehold.trials (
    product_id leasehold.id NOT NULL,
    user_id leasehold.id NOT NULL,
    device_hash leasehold.id NOT NULL,
    authorization_id leasehold.id DEFAULT leasehold.new_id('auth'::text) NOT NULL
);

CREATE TABLE leasehold.users (
    id leasehold.id DEFAULT leasehold.new_id('usr'::text) NOT NULL,
    name text NOT NULL,
    folded_name text NOT NULL COLLATE pg_catalog."C",
    role text NOT NULL,
    password_hash text,
    disabled boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT leasehold.leasehold_now() NOT NULL,
    is_key boolean DEFAULT false NOT NULL,
    email text,
    folded_email text COLLATE pg_catalog."C",
    CONSTRAINT admin_stays_admin CHECK ((((id)::text <> 'usr_admin'::text) OR ((role = 'admin'::text) AND (NOT disabled)))),
    CONSTRAINT keys_are_customers CHECK (((NOT is_key) OR ((role = 'customer'::text) AND (password_hash IS NULL)))),
    CONSTRAINT users_role_check CHECK ((role = ANY (ARRAY['customer'::text, 'member'::text, 'support'::text, 'admin'::text])))
);

CREATE TABLE leasehold.waiters (
    ticket bigint NOT NULL,
    run_id leasehold.id NOT NULL,
    lineage_id leasehold.id NOT NULL,
    user_id leasehold.id NOT NULL,
    admin boolean NOT NULL,
    stalled boolean DEFAULT false NOT NULL,
    wants_hash leasehold.id,
    gives_up_at double precision NOT NULL,
    lapses_at double precision NOT NULL,
    place bigint NOT NULL,
    priority integer DEFAULT 0 NOT NULL,
    detached boolean DEFAULT false NOT NULL,
    recheck boolean DEFAULT false NOT NULL,
    aged_at timestamp with time zone NOT NULL,
    overtaken boolean DEFAULT false NOT NULL
)
WITH (fillfactor='70');

ALTER TABLE leasehold.waiters ALTER COLUMN ticket ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME leasehold.waiters_ticket_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE leasehold.wants (
    key leasehold.id NOT NULL,
    ticket bigint NOT NULL,
    optional boolean DEFAULT false NOT NULL,
    place bigint NOT NULL
);

CREATE TABLE leasehold.webhook_deliveries (
    id leasehold.id DEFAULT leasehold.new_id('msg'::text) NOT NULL,
    endpoint_id leasehold.id NOT NULL,
    type text NOT NULL,
    data jsonb NOT NULL,
    created_at timestamp with time zone DEFAULT leasehold.leasehold_now() NOT NULL,
    status text DEFAULT 'pending'::text NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    task_id uuid DEFAULT gen_random_uuid(),
    next_attempt_at timestamp with time zone DEFAULT leasehold.leasehold_now(),
    note text,
    ended_at timestamp with time zone,
    CONSTRAINT ended_unless_pending CHECK (((status = 'pending'::text) = (ended_at IS NULL))),
    CONSTRAINT pending_has_task CHECK (((status = 'pending'::text) = (task_id IS NOT NULL))),
    CONSTRAINT webhook_deliveries_status_check CHECK ((status = ANY (ARRAY['pending'::text, 'delivered'::text, 'failed'::text])))
);

CREATE TABLE leasehold.webhook_endpoints (
    id leasehold.id DEFAULT leasehold.new_id('hook'::text) NOT NULL,
    name leasehold.id NOT NULL,
    url text NOT NULL,
    events text[] NOT NULL,
    secret text NOT NULL,
    disabled boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT leasehold.leasehold_now() NOT NULL,
    deleted_at timestamp with time zone,
    paused boolean DEFAULT false NOT NULL,
    former_secrets text[] DEFAULT '{}'::text[] NOT NULL,
    former_secrets_until timestamp with time zone,
    CONSTRAINT deleted_is_disabled CHECK (((deleted_at IS NULL) OR disabled))
);

ALTER TABLE ONLY leasehold.action_log
    ADD CONSTRAINT action_log_pkey PRIMARY KEY (id);

ALTER TABLE ONLY leasehold.applications
    ADD CONSTRAINT applications_client_id_key UNIQUE (client_id);

ALTER TABLE ONLY leasehold.applications
    ADD CONSTRAINT applications_pkey PRIMARY KEY (id);

ALTER TABLE ONLY leasehold.audit_log
    ADD CONSTRAINT audit_log_pkey PRIMARY KEY (id);

ALTER TABLE ONLY leasehold.authorizations
    ADD CONSTRAINT authorizations_pkey PRIMARY KEY (id);

ALTER TABLE ONLY leasehold.bed_care
    ADD CONSTRAINT bed_care_pkey PRIMARY KEY (prefix);

ALTER TABLE ONLY leasehold.bindings
    ADD CONSTRAINT bindings_id_key UNIQUE (id);

ALTER TABLE ONLY leasehold.bindings
    ADD CONSTRAINT bindings_pkey PRIMARY KEY (authorization_id, device_hash);

ALTER TABLE ONLY leasehold.closures
    ADD CONSTRAINT closures_pkey PRIMARY KEY (prefix, kind);

ALTER TABLE ONLY leasehold.codes
    ADD CONSTRAINT codes_authorization_id_key UNIQUE (authorization_id);

ALTER TABLE ONLY leasehold.codes
    ADD CONSTRAINT codes_folded_code_key UNIQUE (folded_code);

ALTER TABLE ONLY leasehold.codes
    ADD CONSTRAINT codes_pkey PRIMARY KEY (id);

ALTER TABLE ONLY leasehold.codes
    ADD CONSTRAINT codes_pool_id_key UNIQUE (pool_id);

ALTER TABLE ONLY leasehold.consents
    ADD CONSTRAINT consents_pkey PRIMARY KEY (id);

ALTER TABLE ONLY leasehold.consents
    ADD CONSTRAINT consents_user_id_application_id_key UNIQUE (user_id, application_id);

ALTER TABLE ONLY leasehold.executors
    ADD CONSTRAINT executors_name_key UNIQUE (name);

ALTER TABLE ONLY leasehold.executors
    ADD CONSTRAINT executors_pkey PRIMARY KEY (id);

ALTER TABLE ONLY leasehold.failed_guesses
    ADD CONSTRAINT failed_guesses_pkey PRIMARY KEY (source);

ALTER TABLE ONLY leasehold.form_records
    ADD CONSTRAINT form_records_pkey PRIMARY KEY (name_hash);

ALTER TABLE ONLY leasehold.holdings
    ADD CONSTRAINT holdings_pkey PRIMARY KEY (key);

ALTER TABLE ONLY leasehold.hourly_usage
    ADD CONSTRAINT hourly_usage_pkey PRIMARY KEY (hour);

ALTER TABLE ONLY leasehold.idempotency_keys
    ADD CONSTRAINT idempotency_keys_pkey PRIMARY KEY (key_hash, kind, user_id);

ALTER TABLE ONLY leasehold.import_progress
    ADD CONSTRAINT import_progress_pkey PRIMARY KEY (id);

ALTER TABLE ONLY leasehold.incidents
    ADD CONSTRAINT incidents_pkey PRIMARY KEY (id);

ALTER TABLE ONLY leasehold.inventories
    ADD CONSTRAINT inventories_pkey PRIMARY KEY (version);

ALTER TABLE ONLY leasehold.job_pins
    ADD CONSTRAINT job_pins_pkey PRIMARY KEY (key, job_id);

ALTER TABLE ONLY leasehold.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);

ALTER TABLE ONLY leasehold.known_sources
    ADD CONSTRAINT known_sources_pkey PRIMARY KEY (user_id, source);

ALTER TABLE ONLY leasehold.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (key);

ALTER TABLE ONLY leasehold.locks
    ADD CONSTRAINT locks_pkey PRIMARY KEY (key);

ALTER TABLE ONLY leasehold.mails
    ADD CONSTRAINT mails_link_hash_key UNIQUE (link_hash);

ALTER TABLE ONLY leasehold.mails
    ADD CONSTRAINT mails_pkey PRIMARY KEY (id);

ALTER TABLE ONLY leasehold.oauth_steps
    ADD CONSTRAINT oauth_steps_pkey PRIMARY KEY (id);

ALTER TABLE ONLY leasehold.oauth_steps
    ADD CONSTRAINT oauth_steps_user_code_hash_key UNIQUE (user_code_hash);

ALTER TABLE ONLY leasehold.order_items
    ADD CONSTRAINT order_items_pkey PRIMARY KEY (order_id, item_id);

ALTER TABLE ONLY leasehold.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id);

ALTER TABLE ONLY leasehold.password_links
    ADD CONSTRAINT password_links_hash_key UNIQUE (hash);

ALTER TABLE ONLY leasehold.password_links
    ADD CONSTRAINT password_links_pkey PRIMARY KEY (user_id);

ALTER TABLE ONLY leasehold.pool_grants
    ADD CONSTRAINT pool_grants_pkey PRIMARY KEY (pool_id, instance_hash);

ALTER TABLE ONLY leasehold.pool_invitations
    ADD CONSTRAINT pool_invitations_hash_key UNIQUE (hash);

ALTER TABLE ONLY leasehold.pool_invitations
    ADD CONSTRAINT pool_invitations_mail_id_key UNIQUE (mail_id);

ALTER TABLE ONLY leasehold.pool_invitations
    ADD CONSTRAINT pool_invitations_pkey PRIMARY KEY (id);

ALTER TABLE ONLY leasehold.pool_keys
    ADD CONSTRAINT pool_keys_hash_key UNIQUE (hash);

ALTER TABLE ONLY leasehold.pool_keys
    ADD CONSTRAINT pool_keys_pkey PRIMARY KEY (id);

ALTER TABLE ONLY leasehold.pool_keys
    ADD CONSTRAINT pool_keys_user_id_key UNIQUE (user_id);

ALTER TABLE ONLY leasehold.pool_members
    ADD CONSTRAINT pool_members_pkey PRIMARY KEY (pool_id, user_id);

ALTER TABLE ONLY leasehold.pools
    ADD CONSTRAINT pools_pkey PRIMARY KEY (id);

ALTER TABLE ONLY leasehold.priority_limits
    ADD CONSTRAINT priority_limits_pkey PRIMARY KEY (user_id);

ALTER TABLE ONLY leasehold.products
    ADD CONSTRAINT products_pkey PRIMARY KEY (id);

ALTER TABLE ONLY leasehold.proof_keys
    ADD CONSTRAINT proof_keys_pkey PRIMARY KEY (kid);

ALTER TABLE ONLY leasehold.provider_links
    ADD CONSTRAINT provider_links_pkey PRIMARY KEY (id);

ALTER TABLE ONLY leasehold.provider_links
    ADD CONSTRAINT provider_links_provider_id_issuer_subject_key UNIQUE (provider_id, issuer, subject);

ALTER TABLE ONLY leasehold.provider_links
    ADD CONSTRAINT provider_links_user_id_provider_id_key UNIQUE (user_id, provider_id);

ALTER TABLE ONLY leasehold.providers
    ADD CONSTRAINT providers_name_key UNIQUE (name);

ALTER TABLE ONLY leasehold.providers
    ADD CONSTRAINT providers_pkey PRIMARY KEY (id);

ALTER TABLE ONLY leasehold.recoveries
    ADD CONSTRAINT recoveries_pkey PRIMARY KEY (floor);

ALTER TABLE ONLY leasehold.refresh_tokens
    ADD CONSTRAINT refresh_tokens_pkey PRIMARY KEY (hash);

ALTER TABLE ONLY leasehold.registrations
    ADD CONSTRAINT registrations_pkey PRIMARY KEY (prefix);

ALTER TABLE ONLY leasehold.renewed_loans
    ADD CONSTRAINT renewed_loans_pkey PRIMARY KEY (key);

ALTER TABLE ONLY leasehold.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);

ALTER TABLE ONLY leasehold.schema_migrations
    ADD CONSTRAINT schema_migrations_pkey PRIMARY KEY (name);

ALTER TABLE ONLY leasehold.seat_events
    ADD CONSTRAINT seat_events_pkey PRIMARY KEY (authorization_id, generation, "position");

ALTER TABLE ONLY leasehold.seat_refusals
    ADD CONSTRAINT seat_refusals_pkey PRIMARY KEY (subject_id, user_id, device_hash, call, error);

ALTER TABLE ONLY leasehold.second_factors
    ADD CONSTRAINT second_factors_pkey PRIMARY KEY (user_id);

ALTER TABLE ONLY leasehold.server_keys
    ADD CONSTRAINT server_keys_pkey PRIMARY KEY (only_row);

ALTER TABLE ONLY leasehold.sign_in_policy
    ADD CONSTRAINT sign_in_policy_pkey PRIMARY KEY (only_row);

ALTER TABLE ONLY leasehold.sign_ins
    ADD CONSTRAINT sign_ins_pkey PRIMARY KEY (id);

ALTER TABLE ONLY leasehold.sign_ins
    ADD CONSTRAINT sign_ins_secret_hash_key UNIQUE (secret_hash);

ALTER TABLE ONLY leasehold.spaces
    ADD CONSTRAINT spaces_pkey PRIMARY KEY (prefix);

ALTER TABLE ONLY leasehold.stops
    ADD CONSTRAINT stops_pkey PRIMARY KEY (key);

ALTER TABLE ONLY leasehold.subscribers
    ADD CONSTRAINT subscribers_folded_label_key UNIQUE (folded_label);

ALTER TABLE ONLY leasehold.subscribers
    ADD CONSTRAINT subscribers_pkey PRIMARY KEY (id);

ALTER TABLE ONLY leasehold.subscribers
    ADD CONSTRAINT subscribers_user_id_key UNIQUE (user_id);

ALTER TABLE ONLY leasehold.subscription_keys
    ADD CONSTRAINT subscription_keys_pkey PRIMARY KEY (hash);

ALTER TABLE ONLY leasehold.subscription_receipts
    ADD CONSTRAINT subscription_receipts_pkey PRIMARY KEY (event_id);

ALTER TABLE ONLY leasehold.subscription_records
    ADD CONSTRAINT subscription_records_pkey PRIMARY KEY (subscriber_id, occurred_ms, event_id);

ALTER TABLE ONLY leasehold.subscriptions
    ADD CONSTRAINT subscriptions_key_hash_key UNIQUE (key_hash);

ALTER TABLE ONLY leasehold.subscriptions
    ADD CONSTRAINT subscriptions_pkey PRIMARY KEY (id);

ALTER TABLE ONLY leasehold.subscriptions
    ADD CONSTRAINT subscriptions_subscriber_id_key UNIQUE (subscriber_id);

ALTER TABLE ONLY leasehold.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);

ALTER TABLE ONLY leasehold.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);

ALTER TABLE ONLY leasehold.tombstones
    ADD CONSTRAINT tombstones_pkey PRIMARY KEY (authorization_id, instance_hash);

ALTER TABLE ONLY leasehold.trials
    ADD CONSTRAINT trials_pkey PRIMARY KEY (product_id, user_id);

ALTER TABLE ONLY leasehold.trials
    ADD CONSTRAINT trials_product_id_device_hash_key UNIQUE (product_id, device_hash);

ALTER TABLE ONLY leasehold.users
    ADD CONSTRAINT users_folded_name_key UNIQUE (folded_name);

ALTER TABLE ONLY leasehold.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);

ALTER TABLE ONLY leasehold.waiters
    ADD CONSTRAINT waiters_pkey PRIMARY KEY (ticket);

ALTER TABLE ONLY leasehold.waiters
    ADD CONSTRAINT waiters_run_id_key UNIQUE (run_id);

ALTER TABLE ONLY leasehold.wants
    ADD CONSTRAINT wants_pkey PRIMARY KEY (key, place);

ALTER TABLE ONLY leasehold.webhook_deliveries
    ADD CONSTRAINT webhook_deliveries_pkey PRIMARY KEY (id);

ALTER TABLE ONLY leasehold.webhook_endpoints
    ADD CONSTRAINT webhook_endpoints_pkey PRIMARY KEY (id);

CREATE INDEX action_log_split_part_id_idx ON leasehold.action_log USING btree (split_part((subject)::text, '/'::text, 1), id);

CREATE INDEX action_log_subject_id_idx ON leasehold.action_log USING btree (subject, id);

CREATE INDEX applications_id_idx ON leasehold.applications USING btree (id) WHERE disabled;

CREATE INDEX audit_log_about_idx ON leasehold.audit_log USING gin (about);

CREATE INDEX audit_log_user_id_id_idx ON leasehold.audit_log USING btree (user_id, id);

CREATE INDEX authorizations_end_notices_expires_at_idx ON leasehold.authorizations USING btree (end_notices, expires_at) WHERE ((expires_at IS NOT NULL) AND (end_notices < 2) AND (pool_id IS NULL));

CREATE INDEX authorizations_id_expires_at_idx ON leasehold.authorizations USING btree (id, expires_at) WHERE (expires_at IS NOT NULL);

CREATE INDEX authorizations_pool_id_id_idx ON leasehold.authorizations USING btree (pool_id, id) WHERE (pool_id IS NOT NULL);

CREATE INDEX authorizations_product_id_id_idx ON leasehold.authorizations USING btree (product_id, id) WHERE (product_id IS NOT NULL);

CREATE INDEX authorizations_status_id_idx ON leasehold.authorizations USING btree (status, id) WHERE (status <> 'active'::text);

CREATE INDEX authorizations_user_id_id_idx ON leasehold.authorizations USING btree (user_id, id) WHERE (user_id IS NOT NULL);

CREATE INDEX bed_care_check_due_at_idx ON leasehold.bed_care USING btree (check_due_at);

CREATE INDEX bed_care_prefix_idx ON leasehold.bed_care USING btree (prefix) WHERE (job_id IS NOT NULL);

CREATE INDEX closures_prefix_idx ON leasehold.closures USING btree (prefix) WHERE (admits = 'owner'::text);

CREATE INDEX closures_prefix_idx1 ON leasehold.closures USING btree (prefix) WHERE (kind = 'cleaning'::text);

CREATE INDEX codes_lower_id_idx ON leasehold.codes USING btree (lower(email), id) WHERE (email IS NOT NULL);

CREATE INDEX codes_order_id_id_idx ON leasehold.codes USING btree (order_id, id) WHERE (order_id IS NOT NULL);

CREATE INDEX codes_product_id_id_idx ON leasehold.codes USING btree (product_id, id) WHERE (product_id IS NOT NULL);

CREATE INDEX failed_guesses_resets_at_idx ON leasehold.failed_guesses USING btree (resets_at);

CREATE INDEX form_records_expiry ON leasehold.form_records USING btree (expires_at);

CREATE INDEX holdings_key_idx ON leasehold.holdings USING btree (key) WHERE (reclaim_seconds IS NOT NULL);

CREATE INDEX holdings_lineage_id_key_idx ON leasehold.holdings USING btree (lineage_id, key) WHERE (lineage_id IS NOT NULL);

CREATE INDEX holdings_silence_due_at_idx ON leasehold.holdings USING btree (silence_due_at) WHERE (silence_due_at IS NOT NULL);

CREATE INDEX holdings_until_idx ON leasehold.holdings USING btree (until) WHERE (until IS NOT NULL);

CREATE INDEX job_pins_job_id_idx ON leasehold.job_pins USING btree (job_id);

CREATE INDEX jobs_deadline_at_idx ON leasehold.jobs USING btree (deadline_at) WHERE ((deadline_at IS NOT NULL) AND (ended_at IS NULL));

CREATE INDEX jobs_executor_id_id_idx ON leasehold.jobs USING btree (executor_id, id) WHERE (executor_id IS NOT NULL);

CREATE INDEX jobs_executor_id_user_id_id_idx ON leasehold.jobs USING btree (executor_id, user_id, id) WHERE (executor_id IS NOT NULL);

CREATE INDEX jobs_failure_status_executor_id_id_idx ON leasehold.jobs USING btree (failure_status, executor_id, id) WHERE (failure_status IS NOT NULL);

CREATE INDEX jobs_failure_status_id_idx ON leasehold.jobs USING btree (failure_status, id) WHERE (failure_status IS NOT NULL);

CREATE INDEX jobs_failure_status_user_id_id_idx ON leasehold.jobs USING btree (failure_status, user_id, id) WHERE (failure_status IS NOT NULL);

CREATE INDEX jobs_lineage_id_id_idx ON leasehold.jobs USING btree (lineage_id, id) WHERE (lineage_id IS NOT NULL);

CREATE INDEX jobs_lineage_id_id_idx1 ON leasehold.jobs USING btree (lineage_id, id) WHERE (ended_at IS NULL);

CREATE INDEX jobs_user_id_id_idx ON leasehold.jobs USING btree (user_id, id) WHERE (user_id IS NOT NULL);

CREATE INDEX mails_about_idx ON leasehold.mails USING gin (about);

CREATE INDEX mails_asker_created_at_idx ON leasehold.mails USING btree (asker, created_at);

CREATE INDEX mails_created_at_idx ON leasehold.mails USING btree (created_at);

CREATE INDEX mails_folded_address_id_idx ON leasehold.mails USING btree (folded_address, id) WHERE (folded_address IS NOT NULL);

CREATE INDEX mails_mailbox_created_at_idx ON leasehold.mails USING btree (mailbox, created_at);

CREATE INDEX mails_status_id_idx ON leasehold.mails USING btree (status, id) WHERE (status IS NOT NULL);

CREATE INDEX mails_user_id_idx ON leasehold.mails USING btree (user_id);

CREATE INDEX oauth_steps_expires_at_idx ON leasehold.oauth_steps USING btree (expires_at);

CREATE INDEX orders_as_quoted ON leasehold.orders USING btree (ltrim(lower((id)::text), '#'::text));

CREATE INDEX orders_lower_idx ON leasehold.orders USING btree (lower(email)) WHERE (email IS NOT NULL);

CREATE INDEX pool_grants_user_id_idx ON leasehold.pool_grants USING btree (user_id) WHERE (device_name IS NOT NULL);

CREATE INDEX pool_invitations_pool_id_id_idx ON leasehold.pool_invitations USING btree (pool_id, id) WHERE (pool_id IS NOT NULL);

CREATE INDEX pool_keys_pool_id_id_idx ON leasehold.pool_keys USING btree (pool_id, id) WHERE (pool_id IS NOT NULL);

CREATE INDEX pool_members_user_id_pool_id_idx ON leasehold.pool_members USING btree (user_id, pool_id);

CREATE INDEX pools_end_notices_expires_at_idx ON leasehold.pools USING btree (end_notices, expires_at) WHERE ((expires_at IS NOT NULL) AND (end_notices < 2));

CREATE INDEX pools_product_id_id_idx ON leasehold.pools USING btree (product_id, id) WHERE (product_id IS NOT NULL);

CREATE INDEX provider_links_provider_id_id_idx ON leasehold.provider_links USING btree (provider_id, id) WHERE (provider_id IS NOT NULL);

CREATE INDEX refresh_tokens_sign_in_id_serial_idx ON leasehold.refresh_tokens USING btree (sign_in_id, serial);

CREATE INDEX runs_id_idx ON leasehold.runs USING btree (id) WHERE (action IS NOT NULL);

CREATE INDEX seat_refusals_user_id_idx ON leasehold.seat_refusals USING btree (user_id);

CREATE INDEX sign_ins_consent_id_idx ON leasehold.sign_ins USING btree (consent_id);

CREATE INDEX sign_ins_expires_at_idx ON leasehold.sign_ins USING btree (expires_at);

CREATE INDEX sign_ins_link_id_idx ON leasehold.sign_ins USING btree (link_id) WHERE (link_id IS NOT NULL);

CREATE INDEX sign_ins_user_id_id_idx ON leasehold.sign_ins USING btree (user_id, id) WHERE (user_id IS NOT NULL);

CREATE INDEX stops_run_id_idx ON leasehold.stops USING btree (run_id);

CREATE INDEX stops_until_idx ON leasehold.stops USING btree (until);

CREATE INDEX tokens_created_by_id_idx ON leasehold.tokens USING btree (created_by, id) WHERE (created_by IS NOT NULL);

CREATE INDEX tokens_expires_at_idx ON leasehold.tokens USING btree (expires_at) WHERE (name IS NULL);

CREATE INDEX tokens_id_idx ON leasehold.tokens USING btree (id) WHERE (name IS NOT NULL);

CREATE INDEX tokens_sign_in_id_idx ON leasehold.tokens USING btree (sign_in_id);

CREATE INDEX tokens_user_id_id_idx ON leasehold.tokens USING btree (user_id, id) WHERE (user_id IS NOT NULL);

CREATE UNIQUE INDEX users_folded_email_idx ON leasehold.users USING btree (folded_email) WHERE (folded_email IS NOT NULL);

CREATE INDEX users_id_idx ON leasehold.users USING btree (id) WHERE (disabled OR (role <> 'customer'::text));

CREATE INDEX users_id_idx1 ON leasehold.users USING btree (id) WHERE (NOT is_key);

CREATE INDEX waiters_lineage_id_idx ON leasehold.waiters USING btree (lineage_id);

CREATE INDEX waiters_ticket_idx ON leasehold.waiters USING btree (ticket) WHERE recheck;

CREATE INDEX wants_ticket_key_idx ON leasehold.wants USING btree (ticket, key) WHERE (ticket IS NOT NULL);

CREATE INDEX webhook_deliveries_ended_at_idx ON leasehold.webhook_deliveries USING btree (ended_at) WHERE (ended_at IS NOT NULL);

CREATE INDEX webhook_deliveries_endpoint_id_id_idx ON leasehold.webhook_deliveries USING btree (endpoint_id, id) WHERE (endpoint_id IS NOT NULL);

CREATE INDEX webhook_deliveries_endpoint_id_status_id_idx ON leasehold.webhook_deliveries USING btree (endpoint_id, status, id) WHERE (status <> 'delivered'::text);

CREATE UNIQUE INDEX webhook_endpoints_name_idx ON leasehold.webhook_endpoints USING btree (name) WHERE (deleted_at IS NULL);

CREATE TRIGGER action_log_only_grows BEFORE DELETE OR UPDATE OR TRUNCATE ON leasehold.action_log FOR EACH STATEMENT EXECUTE FUNCTION leasehold.refuse_change('the action log is only ever appended to');

CREATE TRIGGER audit_log_is_append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON leasehold.audit_log FOR EACH STATEMENT EXECUTE FUNCTION leasehold.refuse_change('the audit log is append-only');

CREATE TRIGGER changing_runs_are_permanent BEFORE DELETE ON leasehold.runs FOR EACH ROW WHEN (((old.status <> 'done'::text) OR (json_array_length(old.effects) > 0))) EXECUTE FUNCTION leasehold.refuse_change('leases and the action log refer to runs');

CREATE TRIGGER deleted_users_leave_only_history AFTER UPDATE OF user_id ON leasehold.subscribers FOR EACH ROW WHEN (((old.user_id IS NOT NULL) AND (new.user_id IS NULL))) EXECUTE FUNCTION leasehold.end_subscription_of_deleted_user();

CREATE TRIGGER final_statuses_stay AFTER UPDATE OF status ON leasehold.jobs FOR EACH ROW WHEN (((old.ended_at IS NOT NULL) AND (new.status <> old.status))) EXECUTE FUNCTION leasehold.refuse_change('a final status never changes');

CREATE TRIGGER generations_never_fall AFTER UPDATE OF generation ON leasehold.leases FOR EACH ROW WHEN ((new.generation < old.generation)) EXECUTE FUNCTION leasehold.refuse_change('a generation never falls');

CREATE TRIGGER inventories_are_permanent BEFORE DELETE OR UPDATE OR TRUNCATE ON leasehold.inventories FOR EACH STATEMENT EXECUTE FUNCTION leasehold.refuse_change('past runs were decided on it');

CREATE TRIGGER leases_are_permanent BEFORE DELETE OR TRUNCATE ON leasehold.leases FOR EACH STATEMENT EXECUTE FUNCTION leasehold.refuse_change('a new row would hand out old generations again');

CREATE TRIGGER lock_floor_is_permanent BEFORE DELETE OR TRUNCATE ON leasehold.lock_floor FOR EACH STATEMENT EXECUTE FUNCTION leasehold.refuse_change('new lock rows would hand out old tokens again');

CREATE TRIGGER new_ends_are_announced BEFORE UPDATE OF expires_at ON leasehold.authorizations FOR EACH ROW WHEN ((new.expires_at IS DISTINCT FROM old.expires_at)) EXECUTE FUNCTION leasehold.reset_end_notices();

CREATE TRIGGER new_ends_are_announced BEFORE UPDATE OF expires_at ON leasehold.pools FOR EACH ROW WHEN ((new.expires_at IS DISTINCT FROM old.expires_at)) EXECUTE FUNCTION leasehold.reset_end_notices();

CREATE TRIGGER pool_grants_are_permanent BEFORE DELETE OR UPDATE OF pool_id, instance_hash, authorization_id OR TRUNCATE ON leasehold.pool_grants FOR EACH STATEMENT EXECUTE FUNCTION leasehold.refuse_change('an instance could be granted twice');

CREATE TRIGGER recoveries_are_permanent BEFORE DELETE OR UPDATE OR TRUNCATE ON leasehold.recoveries FOR EACH STATEMENT EXECUTE FUNCTION leasehold.refuse_change('new lease rows would start below lost generations');

CREATE TRIGGER runs_are_permanent BEFORE TRUNCATE ON leasehold.runs FOR EACH STATEMENT EXECUTE FUNCTION leasehold.refuse_change('leases and the action log refer to runs');

CREATE TRIGGER spaces_are_permanent BEFORE DELETE OR UPDATE OR TRUNCATE ON leasehold.spaces FOR EACH STATEMENT EXECUTE FUNCTION leasehold.refuse_change('leases rely on the terms of their space');

CREATE TRIGGER statuses_are_recorded AFTER UPDATE OF status ON leasehold.authorizations FOR EACH ROW WHEN ((new.status <> old.status)) EXECUTE FUNCTION leasehold.record_status();

CREATE TRIGGER subscribers_are_permanent BEFORE DELETE OR TRUNCATE ON leasehold.subscribers FOR EACH STATEMENT EXECUTE FUNCTION leasehold.refuse_change('a label is never issued twice');

CREATE TRIGGER subscription_keys_are_permanent BEFORE DELETE OR UPDATE OR TRUNCATE ON leasehold.subscription_keys FOR EACH STATEMENT EXECUTE FUNCTION leasehold.refuse_change('a late event still has to find its subscriber');

CREATE TRIGGER subscription_receipts_are_permanent BEFORE DELETE OR UPDATE OR TRUNCATE ON leasehold.subscription_receipts FOR EACH STATEMENT EXECUTE FUNCTION leasehold.refuse_change('the event would be recorded again');

CREATE TRIGGER tombstones_are_permanent BEFORE DELETE OR UPDATE OR TRUNCATE ON leasehold.tombstones FOR EACH STATEMENT EXECUTE FUNCTION leasehold.refuse_change('an instance could be granted twice');

CREATE TRIGGER unbindings_are_recorded AFTER DELETE ON leasehold.bindings FOR EACH ROW EXECUTE FUNCTION leasehold.record_unbinding();

ALTER TABLE ONLY leasehold.authorizations
    ADD CONSTRAINT authorizations_application_id_fkey FOREIGN KEY (application_id) REFERENCES leasehold.applications(id);

ALTER TABLE ONLY leasehold.authorizations
    ADD CONSTRAINT authorizations_pool_id_fkey FOREIGN KEY (pool_id) REFERENCES leasehold.pools(id);

ALTER TABLE ONLY leasehold.authorizations
    ADD CONSTRAINT authorizations_product_id_fkey FOREIGN KEY (product_id) REFERENCES leasehold.products(id);

ALTER TABLE ONLY leasehold.bindings
    ADD CONSTRAINT bindings_authorization_id_fkey FOREIGN KEY (authorization_id) REFERENCES leasehold.authorizations(id);

ALTER TABLE ONLY leasehold.codes
    ADD CONSTRAINT codes_authorization_id_fkey FOREIGN KEY (authorization_id) REFERENCES leasehold.authorizations(id);

ALTER TABLE ONLY leasehold.codes
    ADD CONSTRAINT codes_order_id_fkey FOREIGN KEY (order_id) REFERENCES leasehold.orders(id);

ALTER TABLE ONLY leasehold.codes
    ADD CONSTRAINT codes_pool_id_fkey FOREIGN KEY (pool_id) REFERENCES leasehold.pools(id);

ALTER TABLE ONLY leasehold.codes
    ADD CONSTRAINT codes_product_id_fkey FOREIGN KEY (product_id) REFERENCES leasehold.products(id);

ALTER TABLE ONLY leasehold.consents
    ADD CONSTRAINT consents_application_id_fkey FOREIGN KEY (application_id) REFERENCES leasehold.applications(id);

ALTER TABLE ONLY leasehold.consents
    ADD CONSTRAINT consents_user_id_fkey FOREIGN KEY (user_id) REFERENCES leasehold.users(id) ON DELETE CASCADE;

ALTER TABLE ONLY leasehold.executors
    ADD CONSTRAINT executors_application_id_fkey FOREIGN KEY (application_id) REFERENCES leasehold.applications(id);

ALTER TABLE ONLY leasehold.jobs
    ADD CONSTRAINT jobs_executor_id_fkey FOREIGN KEY (executor_id) REFERENCES leasehold.executors(id);

ALTER TABLE ONLY leasehold.known_sources
    ADD CONSTRAINT known_sources_user_id_fkey FOREIGN KEY (user_id) REFERENCES leasehold.users(id) ON DELETE CASCADE;

ALTER TABLE ONLY leasehold.mails
    ADD CONSTRAINT mails_user_id_fkey FOREIGN KEY (user_id) REFERENCES leasehold.users(id) ON DELETE CASCADE;

ALTER TABLE ONLY leasehold.order_items
    ADD CONSTRAINT order_items_order_id_fkey FOREIGN KEY (order_id) REFERENCES leasehold.orders(id);

ALTER TABLE ONLY leasehold.order_items
    ADD CONSTRAINT order_items_product_id_fkey FOREIGN KEY (product_id) REFERENCES leasehold.products(id);

ALTER TABLE ONLY leasehold.password_links
    ADD CONSTRAINT password_links_user_id_fkey FOREIGN KEY (user_id) REFERENCES leasehold.users(id) ON DELETE CASCADE;

ALTER TABLE ONLY leasehold.pool_invitations
    ADD CONSTRAINT pool_invitations_mail_id_fkey FOREIGN KEY (mail_id) REFERENCES leasehold.mails(id) ON DELETE CASCADE;

ALTER TABLE ONLY leasehold.pool_invitations
    ADD CONSTRAINT pool_invitations_pool_id_fkey FOREIGN KEY (pool_id) REFERENCES leasehold.pools(id);

ALTER TABLE ONLY leasehold.pool_invitations
    ADD CONSTRAINT pool_invitations_pool_id_invited_by_fkey FOREIGN KEY (pool_id, invited_by) REFERENCES leasehold.pool_members(pool_id, user_id) ON DELETE CASCADE;

ALTER TABLE ONLY leasehold.pool_keys
    ADD CONSTRAINT pool_keys_pool_id_fkey FOREIGN KEY (pool_id) REFERENCES leasehold.pools(id);

ALTER TABLE ONLY leasehold.pool_keys
    ADD CONSTRAINT pool_keys_user_id_fkey FOREIGN KEY (user_id) REFERENCES leasehold.users(id) ON DELETE CASCADE;

ALTER TABLE ONLY leasehold.pool_members
    ADD CONSTRAINT pool_members_pool_id_fkey FOREIGN KEY (pool_id) REFERENCES leasehold.pools(id);

ALTER TABLE ONLY leasehold.pool_members
    ADD CONSTRAINT pool_members_user_id_fkey FOREIGN KEY (user_id) REFERENCES leasehold.users(id) ON DELETE CASCADE;

ALTER TABLE ONLY leasehold.pools
    ADD CONSTRAINT pools_product_id_fkey FOREIGN KEY (product_id) REFERENCES leasehold.products(id);

ALTER TABLE ONLY leasehold.priority_limits
    ADD CONSTRAINT priority_limits_user_id_fkey FOREIGN KEY (user_id) REFERENCES leasehold.users(id) ON DELETE CASCADE;

ALTER TABLE ONLY leasehold.products
    ADD CONSTRAINT products_application_id_fkey FOREIGN KEY (application_id) REFERENCES leasehold.applications(id);

ALTER TABLE ONLY leasehold.provider_links
    ADD CONSTRAINT provider_links_provider_id_fkey FOREIGN KEY (provider_id) REFERENCES leasehold.providers(id) ON DELETE CASCADE;

ALTER TABLE ONLY leasehold.provider_links
    ADD CONSTRAINT provider_links_user_id_fkey FOREIGN KEY (user_id) REFERENCES leasehold.users(id) ON DELETE CASCADE;

ALTER TABLE ONLY leasehold.refresh_tokens
    ADD CONSTRAINT refresh_tokens_sign_in_id_fkey FOREIGN KEY (sign_in_id) REFERENCES leasehold.sign_ins(id) ON DELETE CASCADE;

ALTER TABLE ONLY leasehold.seat_refusals
    ADD CONSTRAINT seat_refusals_user_id_fkey FOREIGN KEY (user_id) REFERENCES leasehold.users(id) ON DELETE CASCADE;

ALTER TABLE ONLY leasehold.second_factors
    ADD CONSTRAINT second_factors_user_id_fkey FOREIGN KEY (user_id) REFERENCES leasehold.users(id) ON DELETE CASCADE;

ALTER TABLE ONLY leasehold.sign_ins
    ADD CONSTRAINT sign_ins_consent_id_fkey FOREIGN KEY (consent_id) REFERENCES leasehold.consents(id) ON DELETE CASCADE;

ALTER TABLE ONLY leasehold.sign_ins
    ADD CONSTRAINT sign_ins_link_id_fkey FOREIGN KEY (link_id) REFERENCES leasehold.provider_links(id) ON DELETE CASCADE;

ALTER TABLE ONLY leasehold.sign_ins
    ADD CONSTRAINT sign_ins_user_id_fkey FOREIGN KEY (user_id) REFERENCES leasehold.users(id) ON DELETE CASCADE;

ALTER TABLE ONLY leasehold.subscribers
    ADD CONSTRAINT subscribers_user_id_fkey FOREIGN KEY (user_id) REFERENCES leasehold.users(id) ON DELETE SET NULL;

ALTER TABLE ONLY leasehold.subscription_keys
    ADD CONSTRAINT subscription_keys_subscriber_id_fkey FOREIGN KEY (subscriber_id) REFERENCES leasehold.subscribers(id);

ALTER TABLE ONLY leasehold.subscriptions
    ADD CONSTRAINT subscriptions_key_hash_fkey FOREIGN KEY (key_hash) REFERENCES leasehold.subscription_keys(hash);

ALTER TABLE ONLY leasehold.subscriptions
    ADD CONSTRAINT subscriptions_subscriber_id_fkey FOREIGN KEY (subscriber_id) REFERENCES leasehold.subscribers(id);

ALTER TABLE ONLY leasehold.tokens
    ADD CONSTRAINT tokens_application_id_fkey FOREIGN KEY (application_id) REFERENCES leasehold.applications(id);

ALTER TABLE ONLY leasehold.tokens
    ADD CONSTRAINT tokens_sign_in_id_fkey FOREIGN KEY (sign_in_id) REFERENCES leasehold.sign_ins(id) ON DELETE CASCADE;

ALTER TABLE ONLY leasehold.tokens
    ADD CONSTRAINT tokens_user_id_fkey FOREIGN KEY (user_id) REFERENCES leasehold.users(id) ON DELETE CASCADE;

ALTER TABLE ONLY leasehold.trials
    ADD CONSTRAINT trials_authorization_id_fkey FOREIGN KEY (authorization_id) REFERENCES leasehold.authorizations(id) DEFERRABLE INITIALLY DEFERRED;

ALTER TABLE ONLY leasehold.trials
    ADD CONSTRAINT trials_product_id_fkey FOREIGN KEY (product_id) REFERENCES leasehold.products(id);

ALTER TABLE ONLY leasehold.wants
    ADD CONSTRAINT wants_ticket_fkey FOREIGN KEY (ticket) REFERENCES leasehold.waiters(ticket) ON DELETE CASCADE;

ALTER TABLE ONLY leasehold.webhook_deliveries
    ADD CONSTRAINT webhook_deliveries_endpoint_id_fkey FOREIGN KEY (endpoint_id) REFERENCES leasehold.webhook_endpoints(id);
