import type { FastifyPluginAsync } from 'fastify';
import type Provider from 'oidc-provider';
import { pageHeaders } from '../../http/pages/layout.ts';
import { sourceAddress } from '../../http/source.ts';
import type { Services } from '../../runtime/services.ts';
import type { KeySignIn } from '../key-sign-in.ts';
import { OAUTH_PATHS } from './protocol.ts';

export type LazyProvider = () => Promise<Provider>;

const { code_verification: _servedAsOurOwnPage, ...ENDPOINTS } = OAUTH_PATHS;
const PROVIDER_PATHS = [
  ...Object.values(ENDPOINTS),
  `${OAUTH_PATHS.authorization}/:uid`,
  '/.well-known/openid-configuration',
  '/.well-known/oauth-authorization-server',
];

let loading: Promise<typeof import('./provider.ts')> | undefined;

/** On Node 20 oidc-provider warns on the console as it loads, which would put plain text among the JSON lines. */
async function loadQuietly({ log }: Services): Promise<typeof import('./provider.ts')> {
  const { warn } = console;
  console.warn = (message) => log.warn(String(message));
  try {
    return await import('./provider.ts');
  } finally {
    console.warn = warn;
  }
}

/** The provider is made at the first request, because its issuer is known only once the server listens. */
export function lazyProvider(services: Services, signInWithKey: KeySignIn): LazyProvider {
  let provider: Promise<Provider> | undefined;
  return () => {
    loading ??= loadQuietly(services);
    provider ??= loading
      .then(({ createProvider }) => createProvider(services, signInWithKey))
      .catch((error) => {
        provider = undefined;
        throw error;
      });
    return provider;
  };
}

export function oauthRoutes(general: LazyProvider, forTokens: LazyProvider): FastifyPluginAsync {
  return async (app) => {
    // The provider reads bodies itself.
    app.removeAllContentTypeParsers();
    app.addContentTypeParser('*', (_request, _body, done) => done(null));

    for (const url of PROVIDER_PATHS) {
      const lazy = url === OAUTH_PATHS.token ? forTokens : general;
      app.route({
        method: ['GET', 'POST', 'OPTIONS'],
        url,
        handler: async (request, reply) => {
          const provider = await lazy();
          const { host, protocol } = new URL(provider.issuer);
          // It builds its URLs from these, so a forged Host must not reach it.
          Object.assign(request.headers, {
            'x-forwarded-for': sourceAddress(request),
            'x-forwarded-host': host,
            'x-forwarded-proto': protocol.slice(0, -1),
          });
          reply.hijack();
          reply.raw.setHeaders(new Map(Object.entries(pageHeaders({ formsLeaveSite: true }))));
          await provider.callback()(request.raw, reply.raw);
          if (reply.raw.statusCode >= 500)
            app.traffic.countRefusal(reply.raw.statusCode === 503 ? 'overloaded' : 'server_error');
        },
      });
    }
  };
}
