/** What a gateway answers. A document leaves it only when the main server has the event, or the disk has. */
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { REFUSALS, type RefusalCode, refusalBody, refuse } from '../../basics/refusals.ts';
import { type FetchEvent, observeFetch } from '../events.ts';
import { DOCUMENT_HEADERS, FEED_ROUTE, type FeedParams, hashKey, isClientType } from '../feed.ts';
import type { Backlog } from './backlog.ts';
import type { Health } from './health.ts';
import type { Snapshot } from './snapshot.ts';
import type { StateDirectory } from './state-directory.ts';
import { listEventFiles } from './upload.ts';
import type { Answer, Upstream } from './upstream.ts';

export interface GatewayParts {
  readonly state: StateDirectory;
  readonly upstream: Upstream;
  readonly snapshot: Snapshot;
  readonly backlog: Backlog;
  readonly health: Health;
}

type FeedRequest = FastifyRequest<{ Params: FeedParams }>;

export function sendRefusal(reply: FastifyReply, error: RefusalCode, detail?: string): FastifyReply {
  const [status] = REFUSALS[error];
  if (status === 503) reply.header('retry-after', 5);
  return reply.code(status).send(refusalBody(refuse(error, { detail })));
}

/** The answer may be a proxy's, so it is never relayed as a page. */
function relay(reply: FastifyReply, { status, headers, body }: Answer): FastifyReply {
  reply.code(status).headers(DOCUMENT_HEADERS);
  if (headers.get('content-type')?.startsWith('application/json')) reply.type('application/json; charset=utf-8');
  for (const name of ['content-length', 'retry-after']) if (headers.has(name)) reply.header(name, headers.get(name));
  return reply.send(body);
}

export function serveGateway(app: FastifyInstance, { state, upstream, snapshot, backlog, health }: GatewayParts): void {
  async function forward(request: FeedRequest, event: FetchEvent): Promise<Answer> {
    const answer = await upstream.forward(request, event);
    // The body is left out: a proxy's error may quote the path, and so the key.
    if (answer.status >= 500) throw new Error(`The main server answered ${answer.status}`);
    return answer;
  }

  async function serveFromSnapshot(
    request: FeedRequest,
    reply: FastifyReply,
    event: FetchEvent,
  ): Promise<FastifyReply> {
    if (snapshot.ageSeconds === null) return sendRefusal(reply, 'overloaded', 'The gateway has no snapshot yet.');
    const document = snapshot.document(event.keyHash, event.client);
    if (document === undefined) return sendRefusal(reply, 'subscription_not_found');
    if (request.method === 'GET' && !(await health.run('saving', () => backlog.save(event)))) {
      return sendRefusal(reply, 'overloaded', 'The gateway cannot save the event.');
    }
    return reply.headers(DOCUMENT_HEADERS).send(document);
  }

  app.route<{ Params: FeedParams }>({
    method: ['GET', 'HEAD'],
    url: FEED_ROUTE,
    async handler(request, reply) {
      const { client, key } = request.params;
      if (!isClientType(client)) return sendRefusal(reply, 'subscription_not_found');
      // One event for both ways, so that a fetch which the server recorded but could not answer counts once.
      const event = observeFetch(request, client, hashKey(key), Date.now());
      const forwarded = await health.run('upstream', () => forward(request, event));
      return forwarded ? relay(reply, forwarded.result) : serveFromSnapshot(request, reply, event);
    },
  });

  const report = async (): Promise<object> => ({
    snapshot_age_seconds: snapshot.ageSeconds,
    backlog: backlog.size,
    set_aside: await listEventFiles(state.setAside).then(
      (files) => files.length,
      () => null,
    ),
    // Anyone may ask, so the causes, which name hosts and paths, stay in the log.
    failing: health.failing,
  });
  app.get('/healthz', report);
  app.get('/readyz', async (_request, reply) => {
    // Tried afresh, because a load balancer sends no fetch that could show that the disk has been mended.
    if (health.failing.includes('saving')) await health.run('saving', () => backlog.probe());
    if (snapshot.ageSeconds === null || health.failing.includes('saving')) reply.code(503);
    return report();
  });

  app.setNotFoundHandler((_request, reply) => sendRefusal(reply, 'not_found'));
}
