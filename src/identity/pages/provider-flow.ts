/** The redirect to a provider and its callback, which end in a sign-in or in a link. */

import { invalid, isRefusal, type Refusal } from '../../basics/refusals.ts';
import { type Html, html } from '../../http/pages/html.ts';
import { problem } from '../../http/pages/parts.ts';
import { explain, type PageRoute } from '../../http/pages/routes.ts';
import type { Visit } from '../../http/pages/visit.ts';
import type { Services } from '../../runtime/services.ts';
import { linkTo, PROVIDER_GONE, SIGNED_OUT, signInAs } from '../providers/accounts.ts';
import {
  type PendingRequest,
  type PendingRequestKey,
  savePendingRequest,
  takePendingRequest,
} from '../providers/pending-requests.ts';
import {
  findEnabledProvider,
  type ProviderWithSecret,
  redirectUri,
  type StoredProvider,
} from '../providers/providers.ts';
import { RelyingParty } from '../providers/relying-party.ts';
import { browserOf, currentVisitor, finishSignIn, returnPath, SWITCHING, withSignInQuery } from './visitor.ts';

const STALE = invalid('This sign-in has expired, or was begun in another browser.');

/** A page that shows one has to set `formsLeaveSite`. */
export function providerButton(visit: Visit, { name, label }: StoredProvider): Html {
  return visit.form(
    html`<button class="secondary">Continue with ${label}</button>`,
    withSignInQuery(visit, `/sign-in/${name}`),
  );
}

function showFailure(visit: Visit, refusal: Refusal, startedAt = '/sign-in'): void {
  const body = [problem(explain(refusal)), html`<a class="button secondary" href="${startedAt}">Go back</a>`];
  visit.show({ title: 'Sign-in did not succeed', body }, refusal);
}

/** The flow begins with a form, so the browser has the cookie that guards forms. */
function keyOf(visit: Visit, { provider_id }: StoredProvider, state: string): PendingRequestKey {
  return { providerId: provider_id, browser: visit.cookie('form'), state };
}

export class ProviderFlow {
  readonly #services: Services;
  readonly #party: RelyingParty;

  constructor(services: Services) {
    this.#services = services;
    this.#party = new RelyingParty(services.log);
  }

  pages(): PageRoute[] {
    const signIn = (visit: Visit): Promise<void> => {
      const pending = { returnTo: returnPath(visit), startedAt: withSignInQuery(visit, '/sign-in') };
      const fresh = visit.query('fresh');
      return this.begin(visit, { ...pending, mustBeRecent: fresh !== '' && fresh !== SWITCHING }, fresh !== '');
    };
    return [
      { path: '/sign-in/:provider', post: signIn },
      { path: '/sign-in/:provider/callback', get: (visit) => this.#callback(visit) },
    ];
  }

  /** Sends the browser to the provider that the path names. */
  async begin(visit: Visit, pending: Omit<PendingRequest, 'checks'>, fresh: boolean): Promise<void> {
    const { db, publicUrl } = this.#services;
    const provider = await findEnabledProvider(db, visit.param('provider'));
    if (!provider) return showFailure(visit, PROVIDER_GONE, pending.startedAt);
    const begun = await this.#party.begin(provider, redirectUri(publicUrl(), provider.name), fresh);
    if (isRefusal(begun)) return showFailure(visit, begun, pending.startedAt);
    const { checks, url } = begun;
    await savePendingRequest(db, keyOf(visit, provider, checks.expectedState), { ...pending, checks });
    visit.redirect(url.href);
  }

  async #callback(visit: Visit): Promise<void> {
    const { db } = this.#services;
    const provider = await findEnabledProvider(db, visit.param('provider'));
    if (!provider) return showFailure(visit, PROVIDER_GONE);
    const pending = await takePendingRequest(db, keyOf(visit, provider, visit.query('state')));
    const refusal = pending ? await this.#complete(visit, provider, pending) : STALE;
    if (refusal) showFailure(visit, refusal, pending?.startedAt);
  }

  async #complete(visit: Visit, provider: ProviderWithSecret, pending: PendingRequest): Promise<Refusal | undefined> {
    const { db, publicUrl } = this.#services;
    const returnedTo = new URL(redirectUri(publicUrl(), provider.name));
    returnedTo.search = new URL(visit.request.url, returnedTo).search;
    const person = await this.#party.finish(provider, returnedTo, pending.checks);
    if (isRefusal(person)) return person;
    if (pending.mustBeRecent && person.authenticatedSecondsAgo === undefined) {
      return invalid(
        `This needs a recent sign-in, and ${provider.label} does not say when yours was. Sign in another way.`,
      );
    }

    if (pending.linkingFor) {
      const visitor = await currentVisitor(db, visit);
      if (visitor?.signInId !== pending.linkingFor) return SIGNED_OUT;
      const link = await db.transaction((tx) => linkTo(tx, provider.provider_id, person, visitor));
      if (isRefusal(link)) return link;
      visit.redirect(pending.returnTo);
    } else {
      const secret = await db.transaction((tx) => signInAs(tx, provider.provider_id, person, browserOf(visit)));
      if (isRefusal(secret)) return secret;
      await finishSignIn(this.#services, visit, secret, pending.returnTo);
    }
    return undefined;
  }
}
