/** Signs in or links a person whom a provider has authenticated. It locks the provider, the person, then the user. */

import { randomInt } from 'node:crypto';
import { recordOwnChange } from '../../audit/record.ts';
import { invalid, isRefusal, type Outcome, type Refusal, refuse } from '../../basics/refusals.ts';
import { lockName } from '../../db/locks.ts';
import { queryOne } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import { createBrowserSignIn, lockVisitor, type Visitor } from '../browsers.ts';
import type { Browser } from '../sign-ins.ts';
import { createUser } from '../users.ts';
import { createLink, findLink, listLinks } from './links.ts';
import { type Person, TEN_YEARS_IN_SECONDS } from './person.ts';
import { findProvider, type StoredProvider } from './providers.ts';

export const PROVIDER_GONE: Refusal = refuse('provider_not_found', { detail: 'This way to sign in is not offered.' });
export const SIGNED_OUT: Refusal = invalid('You were signed out before the link was made.');

/** The provider is read again, as it may have changed while it was being asked. One person's sign-ins take turns. */
async function lockProvider(tx: Transaction, id: string, { subject }: Person): Promise<Outcome<StoredProvider>> {
  const provider = await findProvider(tx, id, { lock: true });
  lockName(tx, `person ${id} ${subject}`);
  return isRefusal(provider) || provider.disabled ? PROVIDER_GONE : provider;
}

interface Account {
  readonly userId: string;
  readonly linkId: string;
}

async function createAccount(tx: Transaction, provider: StoredProvider, person: Person): Promise<Outcome<Account>> {
  const { provider_id, label, role, allow_signup } = provider;
  if (!allow_signup) {
    return invalid(
      `No account here is linked to ${person.name} at ${label}. Sign in another way and link it, or ask an administrator.`,
    );
  }
  let user = await createUser(tx, { name: person.name, role });
  while (isRefusal(user)) user = await createUser(tx, { name: `${person.name}-${randomInt(1e5, 1e6)}`, role });
  return { userId: user.user_id, linkId: await createLink(tx, provider_id, person, user.user_id) };
}

async function accountOf(tx: Transaction, provider: StoredProvider, person: Person): Promise<Outcome<Account>> {
  const link = await findLink(tx, provider.provider_id, person);
  if (!link) return createAccount(tx, provider, person);
  const [enabled, stillLinked] = await Promise.all([
    tx.query('select from users where id = $1 and not disabled for no key update', [link.user_id]),
    findLink(tx, provider.provider_id, person),
  ]);
  if (!stillLinked) return createAccount(tx, provider, person);
  if (enabled.length === 0) return invalid('This account is disabled. Ask an administrator.');
  return { userId: link.user_id, linkId: link.link_id };
}

/** Returns the value for the browser's cookie. */
export async function signInAs(
  tx: Transaction,
  providerId: string,
  person: Person,
  browser: Browser,
): Promise<Outcome<string>> {
  const provider = await lockProvider(tx, providerId, person);
  const account = isRefusal(provider) ? provider : await accountOf(tx, provider, person);
  if (isRefusal(account)) return account;
  const { authenticatedAt } = await queryOne<{ authenticatedAt: string }>(
    tx,
    'select leasehold_now() - make_interval(secs => $1) as "authenticatedAt"',
    [person.authenticatedSecondsAgo ?? TEN_YEARS_IN_SECONDS],
  );
  return createBrowserSignIn(tx, account.userId, browser, { linkId: account.linkId, authenticatedAt });
}

/** Returns the link's id. */
export async function linkTo(
  tx: Transaction,
  providerId: string,
  person: Person,
  visitor: Visitor,
): Promise<Outcome<string>> {
  const provider = await lockProvider(tx, providerId, person);
  if (isRefusal(provider)) return provider;
  if (!(await lockVisitor(tx, visitor))) return SIGNED_OUT;
  const link = await findLink(tx, providerId, person);
  if (link?.user_id === visitor.userId) return link.link_id;
  if (link)
    return invalid(
      `${person.name} at ${provider.label} is linked to another account here. An administrator can remove that link.`,
    );
  const { rows } = await listLinks(tx, { user_id: visitor.userId, provider_id: providerId });
  if (rows.length > 0) return invalid(`You are linked to someone else at ${provider.label}. Remove that link first.`);
  recordOwnChange(tx, visitor.userId, 'Link an account at a provider to their own');
  return createLink(tx, providerId, person, visitor.userId);
}
