/** With a one-time link, the page sets a password. Without, it changes the visitor's own. */

import { invalid, isRefusal, type Refusal } from '../../basics/refusals.ts';
import { type Html, href, html } from '../../http/pages/html.ts';
import { field, problem } from '../../http/pages/parts.ts';
import { explain, type PageRoute } from '../../http/pages/routes.ts';
import type { Visit } from '../../http/pages/visit.ts';
import type { Services } from '../../runtime/services.ts';
import { FORGOT_PATH } from '../addresses/mails.ts';
import { changePassword, setPasswordByLink } from '../credentials.ts';
import { findFactor } from '../factors/factors.ts';
import { EXPIRED_LINK, findUserOfLink } from '../password-links.ts';
import { MIN_PASSWORD_LENGTH } from '../passwords.ts';
import { hasPassword } from '../users.ts';
import { takeReturnPath } from './after-mail.ts';
import { codeField } from './second-step.ts';
import {
  ACCOUNT_PATH,
  askForHelp,
  BACK_TO_ACCOUNT,
  browserOf,
  finishSignIn,
  signedIn,
  withSignInQuery,
} from './visitor.ts';

const DONE = href(ACCOUNT_PATH, { done: 'password' });

export function newPasswordFields({ label, autofocus }: { label: string; autofocus?: boolean }): Html {
  const kind = { type: 'password', autocomplete: 'new-password', minLength: MIN_PASSWORD_LENGTH } as const;
  return html`
    ${field({ ...kind, name: 'password', label, autofocus, hint: `At least ${MIN_PASSWORD_LENGTH} characters.` })}
    ${field({ ...kind, name: 'repeated', label: 'Type it again' })}`;
}

export function refuseMistyped(visit: Visit): Refusal | undefined {
  if (visit.field('password') === visit.field('repeated')) return undefined;
  return invalid('The two passwords differ.');
}

function showForm(visit: Visit, name: string, refusal?: Refusal, needsCode = false): void {
  const byLink = visit.query('link') !== '';
  const current = { type: 'password', autocomplete: 'current-password', autofocus: true } as const;
  // A password manager files the new password under the name that it finds in the form.
  const form = html`
    ${problem(refusal && explain(refusal))}
    <input hidden readonly autocomplete="username" value="${name}">
    ${!byLink && field({ ...current, name: 'current', label: 'Current password' })}
    ${newPasswordFields({ label: 'New password', autofocus: byLink })}
    ${needsCode && codeField({ label: 'Code of your second factor' })}
    <button>Save password</button>`;
  visit.show(
    {
      title: byLink ? 'Choose a password' : 'Change your password',
      lead: html`for <strong>${name}</strong>. Saving it signs you out everywhere else.`,
      body: visit.form(form),
      footer: !byLink && BACK_TO_ACCOUNT,
    },
    refusal,
  );
}

export function passwordPage(services: Services): PageRoute {
  async function showLinkForm(visit: Visit, refusal?: Refusal): Promise<void> {
    const user = await findUserOfLink(services.db, visit.query('link'));
    if (user) return showForm(visit, user.name, refusal, (await findFactor(services.db, user.id)) !== undefined);
    const footer = html`<a href="/sign-in">Sign in</a>`;
    const next = services.settings.mail
      ? html`<a href="${withSignInQuery(visit, FORGOT_PATH)}">Get a new one</a>.`
      : askForHelp(visit);
    visit.show(
      { title: 'This link no longer works', lead: html`${explain(EXPIRED_LINK)} ${next}`, footer },
      EXPIRED_LINK,
    );
  }

  async function setByLink(visit: Visit): Promise<void> {
    const entered = { password: visit.field('password'), code: visit.field('code') };
    const secret =
      refuseMistyped(visit) ?? (await setPasswordByLink(services, visit.query('link'), entered, browserOf(visit)));
    if (isRefusal(secret)) return showLinkForm(visit, secret);
    return finishSignIn(services, visit, secret, (await takeReturnPath(services.db, visit)) ?? DONE);
  }

  const showChangeForm = signedIn(services, async (visit, { userId, name }) => {
    if (await hasPassword(services.db, userId)) return showForm(visit, name);
    const lead = `You sign in through a provider. Want a password too? ${askForHelp(visit)}`;
    visit.show({ title: 'You have no password', lead, footer: BACK_TO_ACCOUNT });
  });

  const change = signedIn(services, async (visit, visitor) => {
    const entered = { current: visit.field('current'), password: visit.field('password') };
    const secret = refuseMistyped(visit) ?? (await changePassword(services, visitor, entered, browserOf(visit)));
    return isRefusal(secret) ? showForm(visit, visitor.name, secret) : finishSignIn(services, visit, secret, DONE);
  });

  return {
    path: '/password',
    get: (visit) => (visit.query('link') ? showLinkForm(visit) : showChangeForm(visit)),
    post: (visit) => (visit.query('link') ? setByLink(visit) : change(visit)),
  };
}
