import type { Feature } from '../http/operation.ts';
import { pageRoutes } from '../http/pages/routes.ts';
import type { Services } from '../services.ts';
import { consoleSections } from './sections.ts';
import { ASSETS } from './shell/frame.ts';
import { consoleRoutes } from './shell/routes.ts';
import { UseCases } from './shell/use-cases.ts';

/** The pages at `/console`, which work through the operations of the other features. */
export function webConsole(services: Services, features: readonly Feature[]): Feature {
  const sections = consoleSections(services);
  const useCases = new UseCases(services, [...features, ...sections].flatMap((part) => part.operations ?? []));
  const bodyLimits = new Map(sections.flatMap(({ routes }) => routes).map((route) => [route.path, route.bodyLimitBytes]));
  return {
    async routes(app) {
      for (const { path, type, content } of ASSETS) {
        app.get(path, { schema: { hide: true } }, (_request, reply) =>
          reply.type(type).header('cache-control', 'public, max-age=31536000, immutable').send(content),
        );
      }
      app.addHook('onRoute', (route) => {
        route.bodyLimit = bodyLimits.get(route.url);
      });
      await app.register(pageRoutes(services.publicUrl, consoleRoutes({ services, useCases, sections })));
    },
  };
}
