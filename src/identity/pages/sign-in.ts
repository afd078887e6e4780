import { isRefusal, type Refusal } from '../../basics/refusals.ts';
import { html } from '../../http/pages/html.ts';
import { field, problem } from '../../http/pages/parts.ts';
import { explain, type PageRoute } from '../../http/pages/routes.ts';
import type { Visit } from '../../http/pages/visit.ts';
import type { Services } from '../../runtime/services.ts';
import { FORGOT_PATH } from '../addresses/mails.ts';
import { findEnabledClient } from '../applications.ts';
import { type Credentials, signInWithPassword } from '../credentials.ts';
import { enabledProviders } from '../providers/providers.ts';
import { providerButton } from './provider-flow.ts';
import { askForHelp, browserOf, finishSignIn, returnPath, signOut, withSignInQuery } from './visitor.ts';

/** A phone's keyboard adds a space after a word, and no name ends in one. */
export const credentialsOf = (visit: Visit): Credentials => ({
  name: visit.field('name').trim(),
  password: visit.field('password'),
});

async function showSignIn({ db, settings }: Services, visit: Visit, refusal?: Refusal): Promise<void> {
  const application = await findEnabledClient(db, visit.query('client_id'));
  const providers = await enabledProviders(db);
  const { name } = credentialsOf(visit);
  const form = html`
    ${problem(refusal && explain(refusal))}
    ${field({ name: 'name', label: settings.mail ? 'Name or email address' : 'Name', value: name, autocomplete: 'username', autofocus: !name })}
    ${field({ name: 'password', label: 'Password', type: 'password', autocomplete: 'current-password', autofocus: name !== '' })}
    <button>Sign in</button>`;
  const forgot = settings.mail
    ? html`<a href="${withSignInQuery(visit, FORGOT_PATH)}">Forgot your password?</a>`
    : `Forgot your password? ${askForHelp(visit)}`;
  const signUpLink = html`<p>New here? <a href="${withSignInQuery(visit, '/sign-up')}">Create an account</a></p>`;
  visit.show(
    {
      title: 'Sign in',
      lead: application && html`to continue to <strong>${application.name}</strong>`,
      body: [
        visit.form(form),
        providers.map((provider) => providerButton(visit, provider)),
        html`<small>${forgot}</small>`,
      ],
      formsLeaveSite: providers.length > 0,
      footer: application?.allow_signup && signUpLink,
    },
    refusal,
  );
}

export function signInPages(services: Services): PageRoute[] {
  const { db } = services;
  return [
    {
      path: '/sign-in',
      signsIn: true,
      get: (visit) => showSignIn(services, visit),
      async post(visit) {
        const secret = await signInWithPassword(db, credentialsOf(visit), browserOf(visit));
        if (isRefusal(secret)) return showSignIn(services, visit, secret);
        return finishSignIn(services, visit, secret, returnPath(visit));
      },
    },
    {
      path: '/sign-out',
      get: async (visit) => visit.show({ title: 'Sign out?', body: visit.form(html`<button>Sign out</button>`) }),
      async post(visit) {
        await signOut(services, visit);
        visit.redirect(returnPath(visit));
      },
    },
  ];
}
