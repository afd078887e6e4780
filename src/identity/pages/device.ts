/** Where a person approves `leasehold login`, by the code that their terminal shows (RFC 8628). */

import { invalid, isRefusal, type Outcome, type Refusal } from '../../basics/refusals.ts';
import type { Transaction } from '../../db/transaction.ts';
import { html } from '../../http/pages/html.ts';
import type { View } from '../../http/pages/layout.ts';
import { field, problem } from '../../http/pages/parts.ts';
import { explain, type PageRoute } from '../../http/pages/routes.ts';
import type { Visit } from '../../http/pages/visit.ts';
import type { Services } from '../../runtime/services.ts';
import type { Visitor } from '../browsers.ts';
import { codeGuess, countWrongGuess, refuseIfLimited } from '../guesses.ts';
import { approveSignIn, grantableScopes } from '../oauth/approval.ts';
import { OAUTH_PATHS } from '../oauth/protocol.ts';
import { type DeviceRequest, decideDeviceRequest, lockDeviceRequest, normalizeUserCode } from '../oauth/steps.ts';
import { decisionForm, isAllowed } from './decision.ts';
import { browserOf, signedIn, switchAccount } from './visitor.ts';

const TITLE = 'Command-line sign-in';
const UNKNOWN_CODE = invalid('That code is wrong, used or expired.');
const SIGNED_OUT = invalid('You have been signed out. Try again.');

const userCodeOf = (visit: Visit): string => normalizeUserCode(visit.query('user_code'));

function askForCode(visit: Visit, refusal?: Refusal): void {
  const body = html`<form action="${OAUTH_PATHS.code_verification}">
    ${problem(refusal && explain(refusal))}
    ${field({ name: 'user_code', label: 'Code', value: visit.query('user_code'), autofocus: true })}
    <button>Continue</button>
  </form>`;
  visit.show({ title: TITLE, lead: html`Enter the code that <code>leasehold login</code> shows.`, body }, refusal);
}

type Step = (tx: Transaction, visit: Visit, visitor: Visitor, request: DeviceRequest) => Promise<Outcome<View>>;

const confirm: Step = async (_tx, visit, visitor, { payload }) => ({
  title: TITLE,
  lead: html`Allow this only if you ran <code>leasehold login</code> yourself and it shows this code.
    The request came from <strong>${String(payload.deviceInfo?.address)}</strong>.`,
  body: [
    html`<p class="user-code">${userCodeOf(visit).replace(/^.{4}/, '$&-')}</p>`,
    decisionForm(visit, grantableScopes(visitor, payload.params?.scope)),
  ],
  footer: switchAccount(visit, visitor),
});

const decide: Step = async (tx, visit, visitor, request) => {
  if (!isAllowed(visit)) {
    decideDeviceRequest(tx, request, { error: 'access_denied' });
    return { title: 'Sign-in cancelled', lead: 'The command line was given no access. You can close this tab.' };
  }
  const scopes = grantableScopes(visitor, request.payload.params?.scope);
  const grantId = await approveSignIn(tx, visitor, { scopes, browser: browserOf(visit) });
  if (!grantId) return SIGNED_OUT;
  decideDeviceRequest(tx, request, { accountId: visitor.userId, grantId, scope: scopes.join(' ') });
  return { title: 'You are signed in', lead: 'You can close this tab and return to your terminal.' };
};

export function devicePage(services: Services): PageRoute {
  const withRequest = (step: Step): ((visit: Visit) => Promise<void>) =>
    signedIn(services, async (visit, visitor) => {
      if (!visit.query('user_code')) return askForCode(visit);
      const guess = codeGuess(browserOf(visit).address, visitor.userId);
      const view = await services.db.transaction(async (tx) => {
        const request = await lockDeviceRequest(tx, userCodeOf(visit));
        if (!request) return (await countWrongGuess(tx, guess)) ?? UNKNOWN_CODE;
        return (await refuseIfLimited(tx, guess)) ?? step(tx, visit, visitor, request);
      });
      return isRefusal(view) ? askForCode(visit, view) : visit.show(view);
    });
  return { path: OAUTH_PATHS.code_verification, get: withRequest(confirm), post: withRequest(decide) };
}
