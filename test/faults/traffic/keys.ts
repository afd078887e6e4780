/** Runs that fight over short-lived keys and submit jobs under them, often too late. */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { outcomeOf } from './answers.mjs';
import { bearer } from './caller.ts';

const KEYS = Array.from({ length: 12 }, (_, n) => `lab/timed/${n}`);

export function keyTraffic(traffic, { token }) {
  const { history } = traffic;

  return async (caller, random) => {
    const [lease, holder] = [random.pick(KEYS), randomUUID()];

    /** Every try of one request has the same Idempotency-Key. */
    function ask(path, body, fields, fieldsOfAnswer) {
      const headers = `${bearer(token)}idempotency-key: ${randomUUID()}\r\n`;
      return caller.insist(async () => {
        const sent = Date.now();
        const answer = await caller.post(`/api/v1${path}`, body, headers);
        const answered = answer?.data && fieldsOfAnswer(answer.data);
        return history.add({
          ...fields,
          lease,
          holder,
          sent,
          ended: Date.now(),
          outcome: outcomeOf(answer),
          ...answered,
        });
      }, traffic);
    }
    const run = (op, terms, predecessor?) =>
      ask('/runs', { requests: [{ op, keys: [lease], ...terms }], predecessor }, { kind: 'key', op }, (data) => ({
        id: data.run_id,
        at: Date.parse(data.lease_context.at),
        until: Date.parse(data.leases[0].until) || undefined,
      }));
    const submit = (run_id) => {
      const payload = { holder, manner: random.pick(['prompt', 'prompt', 'busy', 'reports']) };
      return ask(
        '/jobs',
        { executor: 'lab', run_id, keys: [lease], payload },
        { kind: 'job', firstSent: Date.now() },
        (data) => ({
          id: data.job_id,
        }),
      );
    };

    const { outcome, id } = await run('acquire', { ttl_seconds: 1 + random.below(2) });
    if (outcome !== 'ok') return sleep(30);
    if (random.chance(0.3)) await run('renew', { ttl_seconds: 2 }, id);
    if (random.chance(0.5)) await submit(id);
    await sleep(random.below(150));
    if (random.chance(0.1)) return;
    if (random.chance(0.1)) await run('force_release', { reason: holder, expected_run: id });
    else await run('release', {}, id);
    if (random.chance(0.1)) await submit(id);
  };
}

/** A job in doubt keeps its key from everyone until an admin disposes of it. */
export async function disposeOfDoubtfulJobs({ admin }) {
  const options = () => ({ signal: AbortSignal.timeout(2000) });
  const { draining } = await admin.get('/leases', undefined, options());
  await sleep(1000);
  for (const { unfinished_job } of draining) {
    await admin.send('POST', `/admin/jobs/${unfinished_job}/dispose`, { reason: 'Its holder has gone.' }, options());
  }
}
