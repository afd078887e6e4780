import { account } from './account/account.ts';
import { audit } from './audit/audit.ts';
import { applications } from './identity/applications.ts';
import { providers } from './identity/providers.ts';
import { tokens } from './identity/tokens.ts';
import { users } from './identity/users.ts';
import { executors } from './jobs/executors.ts';
import { lab } from './lab/section.ts';
import { authorizations } from './licensing/authorizations.ts';
import { codeExport, codes } from './licensing/codes.ts';
import { importPages } from './licensing/import.ts';
import { orders } from './licensing/orders.ts';
import { pools } from './licensing/pools.ts';
import { products } from './licensing/products.ts';
import { proofKeys } from './licensing/proof-keys.ts';
import { locks } from './locks/locks.ts';
import { mailPages } from './mail/mail.ts';
import { overview } from './overview/overview.ts';
import { search } from './search/search.ts';
import type { Section } from './shell/section.ts';
import { subscriptions } from './subscriptions/subscriptions.ts';
import { webhookPages } from './webhooks/webhooks.ts';

/** Within each group, the navigation has this order. */
export const SECTIONS: readonly Section[] = [
  overview,
  search,
  authorizations,
  codes,
  codeExport,
  orders,
  products,
  pools,
  applications,
  proofKeys,
  importPages,
  lab,
  executors,
  locks,
  subscriptions,
  webhookPages,
  mailPages,
  users,
  tokens,
  providers,
  audit,
  account,
];
