import { once } from 'node:events';
import { createServer, request as httpRequest } from 'node:http';
import { createLog } from '../../src/runtime/log.ts';
import { startGateway } from '../../src/subscriptions/gateway/gateway.ts';
import { readGatewaySettings } from '../../src/subscriptions/gateway/settings.ts';
import { startCli, temporaryDirectory } from '../support/cli.ts';
import { until } from '../support/until.ts';
import { SECRET } from './feeds.ts';

/**
 * The network between a gateway and `link.target`. While `link.fault` is set, it is given each request, and a function
 * that delivers the request and throws the answer away.
 */
export async function startLink(t, target) {
  const link = { url: '', target, fault: undefined };
  const server = createServer((request, response) => {
    const forward = (onAnswer) => {
      const { method, headers } = request;
      const onward = httpRequest(link.target + request.url, { method, headers, agent: false }, onAnswer);
      request.pipe(onward).on('error', () => response.destroy());
    };
    const reachServer = () => new Promise((resolve) => forward((answer) => resolve(answer.resume())));
    if (link.fault) link.fault(request, response, reachServer);
    else forward((answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  t.teardown(() => server.close().closeAllConnections());
  link.url = `http://127.0.0.1:${server.address().port}`;
  return link;
}

export const answering =
  (status, body = '') =>
  (_request, response) =>
    response.writeHead(status).end(body);

export function gatewayEnv(t, upstreamUrl, env = {}) {
  return {
    PORT: '0',
    SUBSCRIPTION_SYNC_SECRET: SECRET,
    LEASEHOLD_GATEWAY_UPSTREAM: upstreamUrl,
    LEASEHOLD_GATEWAY_TIMEOUT_MS: '15000',
    LEASEHOLD_GATEWAY_DIR: temporaryDirectory(t),
    ...env,
  };
}

function watch(url) {
  const health = async () => (await fetch(`${url}/healthz`)).json();
  const healthIs = (condition) => until(async () => condition(await health()));
  return {
    url,
    health,
    healthIs,
    hasSnapshot: () => healthIs(({ snapshot_age_seconds }) => snapshot_age_seconds !== null),
    drained: () => healthIs(({ backlog }) => backlog === 0),
  };
}

export async function startGatewayHere(t, env) {
  const logLines = [];
  const gateway = await startGateway(readGatewaySettings(env), createLog({ write: (line) => logLines.push(line) }));
  t.teardown(gateway.stop);
  return { ...watch(gateway.url), stop: gateway.stop, logLines };
}

export async function startGatewayProcess(t, env, options = {}) {
  const started = startCli(t, ['gateway'], env, options);
  const [, url] = await started.printed(/serving on (\S+)\n/);
  return { ...started, ...watch(url) };
}
