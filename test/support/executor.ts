/** A real HTTP executor for tests, which answers as it is told. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { until } from './until.ts';

let count = 0;

export const succeed = (job) => ({ status: 200, body: { status: 'succeeded', result: job.payload } });
/** Leaves the job `running` until `report` is called. */
export const accept = () => ({ status: 202 });
/** Leaves the job `unknown`. */
export const hang = () => new Promise(() => {});

/**
 * Listens, and declares itself with `bound`, which is `{prefix}` or `{application_id}`. `answer(job, response)` gives
 * `{status, body?, headers?}`, and can be replaced through `executor.answer`.
 */
export async function startExecutor(t, admin, bound, answer = succeed) {
  const received = [];
  const server = createServer(async (request, response) => {
    const raw = await text(request).catch(() => undefined);
    if (raw === undefined) return;
    const job = { ...JSON.parse(raw), raw, headers: request.headers, path: request.url };
    received.push(job);
    const { status, body, headers } = (await executor.answer(job, response)) ?? {};
    if (status) response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  const listen = (port) => once(server.listen(port, '127.0.0.1'), 'listening');
  const stop = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  await listen(0);
  t.teardown(stop);
  const { port } = server.address();
  const declared = { name: `executor-${++count}`, url: `http://127.0.0.1:${port}/jobs`, ...bound };

  const executor = {
    ...(await admin.post('/admin/executors', declared)),
    answer,
    received,
    stop,
    restart: () => listen(port),
    /** Resolves to the nth request for a job, once it has come. */
    arrival: (job_id, nth = 1) => until(() => received.filter((job) => job.job_id === job_id)[nth - 1]),
    /** Reports on a job once it has come, and resolves to the envelope with the HTTP `status`. */
    async report(job_id, body = { status: 'succeeded' }) {
      const { report_url, report_token } = await executor.arrival(job_id);
      const response = await fetch(report_url, {
        method: 'POST',
        headers: { authorization: `Bearer ${report_token}`, 'content-type': 'application/json' },
        body: JSON.stringify(body),
      });
      return { ...(await response.json()), status: response.status };
    },
  };
  return executor;
}

/** Resolves to the job once it has this status, or passes this test. */
export function jobBecomes(api, job_id, wanted) {
  return until(async () => {
    const job = await api.get(`/jobs/${job_id}`);
    return (typeof wanted === 'string' ? job.status === wanted : wanted(job)) && job;
  });
}

/** Ends every back-off now. pg-boss keeps real time, whatever a test does to the database's clock. */
export function skipBackoff(database) {
  return database.sql(`
    with due as (update pgboss.job set start_after = now() where state < 'active' and start_after > now() returning name)
    select pg_notify('leasehold_tickets', name) from due`);
}
