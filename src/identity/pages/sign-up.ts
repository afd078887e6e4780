/** With mail, an account begins with a link to its address, so that no page has to say that an address is taken. */
import { isRefusal, type Refusal, refuse } from '../../basics/refusals.ts';
import { type Html, html } from '../../http/pages/html.ts';
import { field, problem } from '../../http/pages/parts.ts';
import { explain, type PageRoute } from '../../http/pages/routes.ts';
import type { Visit } from '../../http/pages/visit.ts';
import { type Asking, sendAsked, showAsking } from '../../mail/ask-page.ts';
import { findMailOfLink } from '../../mail/links.ts';
import type { Services } from '../../runtime/services.ts';
import { FINISH_SIGN_UP_PATH } from '../addresses/mails.ts';
import { type Application, findEnabledClient } from '../applications.ts';
import { signUp, signUpWithAddress } from '../credentials.ts';
import { EXPIRED_LINK } from '../password-links.ts';
import { keepReturnPath, takeReturnPath } from './after-mail.ts';
import { newPasswordFields, refuseMistyped } from './password.ts';
import { credentialsOf } from './sign-in.ts';
import { ACCOUNT_PATH, askForHelp, browserOf, finishSignIn, returnPath, withSignInQuery } from './visitor.ts';

type Serve = (visit: Visit, application: Application) => Promise<void> | void;

const TITLE = 'Create an account';
const leadFor = ({ name }: Application): Html => html`to continue to <strong>${name}</strong>`;
const footerOf = (visit: Visit): Html =>
  html`<p>Have an account? <a href="${withSignInQuery(visit, '/sign-in')}">Sign in</a></p>`;

function showForm(visit: Visit, lead: Html, name: Html, refusal?: Refusal): void {
  const form = html`${problem(refusal && explain(refusal))}${name}${newPasswordFields({ label: 'Password' })}
    <button>Create account</button>`;
  visit.show({ title: TITLE, lead, body: visit.form(form), footer: footerOf(visit) }, refusal);
}

function showNameForm(visit: Visit, application: Application, refusal?: Refusal): void {
  const name = { name: 'name', label: 'Name', value: credentialsOf(visit).name, hint: 'What you will sign in with.' };
  showForm(visit, leadFor(application), field({ ...name, autocomplete: 'username', autofocus: true }), refusal);
}

function asking(visit: Visit, application: Application): Asking {
  return {
    kind: 'sign_up',
    about: [application.client_id],
    title: TITLE,
    lead: leadFor(application),
    button: 'Continue',
    sent: (address) => html`A mail is on its way to ${address}. Open its link in this browser to go on.`,
    footer: footerOf(visit),
  };
}

export function signUpPages(services: Services): PageRoute[] {
  const { db, settings } = services;

  const withName: Serve = async (visit, application) => {
    const secret = refuseMistyped(visit) ?? (await signUp(db, credentialsOf(visit), browserOf(visit)));
    if (isRefusal(secret)) return showNameForm(visit, application, secret);
    return finishSignIn(services, visit, secret, returnPath(visit));
  };

  const askForAddress: Serve = (visit, application) => showAsking(visit, asking(visit, application));

  const sendLink: Serve = async (visit, application) => {
    await keepReturnPath(db, visit);
    await sendAsked(services, visit, asking(visit, application));
  };

  const withLink = (serve: (visit: Visit, address: string) => Promise<void> | void) => async (visit: Visit) => {
    const mail = await findMailOfLink(db, 'sign_up', visit.query('link'));
    if (mail) return serve(visit, mail.address);
    const body = html`<a class="button" href="${withSignInQuery(visit, '/sign-up')}">Start again</a>`;
    const view = { title: 'This link no longer works', lead: explain(EXPIRED_LINK), body, footer: footerOf(visit) };
    visit.show(view, EXPIRED_LINK);
  };

  function showLinkForm(visit: Visit, address: string, refusal?: Refusal): void {
    const name = html`<input hidden readonly autocomplete="username" value="${address}">`;
    showForm(visit, html`for <strong>${address}</strong>`, name, refusal);
  }

  async function finish(visit: Visit, name: string): Promise<void> {
    const credentials = { name, password: visit.field('password') };
    const secret = refuseMistyped(visit) ?? (await signUpWithAddress(db, credentials, browserOf(visit)));
    if (isRefusal(secret)) return showLinkForm(visit, name, secret);
    return finishSignIn(services, visit, secret, (await takeReturnPath(db, visit)) ?? ACCOUNT_PATH);
  }

  const whileOpen = (serve: Serve) => async (visit: Visit) => {
    const application = await findEnabledClient(db, visit.query('client_id'));
    if (application?.allow_signup) return serve(visit, application);
    const lead = `Need an account? ${askForHelp(visit)}`;
    visit.show({ title: 'Sign-up is closed', lead, footer: footerOf(visit) }, refuse('not_found'));
  };
  const page = (path: string, get: Serve, post: Serve): PageRoute => ({
    path,
    signsIn: true,
    get: whileOpen(get),
    post: whileOpen(post),
  });
  return [
    settings.mail ? page('/sign-up', askForAddress, sendLink) : page('/sign-up', showNameForm, withName),
    page(FINISH_SIGN_UP_PATH, withLink(showLinkForm), withLink(finish)),
  ];
}
