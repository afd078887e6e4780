/** The trip to a provider and back, which ends in a sign-in or in a link. */

import { isRefusal, type Refusal, refuse } from '../../basics/refusals.ts';
import { type Html, html } from '../../http/pages/html.ts';
import { problem } from '../../http/pages/parts.ts';
import { explain, type PageRoute } from '../../http/pages/routes.ts';
import type { Visit } from '../../http/pages/visit.ts';
import type { Services } from '../../runtime/services.ts';
import { linkTo, PROVIDER_GONE, SIGNED_OUT, signInAs } from '../providers/arrival.ts';
import { type Attempt, type AttemptKey, saveAttempt, takeAttempt } from '../providers/attempts.ts';
import {
  findEnabledProvider,
  type ProviderWithSecret,
  redirectUri,
  type StoredProvider,
} from '../providers/providers.ts';
import { RelyingParty } from '../providers/relying-party.ts';
import { currentVisitor, enter, onTheSameWay, originOf, returnPath } from './visitor.ts';

const STALE = refuse('invalid_request', { detail: 'This sign-in has expired, or was begun in another browser.' });

/** A page that shows one has to set `formsLeaveSite`. */
export function providerButton(visit: Visit, { name, label }: StoredProvider): Html {
  return visit.form(
    html`<button class="secondary">Continue with ${label}</button>`,
    onTheSameWay(visit, `/sign-in/${name}`),
  );
}

function showFailure(visit: Visit, refusal: Refusal, startedAt = '/sign-in'): void {
  const body = [problem(explain(refusal)), html`<a class="button secondary" href="${startedAt}">Go back</a>`];
  visit.show({ title: 'Sign-in did not succeed', body }, refusal);
}

/** A trip begins with a form, so the browser has the cookie that guards forms. */
function keyOf(visit: Visit, { provider_id }: StoredProvider, state: string): AttemptKey {
  return { providerId: provider_id, browser: visit.cookie('form'), state };
}

export class ProviderTrips {
  readonly #services: Services;
  readonly #party: RelyingParty;

  constructor(services: Services) {
    this.#services = services;
    this.#party = new RelyingParty(services.log);
  }

  pages(): PageRoute[] {
    const signIn = (visit: Visit): Promise<void> => {
      const plan = { returnTo: returnPath(visit), startedAt: onTheSameWay(visit, '/sign-in') };
      return this.leave(visit, plan, visit.query('fresh') !== '');
    };
    return [
      { path: '/sign-in/:provider', post: signIn },
      { path: '/sign-in/:provider/callback', get: (visit) => this.#comeBack(visit) },
    ];
  }

  /** Sends the browser to the provider that the path names. */
  async leave(visit: Visit, plan: Omit<Attempt, 'checks'>, fresh: boolean): Promise<void> {
    const { db, publicUrl } = this.#services;
    const provider = await findEnabledProvider(db, visit.param('provider'));
    if (!provider) return showFailure(visit, PROVIDER_GONE, plan.startedAt);
    const begun = await this.#party.begin(provider, redirectUri(publicUrl(), provider.name), fresh);
    if (isRefusal(begun)) return showFailure(visit, begun, plan.startedAt);
    await saveAttempt(db, keyOf(visit, provider, begun.checks.expectedState), { ...plan, checks: begun.checks });
    visit.redirect(begun.url.href);
  }

  async #comeBack(visit: Visit): Promise<void> {
    const { db } = this.#services;
    const provider = await findEnabledProvider(db, visit.param('provider'));
    if (!provider) return showFailure(visit, PROVIDER_GONE);
    const attempt = await takeAttempt(db, keyOf(visit, provider, visit.query('state')));
    const refusal = attempt ? await this.#arrive(visit, provider, attempt) : STALE;
    if (refusal) showFailure(visit, refusal, attempt?.startedAt);
  }

  async #arrive(visit: Visit, provider: ProviderWithSecret, attempt: Attempt): Promise<Refusal | undefined> {
    const { db, publicUrl } = this.#services;
    const returnedTo = new URL(redirectUri(publicUrl(), provider.name));
    returnedTo.search = new URL(visit.request.url, returnedTo).search;
    const person = await this.#party.finish(provider, returnedTo, attempt.checks);
    if (isRefusal(person)) return person;

    if (attempt.linkingFor) {
      const visitor = await currentVisitor(db, visit);
      if (visitor?.signInId !== attempt.linkingFor) return SIGNED_OUT;
      const link = await db.transaction((tx) => linkTo(tx, provider.provider_id, person, visitor));
      if (isRefusal(link)) return link;
      visit.redirect(attempt.returnTo);
    } else {
      const secret = await db.transaction((tx) => signInAs(tx, provider.provider_id, person, originOf(visit)));
      if (isRefusal(secret)) return secret;
      await enter(this.#services, visit, secret, attempt.returnTo);
    }
    return undefined;
  }
}
