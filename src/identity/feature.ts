import { Database } from '../db/database.ts';
import type { Feature } from '../http/operation.ts';
import { serveAssets } from '../http/pages/assets.ts';
import { pageRoutes } from '../http/pages/routes.ts';
import type { Services } from '../runtime/services.ts';
import { accountOperations } from './account-routes.ts';
import { addressOperations } from './addresses/routes.ts';
import { applicationOperations } from './application-routes.ts';
import { branded, serveLogos } from './brand.ts';
import { factorOperations } from './factors/routes.ts';
import { type FindKeyUser, keySignIn } from './key-sign-in.ts';
import { lazyProvider, oauthRoutes } from './oauth/routes.ts';
import { addressPages } from './pages/address.ts';
import { consentPage } from './pages/consent.ts';
import { devicePage } from './pages/device.ts';
import { factorPages } from './pages/factor.ts';
import { forgotPage } from './pages/forgot.ts';
import { linkPages } from './pages/links.ts';
import { passwordPage } from './pages/password.ts';
import { ProviderFlow } from './pages/provider-flow.ts';
import { secondStepPage } from './pages/second-step.ts';
import { signInPages } from './pages/sign-in.ts';
import { signUpPages } from './pages/sign-up.ts';
import { providerOperations } from './providers/routes.ts';
import { tokenOperations } from './token-routes.ts';
import { userOperations } from './user-routes.ts';

export async function identity(services: Services, findKeyUser: FindKeyUser) {
  const signInWithKey = keySignIn(services.db, findKeyUser);
  const provider = lazyProvider(services, signInWithKey);
  // Heartbeats depend on refreshes, so tokens are served from connections that no other work takes.
  const tokenDb = new Database({ url: services.db.url, log: services.log, connections: 3, indexPlans: true });
  const tokenProvider = lazyProvider({ ...services, db: tokenDb }, signInWithKey);
  const flow = new ProviderFlow(services);
  const pages = [
    ...flow.pages(),
    ...linkPages(services, flow),
    ...signInPages(services),
    ...signUpPages(services),
    ...addressPages(services),
    forgotPage(services),
    passwordPage(services),
    secondStepPage(services),
    ...factorPages(services),
    consentPage(services, provider),
  ].map((page) => branded(services.db, page));
  return {
    operations: [
      ...accountOperations(services),
      ...userOperations(services),
      ...addressOperations(services),
      ...factorOperations(services),
      ...tokenOperations(services),
      ...applicationOperations(services),
      ...providerOperations(services),
    ],
    close: () => tokenDb.close(),
    routes: async (app) => {
      serveAssets(app);
      serveLogos(app, services.db);
      await app.register(oauthRoutes(provider, tokenProvider));
      await app.register(pageRoutes(services, [...pages, devicePage(services)]));
    },
  } satisfies Feature;
}
