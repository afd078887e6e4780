/** A real HTTP executor for tests, which answers as it is told. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { PgBoss } from 'pg-boss';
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

/** Ends every back-off now, or one job's. pg-boss keeps real time, whatever a test does to the database's clock. */
export async function skipBackoff(database, job_id?) {
  const boss = new PgBoss({
    schema: 'leasehold_tasks',
    db: { executeSql: async (text, values) => ({ rows: await database.sql(text, values) }) },
  });
  const delayed = await database.sql(
    `select name, id from leasehold_tasks.job
     where state < 'active' and start_after > now() and coalesce(data ->> 'subjectId' = $1, true)`,
    [job_id],
  );
  for (const { name, id } of delayed) await boss.update(name, undefined, { id, startAfter: new Date(0) });
}
