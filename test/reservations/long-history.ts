/** A past for a lab, written straight into the tables. It replays without a mismatch. */

/** The bed that a fifth of the runs used. */
export const BUSY_BED = 'rack-1';
/** The bed that only the first few used. */
export const IDLE_BED = 'rack-3';

/** The id of the nth of the seeded runs, lineages, jobs or subscriptions. They sort before any real one. */
export const pastId = (prefix: string, n: number): string => `${prefix}_0${`${n}`.padStart(9, '0')}`;

/**
 * SQL for `size` runs, jobs and receipts, and nearly as many keys, over the last year. The earliest runs were in the
 * space `old/`, and the rest in `lab/`, where a tenth still hold their keys. Only the earliest jobs failed, or were
 * anyone's but the admin's, or went to the executor `retired`. The two beds must not have been used.
 */
export function longHistory(size: number, { earlyUserId = 'usr_admin', subscriberCount = size / 10 } = {}): string {
  const id = (prefix: string): string => `'${prefix}_0' || lpad(n::text, 9, '0')`;
  const subscribers = `generate_series(1, ${subscriberCount}) n`;
  // Making a table for these would also discard every connection's plans.
  const past = `(
    select n, key, ${id('run')} as run, ${id('lin')} as lineage, key like 'lab/%' and n % 10 = 1 as held,
      date_trunc('second', now() - interval '365 days' * (1 - n / ${size + 1}.0)) as at
    from generate_series(1, ${size}) n, lateral (select case
      when n <= 5 then 'bed/${IDLE_BED}/device/dut' when n % 5 = 0 then 'bed/${BUSY_BED}/device/dut'
      when n < ${size / 4} then 'old/' || n else 'lab/' || n || '/dut' end as key) named) past`;
  return `
    set local session_replication_role = replica;
    insert into spaces values ('old/'), ('lab/'), ('bed/') on conflict do nothing;
    insert into runs (id, lineage_id, user_id, status, spaces, requests, effects, context, created_at)
      select run, lineage, 'usr_admin', 'done', array[split_part(key, '/', 1) || '/'], '[]', '[]', '{}', at from ${past};
    insert into idempotency_keys select run, kind, 'usr_admin', '', run from ${past}, unnest(array['run', 'job']) kind;
    insert into action_log (at, op, subject, user_id, run_id, lineage_id)
      select at, op, key, 'usr_admin', run, lineage from ${past}, unnest(array['acquire', 'release']) op
      where op = 'acquire' or not held order by n, op;
    insert into leases (key, generation) select key, count(*) from ${past} where not held group by key;
    insert into leases (key, generation, state, released, holder, origin, granted_at, seen_at)
      select key, 1, 'leased', false, lineage, run, at, at from ${past} where held;
    insert into holdings select key, lineage from ${past} where held;
    with owned as (
      insert into action_log (at, op, subject, user_id, run_id, lineage_id, owner_id)
      select at, 'register', 'lab/' || n || '/', 'usr_admin', run, lineage, 'usr_admin' from ${past} where held returning *)
    insert into registrations select subject, owner_id from owned;

    insert into executors (id, name, url, prefix, secret, report_key, disabled)
      select 'past_' || name, name, 'http://192.0.2.1/', 'lab/', '', '', true from unnest(array['retired', 'busy']) name;
    insert into jobs (id, executor_id, user_id, run_id, lineage_id, fences, payload, status, created_at,
        ended_at)
      select ${id('job')}, case when n <= 5 then 'past_retired' else 'past_busy' end,
        case when n between 3 and 7 then '${earlyUserId}' else 'usr_admin' end, run, lineage,
        jsonb_build_array(jsonb_build_object('key', key, 'token', 1)), 'null',
        case when n <= 3 then 'failed' else 'succeeded' end, at, at from ${past};

    insert into subscribers (id, label, folded_label) overriding system value select -n, 'past' || n, 'past' || n from ${subscribers};
    insert into subscription_keys select 'past' || n, -n from ${subscribers};
    insert into subscriptions select ${id('sub')}, -n, 'past' || n, '{"v2": "feed"}' from ${subscribers};
    insert into subscription_receipts select md5(run)::uuid, -1 - n % ${subscriberCount}, sha256(run::bytea) from ${past};
    insert into subscription_records select -1 - n % ${subscriberCount}, n, md5(run)::uuid, 'v2', '192.0.2.1', '' from ${past}`;
}
