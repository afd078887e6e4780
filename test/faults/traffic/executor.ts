/** An executor built on the client library. It records every attempt, the ones that it refuses included. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { jobVerifier, reportJob } from '../../../src/client/index.ts';
import { urlOf } from '../rig/rig.ts';

const SUCCEEDED = { status: 'succeeded' } as const;

export async function startExecutor(scope, { admin }, history) {
  const gone = new AbortController();
  const seen = new Set();
  let verify;

  function answer(job, response) {
    const isFirst = !seen.has(job.job_id);
    seen.add(job.job_id);
    // The next attempt comes a second later, by when the lease has usually gone.
    if (job.payload.manner === 'busy' && isFirst) return response.writeHead(429).end();
    if (job.payload.manner !== 'reports') return response.end(JSON.stringify(SUCCEEDED));
    response.writeHead(202).end();
    // A report is refused if the job has been disposed of.
    reportJob(job, SUCCEEDED, { signal: AbortSignal.any([gone.signal]) }).catch(() => {});
  }

  const server = createServer(async (request, response) => {
    const body = await text(request).catch(() => undefined);
    if (!body) return;
    const { job_id: job, fences, payload } = JSON.parse(body);
    const [{ key: lease, token: generation }] = fences;
    const at = request.headers['webhook-timestamp'] * 1000;
    const attempt = { kind: 'attempt', job, lease, holder: payload.holder, generation, at, ended: Date.now() };
    try {
      answer(verify(body, request.headers), response);
      history.add({ ...attempt, accepted: true });
    } catch (error) {
      response.writeHead(error.status).end();
      history.add({ ...attempt, accepted: false });
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  scope.teardown(() => {
    gone.abort();
    server.close().closeAllConnections();
  });
  verify = jobVerifier(
    await admin.post('/admin/executors', { name: 'lab', url: urlOf(server.address()), prefix: 'lab/' }),
  );
}
