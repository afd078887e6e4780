import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { type DeliveredJob, jobVerifier } from '../../client/jobs.ts';
import type { Demo } from './demo.ts';

export type Reply = readonly [status: number, body?: object];

/** Imitates a machine that works on beds, until the demo ends. */
export async function declareExecutor(demo: Demo, name: string, reply: (job: DeliveredJob) => Reply): Promise<void> {
  const server = createServer().unref();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  demo.ended.addEventListener('abort', () => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  const { secret } = await demo.admin.call('POST /admin/executors', {
    body: { name, url: `http://127.0.0.1:${port}/`, prefix: 'bed/' },
  });
  const verify = jobVerifier({ secret });
  server.on('request', (request, response) => {
    text(request)
      .then((body) => reply(verify(body, request.headers)))
      .then(
        ([status, body]) => response.writeHead(status).end(JSON.stringify(body)),
        () => response.writeHead(400).end(),
      );
  });
}
