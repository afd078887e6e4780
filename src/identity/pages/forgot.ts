import { html } from '../../http/pages/html.ts';
import type { PageRoute } from '../../http/pages/routes.ts';
import type { Visit } from '../../http/pages/visit.ts';
import { type Asking, sendAsked, showAsking } from '../../mail/ask-page.ts';
import type { Services } from '../../runtime/services.ts';
import { FORGOT_PATH } from '../addresses/mails.ts';
import { findEnabledClient } from '../applications.ts';
import { keepReturnPath } from './after-mail.ts';
import { askForHelp, withSignInQuery } from './visitor.ts';

function asking(visit: Visit): Asking {
  return {
    kind: 'reset_password',
    title: 'Forgot your password?',
    lead: `Give the address that you have verified for your account. Have none? ${askForHelp(visit)}`,
    button: 'Send a link',
    sent: (address) => html`If ${address} is the verified address of an account, a mail is on its way.`,
    footer: html`<a href="${withSignInQuery(visit, '/sign-in')}">Back to sign-in</a>`,
  };
}

export function forgotPage(services: Services): PageRoute {
  const { db, settings } = services;
  return {
    path: FORGOT_PATH,
    signsIn: true,
    async get(visit) {
      const { title, footer } = asking(visit);
      return settings.mail ? showAsking(visit, asking(visit)) : visit.show({ title, lead: askForHelp(visit), footer });
    },
    async post(visit) {
      const application = await findEnabledClient(db, visit.query('client_id'));
      await keepReturnPath(db, visit);
      await sendAsked(services, visit, { ...asking(visit), about: application && [application.client_id] });
    },
  };
}
