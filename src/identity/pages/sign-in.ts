import { isRefusal, type Refusal, refuse } from '../../basics/refusals.ts';
import type { Sql } from '../../db/sql.ts';
import { html } from '../../http/pages/html.ts';
import { field, problem } from '../../http/pages/parts.ts';
import { explain, type PageRoute } from '../../http/pages/routes.ts';
import type { Visit } from '../../http/pages/visit.ts';
import type { Services } from '../../runtime/services.ts';
import { type Application, findEnabledClient } from '../applications.ts';
import { type Credentials, signInWithPassword, signUp } from '../credentials.ts';
import { enabledProviders } from '../providers/providers.ts';
import { newPasswordFields, refuseMistyped } from './password.ts';
import { providerButton } from './provider-flow.ts';
import { askForHelp, browserOf, finishSignIn, returnPath, signOut, withSignInQuery } from './visitor.ts';

/** A phone's keyboard adds a space after a word, and no name ends in one. */
const credentialsOf = (visit: Visit): Credentials => ({
  name: visit.field('name').trim(),
  password: visit.field('password'),
});

async function showSignIn(sql: Sql, visit: Visit, refusal?: Refusal): Promise<void> {
  const application = await findEnabledClient(sql, visit.query('client_id'));
  const providers = await enabledProviders(sql);
  const { name } = credentialsOf(visit);
  const form = html`
    ${problem(refusal && explain(refusal))}
    ${field({ name: 'name', label: 'Name', value: name, autocomplete: 'username', autofocus: !name })}
    ${field({ name: 'password', label: 'Password', type: 'password', autocomplete: 'current-password', autofocus: name !== '' })}
    <button>Sign in</button>`;
  const signUpLink = html`<p>New here? <a href="${withSignInQuery(visit, '/sign-up')}">Create an account</a></p>`;
  visit.show(
    {
      title: 'Sign in',
      lead: application && html`to continue to <strong>${application.name}</strong>`,
      body: [
        visit.form(form),
        providers.map((provider) => providerButton(visit, provider)),
        html`<small>Forgot your password? ${askForHelp(visit)}</small>`,
      ],
      formsLeaveSite: providers.length > 0,
      footer: application?.allow_signup && signUpLink,
    },
    refusal,
  );
}

function showSignUp(visit: Visit, application: Application | undefined, refusal?: Refusal): void {
  const footer = html`<p>Have an account? <a href="${withSignInQuery(visit, '/sign-in')}">Sign in</a></p>`;
  if (!application?.allow_signup) {
    visit.show(
      { title: 'Sign-up is closed', lead: 'Ask an administrator for an account.', footer },
      refuse('not_found'),
    );
    return;
  }
  const { name } = credentialsOf(visit);
  const hint = 'What you will sign in with, such as your email address.';
  const form = html`
    ${problem(refusal && explain(refusal))}
    ${field({ name: 'name', label: 'Name', value: name, hint, autocomplete: 'username', autofocus: true })}
    ${newPasswordFields({ label: 'Password' })}
    <button>Create account</button>`;
  const lead = html`to continue to <strong>${application.name}</strong>`;
  visit.show({ title: 'Create an account', lead, body: visit.form(form), footer }, refusal);
}

export function signInPages(services: Services): PageRoute[] {
  const { db } = services;
  const applicationOf = (visit: Visit): Promise<Application | undefined> =>
    findEnabledClient(db, visit.query('client_id'));
  return [
    {
      path: '/sign-in',
      signsIn: true,
      get: (visit) => showSignIn(db, visit),
      async post(visit) {
        const secret = await signInWithPassword(db, credentialsOf(visit), browserOf(visit));
        if (isRefusal(secret)) return showSignIn(db, visit, secret);
        return finishSignIn(services, visit, secret, returnPath(visit));
      },
    },
    {
      path: '/sign-up',
      signsIn: true,
      get: async (visit) => showSignUp(visit, await applicationOf(visit)),
      async post(visit) {
        const application = await applicationOf(visit);
        if (!application?.allow_signup) return showSignUp(visit, application);
        const secret = refuseMistyped(visit) ?? (await signUp(db, credentialsOf(visit), browserOf(visit)));
        if (isRefusal(secret)) return showSignUp(visit, application, secret);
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
