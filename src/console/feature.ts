import type { Feature } from '../http/operation.ts';
import { pageRoutes } from '../http/pages/routes.ts';
import type { Services } from '../runtime/services.ts';
import { consoleSections } from './sections.ts';
import { consoleRoutes } from './shell/routes.ts';
import { UseCases } from './shell/use-cases.ts';

/** The pages at `/console`, which work through the operations of the other features. */
export function webConsole(services: Services, features: readonly Feature[]): Feature {
  const sections = consoleSections(services);
  const useCases = new UseCases(
    services,
    [...features, ...sections].flatMap((part) => part.operations ?? []),
  );
  return { routes: pageRoutes(services.publicUrl, consoleRoutes({ services, useCases, sections })) };
}
