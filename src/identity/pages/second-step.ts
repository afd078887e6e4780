/** Where a browser that has passed the password or a provider gives its code. */
import { isRefusal, type Refusal } from '../../basics/refusals.ts';
import { type Html, html } from '../../http/pages/html.ts';
import { field, problem } from '../../http/pages/parts.ts';
import { explain, type PageRoute } from '../../http/pages/routes.ts';
import type { Visit } from '../../http/pages/visit.ts';
import type { Services } from '../../runtime/services.ts';
import type { Visitor } from '../browsers.ts';
import { signInWithCode } from '../factors/factors.ts';
import {
  askForHelp,
  browserOf,
  currentSignIn,
  returnPath,
  SECOND_STEP_PATH,
  startOver,
  withSignInQuery,
} from './visitor.ts';

export function codeField({ name = 'code', label = 'Code', autofocus = false } = {}): Html {
  const hint = 'The six digits in your authenticator app, or one of your recovery codes.';
  return field({ name, label, hint, autocomplete: 'one-time-code', autofocus });
}

export function secondStepPage({ db }: Services): PageRoute {
  async function show(visit: Visit, visitor: Visitor, refusal?: Refusal): Promise<void> {
    const form = [
      problem(refusal && explain(refusal)),
      codeField({ autofocus: true }),
      html`<button>Continue</button>`,
    ];
    const help = html`<small>Lost the app and your recovery codes? ${askForHelp(visit)}</small>`;
    visit.show(
      { title: 'Enter your code', body: [visit.form(form), help], footer: startOver(visit, visitor) },
      refusal,
    );
  }

  async function check(visit: Visit, visitor: Visitor): Promise<void> {
    const secret = await db.transaction((tx) => signInWithCode(tx, visitor, visit.field('code'), browserOf(visit)));
    if (isRefusal(secret)) return show(visit, visitor, secret);
    visit.setCookie('sign_in', secret);
    visit.redirect(returnPath(visit));
  }

  const awaitingCode = (serve: typeof check) => async (visit: Visit) => {
    const signIn = await currentSignIn(db, visit);
    if (signIn?.awaits === 'code') return serve(visit, signIn);
    visit.redirect(signIn ? returnPath(visit) : withSignInQuery(visit, '/sign-in'));
  };
  return { path: SECOND_STEP_PATH, get: awaitingCode(show), post: awaitingCode(check) };
}
