/** Asks whether each part serves again, with no help, and reads what the database holds in the end. */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { apiAs } from '../support/api.ts';
import { mismatches } from '../support/mismatches.ts';
import { PATIENCE_MS } from './rig/program.ts';
import { addressOf, urlOf } from './rig/rig.ts';

async function eventually(what, condition) {
  for (const giveUpAt = Date.now() + PATIENCE_MS; Date.now() < giveUpAt; await sleep(100)) {
    if (await condition().catch(() => false)) return;
  }
  throw new Error(`${what} within ${PATIENCE_MS / 1000} s`);
}

/** Each server must commit a group of seat requests, and a plain transaction. */
export function awaitServers({ servers }, { probed: { token, seats } }) {
  const body = { authorization_id: seats[0], device_id: 'the-device-of-the-probe' };
  const recovers = (server) =>
    eventually(`${server.name} did not serve again`, async () => {
      const api = apiAs(urlOf(addressOf(server)), token);
      const options = { signal: AbortSignal.timeout(5000) };
      return (await api.post('/auth/leases/transfer', body, options)) && api.post('/auth/bindings', body, options);
    });
  return Promise.all(servers.map(recovers));
}

/** Each worker must send a job while the other is frozen, and none may be left queued. */
export async function awaitWorkers({ workers, postgres }, { member: lab }) {
  for (const [index, worker] of workers.entries()) {
    await workers[1 - index].freeze(() =>
      eventually(`${worker.name} sent no job`, async () => {
        const keys = [`lab/rigs/${randomUUID()}`];
        const { run_id } = await lab.post('/runs', { requests: [{ op: 'acquire', keys }] });
        const { job_id } = await lab.post('/jobs', { executor: 'lab', run_id, keys, payload: { holder: run_id } });
        return (await lab.get(`/jobs/${job_id}?wait_seconds=2`)).status === 'succeeded';
      }),
    );
  }
  await eventually('The queued jobs were not dealt with', async () => {
    return (await postgres.primary.sql(`select from jobs where status = 'queued'`)).length === 0;
  });
}

/** A correction of the clock and a recovery both change leases, and the action log must still explain them. */
export async function verifyActionLog({ admin }, history) {
  for (const { subject, problem } of await mismatches(admin)) history.trouble(`${subject}: ${problem}`);
}

export function awaitGateway({ gateway }) {
  return eventually('The gateway did not deliver its backlog', async () => {
    const { backlog, set_aside } = await (await fetch(`${urlOf(addressOf(gateway))}/healthz`)).json();
    return backlog === 0 && set_aside === 0;
  });
}

/** The product keeps ten records for each subscriber, so the run's database also keeps a copy of every one. */
export function keepEveryRecord({ postgres }) {
  return postgres.primary.sql(`
    create table counted (subscriber_id bigint, tag text);
    create function count_record() returns trigger language plpgsql
      as $$ begin insert into counted values (new.subscriber_id, new.user_agent); return null; end $$;
    create trigger count_record after insert on subscription_records for each row execute function count_record()`);
}

const STORED = {
  leases: 'select key as lease, generation::float8, epoch_ms(expires_at) as until, released from leases',
  runs: 'select id from runs',
  jobs: 'select id, status from jobs',
  counted: 'select label as subscriber, tag from counted join subscribers on id = subscriber_id',
  codes: 'select product_id as product, count(*)::int from codes group by 1',
  sold: `select id, product_id as product, trial, extract(day from expires_at - starts_at)::int as days
    from authorizations where expires_at is not null`,
  accounts: `select name as account, subject from users u left join provider_links on user_id = u.id where name like 'staff%'`,
  cookies: 'select secret_hash as cookie, name as account from sign_ins join users u on u.id = user_id',
  incidents: 'select kind as name from incidents',
  pending: `select id, type, data from webhook_deliveries where status = 'pending'`,
};

/** One statement, and so one snapshot: the workers are still ending jobs and announcing that. */
export async function recordStoredRows({ postgres }, history) {
  const parts = Object.entries(STORED).map(
    ([table, query]) => `select '${table}' as name, to_json(r) from (${query}) r`,
  );
  for (const { name, to_json: row } of await postgres.primary.sql(parts.join(' union all '))) {
    history.add({ kind: 'stored', table: name, ...row });
  }
}
