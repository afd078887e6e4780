/** A running server, the list of all its routes, and a plain way to call them as anyone. */
import { subscribe } from 'node:diagnostics_channel';
import { Agent, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { hashSecret } from '../../src/basics/secrets.ts';
import { createBrowserSignIn } from '../../src/identity/browsers.ts';
import { SECRET } from '../subscriptions/feeds.ts';
import { startServer } from '../support/server.ts';

/** Longer than any long poll. */
const HANG_MS = 40_000;

const routesOf = new WeakMap();
subscribe('fastify.initialization', ({ fastify }) => {
  const routes = [];
  routesOf.set(fastify, routes);
  fastify.addHook('onRoute', ({ method, url, schema }) => {
    for (const each of [method].flat()) routes.push({ method: each, url, schema, name: `${each} ${url}` });
  });
});

/** It runs no workers, so no executor or webhook that a request declares is called. */
export async function openSite(t) {
  const env = { SUBSCRIPTION_SYNC_SECRET: SECRET, LEASEHOLD_TRUST_PROXY: '127.0.0.1' };
  const server = await startServer(t, { env, workers: false });
  const agent = new Agent({ keepAlive: true });
  t.teardown(() => agent.destroy());
  const { port } = new URL(server.url);

  return {
    ...server,
    routes: routesOf.get(server.app.http),
    /** Sends the path and the body as they are, and follows no redirect. */
    send: ({ method, path, headers = {}, body = undefined }) =>
      new Promise((resolve, reject) => {
        const length = body === undefined ? {} : { 'content-length': Buffer.byteLength(body) };
        const options = { host: '127.0.0.1', port, agent, method, path, headers: { ...headers, ...length } };
        request({ ...options, signal: AbortSignal.timeout(HANG_MS) }, (response) => {
          const { statusCode: status, headers } = response;
          text(response).then((text) => resolve({ status, headers, text }), reject);
        })
          .on('error', reject)
          .end(body);
      }),
    /** The cookies of a browser, signed in if a user is given, and the token that its forms carry. */
    async browser(userId?) {
      const origin = { id: 'test', address: '192.0.2.1', userAgent: 'test' };
      const secret =
        userId && (await server.app.services.db.transaction((tx) => createBrowserSignIn(tx, userId, origin)));
      const cookie = `leasehold_form=f${secret ? `; leasehold_sign_in=${secret}` : ''}`;
      return { cookie, form_token: hashSecret(`f ${secret}`) };
    },
  };
}

export const isApi = ({ url }) => url.startsWith('/api/v1/');
export const hasBody = ({ method }) => !['GET', 'HEAD', 'OPTIONS', 'DELETE'].includes(method);

/** `valueFor` is given each parameter's name, and the segment before it. */
export function fillPath(url, valueFor) {
  return url.replace(/([^/]*)\/(?::(\w+)|\*)/g, (_, before, name) => `${before}/${valueFor(name ?? '*', before)}`);
}
