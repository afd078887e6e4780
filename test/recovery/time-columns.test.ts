import { readFileSync } from 'node:fs';
import t from 'tap';
import { TABLES_WITH_WINDOWS, TIMERS } from '../../src/recovery/clock-step.ts';

/** When something happened, in any table. */
const RECORDS = `at since created_at granted_at ended_at deleted_at applied_at authenticated_at issued_at published_at
  refunded_at last_used_at used_at previous_seen_at previous_ended_at action_log.until incidents.held_until
  recoveries.held_until hourly_usage.hour hourly_usage.seats_counted_at seat_refusals.last_at authorizations.starts_at`;
/** The ends of licences and credentials, which stay where they are. */
const DATES = `ends_at updates_until former_secrets_until authorizations.expires_at pools.expires_at tokens.expires_at
  sign_ins.expires_at password_links.expires_at oauth_steps.expires_at form_records.expires_at refresh_tokens.retires_at
  mails.link_expires_at pool_invitations.expires_at continuity.longest_ttl_seen_at`;
/** Each of these has a statement of its own in src/recovery/clock-step.ts or workers/reschedule.ts. */
const MOVED_SINGLY = `holdings.until continuity.marked_at continuity.watched_since continuity.held_until uptime.marked_at
  uptime.marked_in_real_time webhook_deliveries.next_attempt_at`;

t.test('every time in the schema is either moved by a clock step or known to stay', async (t) => {
  const known = new Set([
    ...`${RECORDS} ${DATES} ${MOVED_SINGLY}`.split(/\s+/),
    ...TIMERS.map(([table, column]) => `${table}.${column}`),
    ...TABLES_WITH_WINDOWS.flatMap((table) => [`${table}.seen_at`, `${table}.expires_at`]),
  ]);
  const schema = readFileSync('docs/schema.sql', 'utf8');
  const times = [...schema.matchAll(/^CREATE TABLE leasehold\.(\w+) \((.*?)^\)/gms)].flatMap(([, table, body]) =>
    [...body.matchAll(/^ +(\w+) timestamp/gm)].map(([, column]) => [table, column]),
  );
  t.ok(times.length > 50);
  t.same(
    times.filter(([table, column]) => !known.has(column) && !known.has(`${table}.${column}`)),
    [],
    'a deadline belongs in TIMERS in src/recovery/clock-step.ts, and any other time in this file',
  );
});
