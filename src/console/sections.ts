import type { Services } from '../runtime/services.ts';
import { account } from './account/account.ts';
import { applications } from './admin/applications.ts';
import { authorizations } from './admin/authorizations.ts';
import { codes } from './admin/codes.ts';
import { executors } from './admin/executors.ts';
import { overview } from './admin/overview.ts';
import { products } from './admin/products.ts';
import { providers } from './admin/providers.ts';
import { search } from './admin/search.ts';
import { subscriptions } from './admin/subscriptions.ts';
import { tokens } from './admin/tokens.ts';
import { users } from './admin/users.ts';
import { importPages } from './import.ts';
import { lab } from './lab/section.ts';
import type { Section } from './shell/section.ts';
import { pools } from './vendor/pools.ts';
import { proofKeys } from './vendor/proof-keys.ts';
import { webhookPages } from './webhooks.ts';

/** Within each group, the navigation has this order. */
export function consoleSections(services: Services): Section[] {
  return [
    overview(services),
    search,
    authorizations,
    codes,
    products,
    pools,
    applications,
    proofKeys,
    importPages,
    lab,
    executors,
    subscriptions,
    webhookPages,
    users,
    tokens,
    providers,
    account(services),
  ];
}
