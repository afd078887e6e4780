/** A webhook endpoint built on the client library. It records every event that it takes, and fails now and then. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { verifyWebhook } from '../../../src/client/index.ts';
import { urlOf } from '../rig/rig.ts';

const EVENTS = ['authorization.activated', 'seat.transferred', 'key.force_released', 'job.ended'];

/** Once the traffic is stopping it takes nothing, so the final rows know of every event that it has taken. */
export async function startEndpoint(scope, { admin }, { history, stopping }, random) {
  let secret;
  const server = createServer(async (request, response) => {
    const body = await buffer(request).catch(() => undefined);
    if (!body || stopping.aborted || random.chance(0.03)) return response.writeHead(503).end();
    try {
      history.add({ kind: 'webhook', ...verifyWebhook(secret, body, request.headers), ended: Date.now() });
    } catch (error) {
      // While PostgreSQL's clock is wrong, so is a request's time.
      if (error.code === 'stale_timestamp') return response.writeHead(400).end();
      history.trouble(`A webhook was refused: ${error.message}`);
    }
    // An event whose answer is lost comes again.
    return random.chance(0.03) ? response.destroy() : response.writeHead(204).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  scope.teardown(() => server.close().closeAllConnections());
  ({ secret } = await admin.post('/admin/webhooks', { name: 'shop', url: urlOf(server.address()), events: EVENTS }));
}
