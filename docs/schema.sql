-- The schema that the migrations make, less pg-boss's own. `npm run docs` rewrites this file.

CREATE DOMAIN public.id AS text COLLATE pg_catalog."C";

CREATE FUNCTION public.end_subscription_of_deleted_user() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
  begin
    delete from subscriptions where subscriber_id = new.id;
    delete from subscription_records where subscriber_id = new.id;
    return null;
  end $$;

CREATE FUNCTION public.epoch_ms(timestamp with time zone) RETURNS double precision
    LANGUAGE sql STABLE
    RETURN round((date_part('epoch'::text, $1) * (1000)::double precision));

CREATE FUNCTION public.from_epoch_ms(double precision) RETURNS timestamp with time zone
    LANGUAGE sql IMMUTABLE
    RETURN to_timestamp(($1 / (1000)::double precision));

CREATE FUNCTION public.leasehold_now() RETURNS timestamp with time zone
    LANGUAGE sql
    AS $$ select date_trunc('milliseconds', clock_timestamp()) $$;

CREATE FUNCTION public.new_id(prefix text) RETURNS public.id
    LANGUAGE sql
    RETURN (((prefix || '_'::text) || to_hex(((EXTRACT(epoch FROM clock_timestamp()) * (1000000)::numeric))::bigint)) || "right"((gen_random_uuid())::text, 11));

CREATE TABLE public.authorizations (
    id public.id DEFAULT public.new_id('auth'::text) NOT NULL,
    user_id public.id,
    application_id public.id NOT NULL,
    product_id public.id NOT NULL,
    auth_type text NOT NULL,
    max_devices integer NOT NULL,
    status text DEFAULT 'active'::text NOT NULL,
    starts_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone,
    trial boolean DEFAULT false NOT NULL,
    pool_id public.id,
    CONSTRAINT authorizations_auth_type_check CHECK ((auth_type = ANY (ARRAY['device'::text, 'account'::text]))),
    CONSTRAINT authorizations_status_check CHECK ((status = ANY (ARRAY['active'::text, 'disabled'::text, 'cancelled'::text, 'refunded'::text])))
);

CREATE TABLE public.codes (
    id public.id DEFAULT public.new_id('code'::text) NOT NULL,
    code text NOT NULL,
    folded_code public.id NOT NULL,
    product_id public.id NOT NULL,
    order_id public.id,
    authorization_id public.id,
    voided boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT public.leasehold_now() NOT NULL,
    imported boolean DEFAULT false NOT NULL,
    CONSTRAINT codes_check CHECK (((NOT voided) OR (authorization_id IS NULL)))
);

CREATE TABLE public.loan_holds (
    product_id public.id NOT NULL,
    recovered_at timestamp with time zone NOT NULL,
    held_until timestamp with time zone NOT NULL
);

CREATE TABLE public.pools (
    id public.id DEFAULT public.new_id('pool'::text) NOT NULL,
    product_id public.id NOT NULL,
    name text NOT NULL,
    seats integer DEFAULT 0 NOT NULL,
    expires_at timestamp with time zone,
    last_seat_id public.id DEFAULT ''::text NOT NULL,
    created_at timestamp with time zone DEFAULT public.leasehold_now() NOT NULL,
    deleted boolean DEFAULT false NOT NULL,
    CONSTRAINT deleted_has_no_seats CHECK (((NOT deleted) OR (seats = 0)))
);

CREATE TABLE public.recoveries (
    floor bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    held_until timestamp with time zone NOT NULL,
    after_entry bigint NOT NULL,
    CONSTRAINT recoveries_floor_check CHECK (((floor)::double precision < ((2)::double precision ^ (53)::double precision)))
);

CREATE FUNCTION public.hold_end(seat public.id, recovery public.recoveries) RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    RETURN GREATEST((recovery).held_until, (SELECT max(loan_holds.held_until) AS max FROM (public.authorizations a JOIN public.loan_holds USING (product_id)) WHERE (((a.id)::text = (hold_end.seat)::text) AND (NOT a.trial) AND (loan_holds.recovered_at >= COALESCE((SELECT codes.created_at FROM public.codes WHERE (((codes.authorization_id)::text = (hold_end.seat)::text) AND (NOT codes.imported))), (SELECT pools.created_at FROM public.pools WHERE ((pools.id)::text = (a.pool_id)::text)), '-infinity'::timestamp with time zone)))));

CREATE TABLE public.leases (
    key public.id NOT NULL,
    state text DEFAULT 'idle'::text NOT NULL,
    generation bigint DEFAULT 0 NOT NULL,
    lease_id uuid,
    holder public.id,
    origin public.id,
    granted_at timestamp with time zone,
    seen_at timestamp with time zone,
    expires_at timestamp with time zone,
    released boolean DEFAULT true NOT NULL,
    revoked boolean DEFAULT false NOT NULL,
    transfer_target public.id,
    CONSTRAINT state_matches_facts CHECK ((state =
CASE
    WHEN (transfer_target IS NOT NULL) THEN 'transferPending'::text
    WHEN revoked THEN 'revoked'::text
    WHEN released THEN 'idle'::text
    ELSE 'leased'::text
END))
)
WITH (fillfactor='70');

CREATE FUNCTION public.latest_generation(public.id) RETURNS bigint
    LANGUAGE sql STABLE
    RETURN COALESCE((SELECT leases.generation FROM public.leases WHERE ((leases.key)::text = ($1)::text)), (0)::bigint);

CREATE FUNCTION public.record_status() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ begin
    insert into seat_events (authorization_id, generation, kind) values (new.id, latest_generation(new.id), new.status);
    return null;
  end $$;

CREATE FUNCTION public.record_unbinding() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ begin
    insert into seat_events (authorization_id, generation, kind, device_hash, device_name)
    values (old.authorization_id, latest_generation(old.authorization_id), 'unbound', old.device_hash, old.device_name);
    return null;
  end $$;

CREATE FUNCTION public.refuse_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ begin raise exception '% on % is not allowed: %', tg_op, tg_table_name, tg_argv[0]; end $$;

CREATE FUNCTION public.seat_id(pool text, number integer) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN (('auth_'::text || substr(pool, (length('pool_'::text) + 1))) || lpad((number)::text, 5, '0'::text));

CREATE TABLE public.uptime (
    served_ms double precision NOT NULL,
    marked_at timestamp with time zone NOT NULL,
    marked_in_real_time timestamp with time zone NOT NULL
);

CREATE FUNCTION public.served_by(mark public.uptime, at timestamp with time zone) RETURNS double precision
    LANGUAGE sql
    RETURN ((((mark).served_ms + public.epoch_ms(at)) - public.epoch_ms((mark).marked_at)) - GREATEST((0)::double precision, ((public.epoch_ms(clock_timestamp()) - public.epoch_ms((mark).marked_in_real_time)) - (5000)::double precision)));

CREATE FUNCTION public.served_ms() RETURNS double precision
    LANGUAGE plpgsql
    AS $$ begin return (select served_by(uptime, at) from uptime, leasehold_now() at); end $$;

CREATE TABLE public.action_log (
    id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    op text NOT NULL,
    subject public.id NOT NULL,
    user_id public.id NOT NULL,
    run_id public.id NOT NULL,
    lineage_id public.id NOT NULL,
    until timestamp with time zone,
    reason text,
    previous_run public.id,
    owner_id public.id,
    previous_owner_id public.id
);

ALTER TABLE public.action_log ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.action_log_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.applications (
    id public.id DEFAULT public.new_id('app'::text) NOT NULL,
    client_id public.id DEFAULT public.new_id('client'::text) NOT NULL,
    name text NOT NULL,
    redirect_uris text[] NOT NULL,
    allow_signup boolean DEFAULT false NOT NULL,
    disabled boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT public.leasehold_now() NOT NULL
);

CREATE TABLE public.bindings (
    id public.id DEFAULT public.new_id('bind'::text) NOT NULL,
    authorization_id public.id NOT NULL,
    device_hash public.id NOT NULL,
    device_id text NOT NULL,
    device_name text,
    last_used_at timestamp with time zone NOT NULL
)
WITH (fillfactor='85');

CREATE TABLE public.closures (
    prefix public.id NOT NULL,
    admits text NOT NULL,
    reason text,
    stop_jobs boolean DEFAULT false NOT NULL,
    CONSTRAINT closures_admits_check CHECK ((admits = ANY (ARRAY['nobody'::text, 'owner'::text])))
);

CREATE TABLE public.consents (
    id public.id DEFAULT public.new_id('con'::text) NOT NULL,
    user_id public.id NOT NULL,
    application_id public.id NOT NULL,
    scopes text[] NOT NULL,
    created_at timestamp with time zone DEFAULT public.leasehold_now() NOT NULL
);

CREATE TABLE public.executors (
    id public.id DEFAULT public.new_id('exec'::text) NOT NULL,
    name public.id NOT NULL,
    url text NOT NULL,
    prefix public.id,
    application_id public.id,
    secret text NOT NULL,
    report_key text NOT NULL,
    disabled boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT public.leasehold_now() NOT NULL,
    CONSTRAINT bounded_one_way CHECK (((prefix IS NULL) <> (application_id IS NULL)))
);

CREATE TABLE public.failed_guesses (
    source public.id NOT NULL,
    failures integer NOT NULL,
    resets_at timestamp with time zone NOT NULL
);

CREATE TABLE public.holdings (
    key public.id NOT NULL,
    lineage_id public.id NOT NULL,
    until timestamp with time zone
);

CREATE TABLE public.idempotency_keys (
    key_hash public.id NOT NULL,
    kind text NOT NULL,
    user_id public.id NOT NULL,
    request_hash text NOT NULL,
    result text NOT NULL,
    CONSTRAINT idempotency_keys_kind_check CHECK ((kind = ANY (ARRAY['run'::text, 'job'::text, 'answer'::text])))
);

CREATE UNLOGGED TABLE public.import_progress (
    id public.id NOT NULL,
    percent integer NOT NULL,
    at timestamp with time zone DEFAULT public.leasehold_now() NOT NULL
);

CREATE TABLE public.inventories (
    version integer NOT NULL,
    published_by public.id NOT NULL,
    published_at timestamp with time zone DEFAULT public.leasehold_now() NOT NULL,
    source text NOT NULL,
    bed_count integer NOT NULL,
    beds json NOT NULL,
    CONSTRAINT inventories_version_check CHECK ((version > 0))
);

CREATE TABLE public.job_pins (
    key public.id NOT NULL,
    job_id public.id NOT NULL,
    holder public.id NOT NULL,
    generation bigint NOT NULL,
    sent boolean DEFAULT false NOT NULL
);

CREATE TABLE public.jobs (
    id public.id NOT NULL,
    executor_id public.id NOT NULL,
    user_id public.id NOT NULL,
    run_id public.id,
    lineage_id public.id,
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
    CONSTRAINT ended_when_final CHECK (((ended_at IS NULL) = (status = ANY (ARRAY['queued'::text, 'unknown'::text, 'running'::text])))),
    CONSTRAINT jobs_status_check CHECK ((status = ANY (ARRAY['queued'::text, 'unknown'::text, 'running'::text, 'succeeded'::text, 'failed'::text, 'fenced'::text, 'cancelled'::text, 'disposed'::text]))),
    CONSTRAINT queued_has_task CHECK (((status <> 'queued'::text) OR (task_id IS NOT NULL)))
)
WITH (fillfactor='80');

CREATE TABLE public.oauth_steps (
    id public.id NOT NULL,
    kind text NOT NULL,
    payload json NOT NULL,
    user_code_hash public.id,
    consumed boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT public.leasehold_now() NOT NULL,
    expires_at timestamp with time zone NOT NULL
);

CREATE TABLE public.orders (
    id public.id NOT NULL,
    product_id public.id NOT NULL,
    code_count integer NOT NULL,
    refunded_at timestamp with time zone
);

CREATE TABLE public.original (
    table_oid oid DEFAULT 'public.original'::regclass NOT NULL
);

CREATE TABLE public.password_links (
    user_id public.id NOT NULL,
    hash public.id NOT NULL,
    expires_at timestamp with time zone NOT NULL
);

CREATE TABLE public.pool_grants (
    pool_id public.id NOT NULL,
    instance_hash public.id NOT NULL,
    authorization_id public.id NOT NULL,
    device_name text
);

CREATE TABLE public.pool_members (
    pool_id public.id NOT NULL,
    user_id public.id NOT NULL
);

CREATE TABLE public.products (
    id public.id DEFAULT public.new_id('prod'::text) NOT NULL,
    application_id public.id NOT NULL,
    name text NOT NULL,
    auth_type text NOT NULL,
    duration_days integer NOT NULL,
    max_devices integer NOT NULL,
    features text[] DEFAULT '{}'::text[] NOT NULL,
    max_borrow_seconds integer DEFAULT 0 NOT NULL,
    trial_days integer DEFAULT 0 NOT NULL,
    created_at timestamp with time zone DEFAULT public.leasehold_now() NOT NULL,
    CONSTRAINT products_auth_type_check CHECK ((auth_type = ANY (ARRAY['device'::text, 'account'::text]))),
    CONSTRAINT products_duration_days_check CHECK ((duration_days >= 0)),
    CONSTRAINT products_max_borrow_seconds_check CHECK ((max_borrow_seconds >= 0)),
    CONSTRAINT products_max_devices_check CHECK ((max_devices >= 1)),
    CONSTRAINT products_trial_days_check CHECK ((trial_days >= 0))
);

CREATE TABLE public.proof_keys (
    kid public.id NOT NULL,
    "position" bigint NOT NULL,
    private_key jsonb NOT NULL,
    created_at timestamp with time zone DEFAULT public.leasehold_now() NOT NULL
);

ALTER TABLE public.proof_keys ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.proof_keys_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.provider_links (
    id public.id DEFAULT public.new_id('lnk'::text) NOT NULL,
    provider_id public.id NOT NULL,
    issuer text NOT NULL COLLATE pg_catalog."C",
    subject text NOT NULL COLLATE pg_catalog."C",
    user_id public.id NOT NULL,
    known_as text NOT NULL,
    created_at timestamp with time zone DEFAULT public.leasehold_now() NOT NULL
);

CREATE TABLE public.providers (
    id public.id DEFAULT public.new_id('idp'::text) NOT NULL,
    name text NOT NULL,
    label text NOT NULL,
    issuer text NOT NULL,
    client_id text NOT NULL,
    client_secret text,
    role text NOT NULL,
    allow_signup boolean NOT NULL,
    disabled boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT public.leasehold_now() NOT NULL,
    CONSTRAINT providers_role_check CHECK ((role = ANY (ARRAY['customer'::text, 'member'::text])))
);

CREATE TABLE public.refresh_tokens (
    hash public.id NOT NULL,
    sign_in_id public.id NOT NULL,
    serial bigint NOT NULL,
    retires_at timestamp with time zone
);

ALTER TABLE public.refresh_tokens ALTER COLUMN serial ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.refresh_tokens_serial_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.registrations (
    prefix public.id NOT NULL,
    owner_id public.id NOT NULL
);

CREATE TABLE public.runs (
    id public.id NOT NULL,
    lineage_id public.id NOT NULL,
    user_id public.id NOT NULL,
    predecessor public.id,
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
    CONSTRAINT runs_status_check CHECK ((status = ANY (ARRAY['done'::text, 'waiting'::text, 'lapsed'::text, 'cancelled'::text])))
);

CREATE TABLE public.schema_migrations (
    name text NOT NULL,
    checksum text NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);

CREATE TABLE public.seat_events (
    authorization_id public.id NOT NULL,
    generation bigint NOT NULL,
    "position" bigint NOT NULL,
    at timestamp with time zone DEFAULT public.leasehold_now() NOT NULL,
    kind text NOT NULL,
    device_hash public.id,
    device_name text,
    CONSTRAINT seat_events_kind_check CHECK ((kind = ANY (ARRAY['transfer'::text, 'revoked'::text, 'unbound'::text, 'active'::text, 'disabled'::text, 'cancelled'::text, 'refunded'::text])))
);

ALTER TABLE public.seat_events ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.seat_events_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.server_keys (
    only_row boolean DEFAULT true NOT NULL,
    signing_key jsonb NOT NULL,
    cookie_key text NOT NULL,
    CONSTRAINT server_keys_only_row_check CHECK (only_row)
);

CREATE TABLE public.sign_ins (
    id public.id DEFAULT public.new_id('sin'::text) NOT NULL,
    user_id public.id NOT NULL,
    kind text NOT NULL,
    consent_id public.id,
    scopes text[] DEFAULT '{}'::text[] NOT NULL,
    secret_hash public.id,
    address text NOT NULL,
    user_agent text NOT NULL,
    authenticated_at timestamp with time zone DEFAULT public.leasehold_now() NOT NULL,
    created_at timestamp with time zone DEFAULT public.leasehold_now() NOT NULL,
    last_used_at timestamp with time zone DEFAULT public.leasehold_now() NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    link_id public.id,
    CONSTRAINT applications_need_consent CHECK (((kind = 'application'::text) = (consent_id IS NOT NULL))),
    CONSTRAINT sign_ins_kind_check CHECK ((kind = ANY (ARRAY['browser'::text, 'application'::text, 'cli'::text])))
);

CREATE TABLE public.spaces (
    prefix public.id NOT NULL,
    max_ttl_seconds integer,
    created_at timestamp with time zone DEFAULT public.leasehold_now() NOT NULL,
    CONSTRAINT spaces_max_ttl_seconds_check CHECK ((max_ttl_seconds > 0)),
    CONSTRAINT spaces_prefix_check CHECK (((prefix)::text ~~ '%/'::text))
);

CREATE TABLE public.subscribers (
    id bigint NOT NULL,
    user_id public.id,
    label text,
    folded_label text COLLATE pg_catalog."C",
    CONSTRAINT user_or_label CHECK (((user_id IS NULL) OR (label IS NULL)))
);

ALTER TABLE public.subscribers ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.subscribers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.subscription_keys (
    hash public.id NOT NULL,
    subscriber_id bigint NOT NULL,
    issued_at timestamp with time zone DEFAULT public.leasehold_now() NOT NULL
);

CREATE TABLE public.subscription_receipts (
    event_id uuid NOT NULL,
    subscriber_id bigint NOT NULL,
    fingerprint bytea NOT NULL
);

CREATE TABLE public.subscription_records (
    subscriber_id bigint NOT NULL,
    occurred_ms double precision NOT NULL,
    event_id uuid NOT NULL,
    client text NOT NULL,
    client_ip text NOT NULL,
    user_agent text NOT NULL
);

CREATE TABLE public.subscriptions (
    id public.id DEFAULT public.new_id('sub'::text) NOT NULL,
    subscriber_id bigint NOT NULL,
    key_hash public.id NOT NULL,
    documents jsonb NOT NULL,
    created_at timestamp with time zone DEFAULT public.leasehold_now() NOT NULL
);

CREATE TABLE public.tokens (
    id public.id DEFAULT public.new_id('tok'::text) NOT NULL,
    hash public.id NOT NULL,
    user_id public.id NOT NULL,
    application_id public.id,
    scope text NOT NULL,
    name text,
    expires_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT public.leasehold_now() NOT NULL,
    sign_in_id public.id,
    CONSTRAINT named_or_signed_in CHECK (((name IS NULL) = (sign_in_id IS NOT NULL)))
);

CREATE TABLE public.tombstones (
    authorization_id public.id NOT NULL,
    instance_hash public.id NOT NULL,
    generation bigint,
    granted_at timestamp with time zone,
    previous_seen_at timestamp with time zone,
    previous_ended_at timestamp with time zone,
    previous_released boolean,
    device_hash public.id
);

CREATE TABLE public.trials (
    product_id public.id NOT NULL,
    user_id public.id NOT NULL,
    device_hash public.id NOT NULL,
    authorization_id public.id DEFAULT public.new_id('auth'::text) NOT NULL
);

CREATE TABLE public.users (
    id public.id DEFAULT public.new_id('usr'::text) NOT NULL,
    name text NOT NULL,
    folded_name text NOT NULL COLLATE pg_catalog."C",
    role text NOT NULL,
    password_hash text,
    disabled boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT public.leasehold_now() NOT NULL,
    CONSTRAINT admin_stays_admin CHECK ((((id)::text <> 'usr_admin'::text) OR ((role = 'admin'::text) AND (NOT disabled)))),
    CONSTRAINT users_role_check CHECK ((role = ANY (ARRAY['customer'::text, 'member'::text, 'admin'::text])))
);

CREATE TABLE public.waiters (
    ticket bigint NOT NULL,
    run_id public.id NOT NULL,
    lineage_id public.id NOT NULL,
    user_id public.id NOT NULL,
    admin boolean NOT NULL,
    stalled boolean DEFAULT false NOT NULL,
    wants_hash public.id,
    gives_up_at double precision NOT NULL,
    lapses_at double precision NOT NULL
)
WITH (fillfactor='70');

ALTER TABLE public.waiters ALTER COLUMN ticket ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.waiters_ticket_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.wants (
    key public.id NOT NULL,
    ticket bigint NOT NULL
);

CREATE TABLE public.webhook_deliveries (
    id public.id DEFAULT public.new_id('msg'::text) NOT NULL,
    endpoint_id public.id NOT NULL,
    type text NOT NULL,
    data jsonb NOT NULL,
    created_at timestamp with time zone DEFAULT public.leasehold_now() NOT NULL,
    status text DEFAULT 'pending'::text NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    task_id uuid DEFAULT gen_random_uuid(),
    next_attempt_at timestamp with time zone DEFAULT public.leasehold_now(),
    note text,
    ended_at timestamp with time zone,
    CONSTRAINT ended_unless_pending CHECK (((status = 'pending'::text) = (ended_at IS NULL))),
    CONSTRAINT pending_has_task CHECK (((status = 'pending'::text) = (task_id IS NOT NULL))),
    CONSTRAINT webhook_deliveries_status_check CHECK ((status = ANY (ARRAY['pending'::text, 'delivered'::text, 'failed'::text])))
);

CREATE TABLE public.webhook_endpoints (
    id public.id DEFAULT public.new_id('hook'::text) NOT NULL,
    name public.id NOT NULL,
    url text NOT NULL,
    events text[] NOT NULL,
    secret text NOT NULL,
    disabled boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT public.leasehold_now() NOT NULL,
    deleted_at timestamp with time zone,
    CONSTRAINT deleted_is_disabled CHECK (((deleted_at IS NULL) OR disabled))
);

ALTER TABLE ONLY public.action_log
    ADD CONSTRAINT action_log_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.applications
    ADD CONSTRAINT applications_client_id_key UNIQUE (client_id);

ALTER TABLE ONLY public.applications
    ADD CONSTRAINT applications_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.authorizations
    ADD CONSTRAINT authorizations_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.bindings
    ADD CONSTRAINT bindings_id_key UNIQUE (id);

ALTER TABLE ONLY public.bindings
    ADD CONSTRAINT bindings_pkey PRIMARY KEY (authorization_id, device_hash);

ALTER TABLE ONLY public.closures
    ADD CONSTRAINT closures_pkey PRIMARY KEY (prefix, admits);

ALTER TABLE ONLY public.codes
    ADD CONSTRAINT codes_authorization_id_key UNIQUE (authorization_id);

ALTER TABLE ONLY public.codes
    ADD CONSTRAINT codes_folded_code_key UNIQUE (folded_code);

ALTER TABLE ONLY public.codes
    ADD CONSTRAINT codes_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.consents
    ADD CONSTRAINT consents_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.consents
    ADD CONSTRAINT consents_user_id_application_id_key UNIQUE (user_id, application_id);

ALTER TABLE ONLY public.executors
    ADD CONSTRAINT executors_name_key UNIQUE (name);

ALTER TABLE ONLY public.executors
    ADD CONSTRAINT executors_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.failed_guesses
    ADD CONSTRAINT failed_guesses_pkey PRIMARY KEY (source);

ALTER TABLE ONLY public.holdings
    ADD CONSTRAINT holdings_pkey PRIMARY KEY (key);

ALTER TABLE ONLY public.idempotency_keys
    ADD CONSTRAINT idempotency_keys_pkey PRIMARY KEY (key_hash, kind, user_id);

ALTER TABLE ONLY public.import_progress
    ADD CONSTRAINT import_progress_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.inventories
    ADD CONSTRAINT inventories_pkey PRIMARY KEY (version);

ALTER TABLE ONLY public.job_pins
    ADD CONSTRAINT job_pins_pkey PRIMARY KEY (key, job_id);

ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (key);

ALTER TABLE ONLY public.loan_holds
    ADD CONSTRAINT loan_holds_pkey PRIMARY KEY (product_id, recovered_at);

ALTER TABLE ONLY public.oauth_steps
    ADD CONSTRAINT oauth_steps_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.oauth_steps
    ADD CONSTRAINT oauth_steps_user_code_hash_key UNIQUE (user_code_hash);

ALTER TABLE ONLY public.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.password_links
    ADD CONSTRAINT password_links_hash_key UNIQUE (hash);

ALTER TABLE ONLY public.password_links
    ADD CONSTRAINT password_links_pkey PRIMARY KEY (user_id);

ALTER TABLE ONLY public.pool_grants
    ADD CONSTRAINT pool_grants_pkey PRIMARY KEY (pool_id, instance_hash);

ALTER TABLE ONLY public.pool_members
    ADD CONSTRAINT pool_members_pkey PRIMARY KEY (pool_id, user_id);

ALTER TABLE ONLY public.pools
    ADD CONSTRAINT pools_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.products
    ADD CONSTRAINT products_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.proof_keys
    ADD CONSTRAINT proof_keys_pkey PRIMARY KEY (kid);

ALTER TABLE ONLY public.provider_links
    ADD CONSTRAINT provider_links_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.provider_links
    ADD CONSTRAINT provider_links_provider_id_issuer_subject_key UNIQUE (provider_id, issuer, subject);

ALTER TABLE ONLY public.provider_links
    ADD CONSTRAINT provider_links_user_id_provider_id_key UNIQUE (user_id, provider_id);

ALTER TABLE ONLY public.providers
    ADD CONSTRAINT providers_name_key UNIQUE (name);

ALTER TABLE ONLY public.providers
    ADD CONSTRAINT providers_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.recoveries
    ADD CONSTRAINT recoveries_pkey PRIMARY KEY (floor);

ALTER TABLE ONLY public.refresh_tokens
    ADD CONSTRAINT refresh_tokens_pkey PRIMARY KEY (hash);

ALTER TABLE ONLY public.registrations
    ADD CONSTRAINT registrations_pkey PRIMARY KEY (prefix);

ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.schema_migrations
    ADD CONSTRAINT schema_migrations_pkey PRIMARY KEY (name);

ALTER TABLE ONLY public.seat_events
    ADD CONSTRAINT seat_events_pkey PRIMARY KEY (authorization_id, generation, "position");

ALTER TABLE ONLY public.server_keys
    ADD CONSTRAINT server_keys_pkey PRIMARY KEY (only_row);

ALTER TABLE ONLY public.sign_ins
    ADD CONSTRAINT sign_ins_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.sign_ins
    ADD CONSTRAINT sign_ins_secret_hash_key UNIQUE (secret_hash);

ALTER TABLE ONLY public.spaces
    ADD CONSTRAINT spaces_pkey PRIMARY KEY (prefix);

ALTER TABLE ONLY public.subscribers
    ADD CONSTRAINT subscribers_folded_label_key UNIQUE (folded_label);

ALTER TABLE ONLY public.subscribers
    ADD CONSTRAINT subscribers_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.subscribers
    ADD CONSTRAINT subscribers_user_id_key UNIQUE (user_id);

ALTER TABLE ONLY public.subscription_keys
    ADD CONSTRAINT subscription_keys_pkey PRIMARY KEY (hash);

ALTER TABLE ONLY public.subscription_receipts
    ADD CONSTRAINT subscription_receipts_pkey PRIMARY KEY (event_id);

ALTER TABLE ONLY public.subscription_records
    ADD CONSTRAINT subscription_records_pkey PRIMARY KEY (subscriber_id, occurred_ms, event_id);

ALTER TABLE ONLY public.subscriptions
    ADD CONSTRAINT subscriptions_key_hash_key UNIQUE (key_hash);

ALTER TABLE ONLY public.subscriptions
    ADD CONSTRAINT subscriptions_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.subscriptions
    ADD CONSTRAINT subscriptions_subscriber_id_key UNIQUE (subscriber_id);

ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);

ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.tombstones
    ADD CONSTRAINT tombstones_pkey PRIMARY KEY (authorization_id, instance_hash);

ALTER TABLE ONLY public.trials
    ADD CONSTRAINT trials_pkey PRIMARY KEY (product_id, user_id);

ALTER TABLE ONLY public.trials
    ADD CONSTRAINT trials_product_id_device_hash_key UNIQUE (product_id, device_hash);

ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_folded_name_key UNIQUE (folded_name);

ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.waiters
    ADD CONSTRAINT waiters_pkey PRIMARY KEY (ticket);

ALTER TABLE ONLY public.waiters
    ADD CONSTRAINT waiters_run_id_key UNIQUE (run_id);

ALTER TABLE ONLY public.wants
    ADD CONSTRAINT wants_pkey PRIMARY KEY (key, ticket);

ALTER TABLE ONLY public.webhook_deliveries
    ADD CONSTRAINT webhook_deliveries_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.webhook_endpoints
    ADD CONSTRAINT webhook_endpoints_pkey PRIMARY KEY (id);

CREATE INDEX action_log_split_part_id_idx ON public.action_log USING btree (split_part((subject)::text, '/'::text, 1), id);

CREATE INDEX action_log_subject_id_idx ON public.action_log USING btree (subject, id);

CREATE INDEX applications_id_idx ON public.applications USING btree (id) WHERE disabled;

CREATE INDEX authorizations_id_expires_at_idx ON public.authorizations USING btree (id, expires_at) WHERE (expires_at IS NOT NULL);

CREATE INDEX authorizations_pool_id_id_idx ON public.authorizations USING btree (pool_id, id) WHERE (pool_id IS NOT NULL);

CREATE INDEX authorizations_product_id_id_idx ON public.authorizations USING btree (product_id, id);

CREATE INDEX authorizations_status_id_idx ON public.authorizations USING btree (status, id) WHERE (status <> 'active'::text);

CREATE INDEX authorizations_user_id_id_idx ON public.authorizations USING btree (user_id, id);

CREATE INDEX closures_prefix_idx ON public.closures USING btree (prefix) WHERE (admits = 'owner'::text);

CREATE INDEX codes_order_id_id_idx ON public.codes USING btree (order_id, id) WHERE (order_id IS NOT NULL);

CREATE INDEX codes_product_id_id_idx ON public.codes USING btree (product_id, id);

CREATE INDEX failed_guesses_resets_at_idx ON public.failed_guesses USING btree (resets_at);

CREATE INDEX holdings_lineage_id_key_idx ON public.holdings USING btree (lineage_id, key);

CREATE INDEX holdings_until_idx ON public.holdings USING btree (until) WHERE (until IS NOT NULL);

CREATE INDEX job_pins_job_id_idx ON public.job_pins USING btree (job_id);

CREATE INDEX jobs_executor_id_id_idx ON public.jobs USING btree (executor_id, id);

CREATE INDEX jobs_executor_id_user_id_id_idx ON public.jobs USING btree (executor_id, user_id, id);

CREATE INDEX jobs_failure_status_executor_id_id_idx ON public.jobs USING btree (failure_status, executor_id, id) WHERE (failure_status IS NOT NULL);

CREATE INDEX jobs_failure_status_id_idx ON public.jobs USING btree (failure_status, id) WHERE (failure_status IS NOT NULL);

CREATE INDEX jobs_failure_status_user_id_id_idx ON public.jobs USING btree (failure_status, user_id, id) WHERE (failure_status IS NOT NULL);

CREATE INDEX jobs_lineage_id_id_idx ON public.jobs USING btree (lineage_id, id) WHERE (lineage_id IS NOT NULL);

CREATE INDEX jobs_lineage_id_id_idx1 ON public.jobs USING btree (lineage_id, id) WHERE (ended_at IS NULL);

CREATE INDEX jobs_user_id_id_idx ON public.jobs USING btree (user_id, id);

CREATE INDEX oauth_steps_expires_at_idx ON public.oauth_steps USING btree (expires_at);

CREATE INDEX pool_members_user_id_pool_id_idx ON public.pool_members USING btree (user_id, pool_id);

CREATE INDEX pools_product_id_id_idx ON public.pools USING btree (product_id, id);

CREATE INDEX provider_links_provider_id_id_idx ON public.provider_links USING btree (provider_id, id);

CREATE INDEX refresh_tokens_sign_in_id_serial_idx ON public.refresh_tokens USING btree (sign_in_id, serial);

CREATE INDEX runs_id_idx ON public.runs USING btree (id) WHERE (action IS NOT NULL);

CREATE INDEX sign_ins_consent_id_idx ON public.sign_ins USING btree (consent_id);

CREATE INDEX sign_ins_expires_at_idx ON public.sign_ins USING btree (expires_at);

CREATE INDEX sign_ins_link_id_idx ON public.sign_ins USING btree (link_id) WHERE (link_id IS NOT NULL);

CREATE INDEX sign_ins_user_id_id_idx ON public.sign_ins USING btree (user_id, id);

CREATE INDEX tokens_expires_at_idx ON public.tokens USING btree (expires_at) WHERE (name IS NULL);

CREATE INDEX tokens_id_idx ON public.tokens USING btree (id) WHERE (name IS NOT NULL);

CREATE INDEX tokens_sign_in_id_idx ON public.tokens USING btree (sign_in_id);

CREATE INDEX tokens_user_id_id_idx ON public.tokens USING btree (user_id, id);

CREATE INDEX users_id_idx ON public.users USING btree (id) WHERE (disabled OR (role <> 'customer'::text));

CREATE INDEX waiters_lineage_id_idx ON public.waiters USING btree (lineage_id);

CREATE INDEX wants_ticket_key_idx ON public.wants USING btree (ticket, key) WHERE (ticket IS NOT NULL);

CREATE INDEX webhook_deliveries_ended_at_idx ON public.webhook_deliveries USING btree (ended_at) WHERE (ended_at IS NOT NULL);

CREATE INDEX webhook_deliveries_endpoint_id_id_idx ON public.webhook_deliveries USING btree (endpoint_id, id);

CREATE INDEX webhook_deliveries_endpoint_id_status_id_idx ON public.webhook_deliveries USING btree (endpoint_id, status, id) WHERE (status <> 'delivered'::text);

CREATE UNIQUE INDEX webhook_endpoints_name_idx ON public.webhook_endpoints USING btree (name) WHERE (deleted_at IS NULL);

CREATE TRIGGER action_log_only_grows BEFORE DELETE OR UPDATE OR TRUNCATE ON public.action_log FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change('the action log is only ever appended to');

CREATE TRIGGER deleted_users_leave_only_history AFTER UPDATE OF user_id ON public.subscribers FOR EACH ROW WHEN (((old.user_id IS NOT NULL) AND (new.user_id IS NULL))) EXECUTE FUNCTION public.end_subscription_of_deleted_user();

CREATE TRIGGER final_statuses_stay AFTER UPDATE OF status ON public.jobs FOR EACH ROW WHEN (((old.ended_at IS NOT NULL) AND (new.status <> old.status))) EXECUTE FUNCTION public.refuse_change('a final status never changes');

CREATE TRIGGER generations_never_fall AFTER UPDATE OF generation ON public.leases FOR EACH ROW WHEN ((new.generation < old.generation)) EXECUTE FUNCTION public.refuse_change('a generation never falls');

CREATE TRIGGER inventories_are_permanent BEFORE DELETE OR UPDATE OR TRUNCATE ON public.inventories FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change('past runs were decided on it');

CREATE TRIGGER leases_are_permanent BEFORE DELETE OR TRUNCATE ON public.leases FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change('a new row would hand out old generations again');

CREATE TRIGGER pool_grants_are_permanent BEFORE DELETE OR UPDATE OR TRUNCATE ON public.pool_grants FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change('an instance could be granted twice');

CREATE TRIGGER recoveries_are_permanent BEFORE DELETE OR UPDATE OR TRUNCATE ON public.recoveries FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change('new lease rows would start below lost generations');

CREATE TRIGGER runs_are_permanent BEFORE DELETE OR TRUNCATE ON public.runs FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change('leases and the action log refer to runs');

CREATE TRIGGER spaces_are_permanent BEFORE DELETE OR UPDATE OR TRUNCATE ON public.spaces FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change('leases rely on the terms of their space');

CREATE TRIGGER statuses_are_recorded AFTER UPDATE OF status ON public.authorizations FOR EACH ROW WHEN ((new.status <> old.status)) EXECUTE FUNCTION public.record_status();

CREATE TRIGGER subscribers_are_permanent BEFORE DELETE OR TRUNCATE ON public.subscribers FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change('a label is never issued twice');

CREATE TRIGGER subscription_keys_are_permanent BEFORE DELETE OR UPDATE OR TRUNCATE ON public.subscription_keys FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change('a late event still has to find its subscriber');

CREATE TRIGGER subscription_receipts_are_permanent BEFORE DELETE OR UPDATE OR TRUNCATE ON public.subscription_receipts FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change('the event would be recorded again');

CREATE TRIGGER tombstones_are_permanent BEFORE DELETE OR UPDATE OR TRUNCATE ON public.tombstones FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change('an instance could be granted twice');

CREATE TRIGGER unbindings_are_recorded AFTER DELETE ON public.bindings FOR EACH ROW EXECUTE FUNCTION public.record_unbinding();

ALTER TABLE ONLY public.authorizations
    ADD CONSTRAINT authorizations_application_id_fkey FOREIGN KEY (application_id) REFERENCES public.applications(id);

ALTER TABLE ONLY public.authorizations
    ADD CONSTRAINT authorizations_pool_id_fkey FOREIGN KEY (pool_id) REFERENCES public.pools(id);

ALTER TABLE ONLY public.authorizations
    ADD CONSTRAINT authorizations_product_id_fkey FOREIGN KEY (product_id) REFERENCES public.products(id);

ALTER TABLE ONLY public.authorizations
    ADD CONSTRAINT authorizations_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE SET NULL;

ALTER TABLE ONLY public.bindings
    ADD CONSTRAINT bindings_authorization_id_fkey FOREIGN KEY (authorization_id) REFERENCES public.authorizations(id);

ALTER TABLE ONLY public.codes
    ADD CONSTRAINT codes_authorization_id_fkey FOREIGN KEY (authorization_id) REFERENCES public.authorizations(id);

ALTER TABLE ONLY public.codes
    ADD CONSTRAINT codes_order_id_fkey FOREIGN KEY (order_id) REFERENCES public.orders(id);

ALTER TABLE ONLY public.codes
    ADD CONSTRAINT codes_product_id_fkey FOREIGN KEY (product_id) REFERENCES public.products(id);

ALTER TABLE ONLY public.consents
    ADD CONSTRAINT consents_application_id_fkey FOREIGN KEY (application_id) REFERENCES public.applications(id);

ALTER TABLE ONLY public.consents
    ADD CONSTRAINT consents_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.executors
    ADD CONSTRAINT executors_application_id_fkey FOREIGN KEY (application_id) REFERENCES public.applications(id);

ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_executor_id_fkey FOREIGN KEY (executor_id) REFERENCES public.executors(id);

ALTER TABLE ONLY public.loan_holds
    ADD CONSTRAINT loan_holds_product_id_fkey FOREIGN KEY (product_id) REFERENCES public.products(id);

ALTER TABLE ONLY public.orders
    ADD CONSTRAINT orders_product_id_fkey FOREIGN KEY (product_id) REFERENCES public.products(id);

ALTER TABLE ONLY public.password_links
    ADD CONSTRAINT password_links_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.pool_members
    ADD CONSTRAINT pool_members_pool_id_fkey FOREIGN KEY (pool_id) REFERENCES public.pools(id);

ALTER TABLE ONLY public.pool_members
    ADD CONSTRAINT pool_members_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.pools
    ADD CONSTRAINT pools_product_id_fkey FOREIGN KEY (product_id) REFERENCES public.products(id);

ALTER TABLE ONLY public.products
    ADD CONSTRAINT products_application_id_fkey FOREIGN KEY (application_id) REFERENCES public.applications(id);

ALTER TABLE ONLY public.provider_links
    ADD CONSTRAINT provider_links_provider_id_fkey FOREIGN KEY (provider_id) REFERENCES public.providers(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.provider_links
    ADD CONSTRAINT provider_links_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.refresh_tokens
    ADD CONSTRAINT refresh_tokens_sign_in_id_fkey FOREIGN KEY (sign_in_id) REFERENCES public.sign_ins(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.sign_ins
    ADD CONSTRAINT sign_ins_consent_id_fkey FOREIGN KEY (consent_id) REFERENCES public.consents(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.sign_ins
    ADD CONSTRAINT sign_ins_link_id_fkey FOREIGN KEY (link_id) REFERENCES public.provider_links(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.sign_ins
    ADD CONSTRAINT sign_ins_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.subscribers
    ADD CONSTRAINT subscribers_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE SET NULL;

ALTER TABLE ONLY public.subscription_keys
    ADD CONSTRAINT subscription_keys_subscriber_id_fkey FOREIGN KEY (subscriber_id) REFERENCES public.subscribers(id);

ALTER TABLE ONLY public.subscriptions
    ADD CONSTRAINT subscriptions_key_hash_fkey FOREIGN KEY (key_hash) REFERENCES public.subscription_keys(hash);

ALTER TABLE ONLY public.subscriptions
    ADD CONSTRAINT subscriptions_subscriber_id_fkey FOREIGN KEY (subscriber_id) REFERENCES public.subscribers(id);

ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_application_id_fkey FOREIGN KEY (application_id) REFERENCES public.applications(id);

ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_sign_in_id_fkey FOREIGN KEY (sign_in_id) REFERENCES public.sign_ins(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.trials
    ADD CONSTRAINT trials_authorization_id_fkey FOREIGN KEY (authorization_id) REFERENCES public.authorizations(id) DEFERRABLE INITIALLY DEFERRED;

ALTER TABLE ONLY public.trials
    ADD CONSTRAINT trials_product_id_fkey FOREIGN KEY (product_id) REFERENCES public.products(id);

ALTER TABLE ONLY public.wants
    ADD CONSTRAINT wants_ticket_fkey FOREIGN KEY (ticket) REFERENCES public.waiters(ticket) ON DELETE CASCADE;

ALTER TABLE ONLY public.webhook_deliveries
    ADD CONSTRAINT webhook_deliveries_endpoint_id_fkey FOREIGN KEY (endpoint_id) REFERENCES public.webhook_endpoints(id);
