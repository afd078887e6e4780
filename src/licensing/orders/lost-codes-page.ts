import { html } from '../../http/pages/html.ts';
import type { PageRoute } from '../../http/pages/routes.ts';
import { ACCOUNT_PATH, askForHelp } from '../../identity/pages/visitor.ts';
import { type Asking, sendAsked, showAsking } from '../../mail/ask-page.ts';
import type { Services } from '../../runtime/services.ts';

export const LOST_CODES_PATH = '/lost-codes';

const ASKING: Asking = {
  kind: 'lost_codes',
  title: 'Lost your code?',
  lead: 'Give the address with which you bought it.',
  button: 'Send my codes',
  sent: (address) => html`If any codes were bought with ${address}, they are on their way.`,
  footer: html`<a href="${ACCOUNT_PATH}">Go to your account</a>`,
};

export function lostCodesPage(services: Services): PageRoute {
  const { title, footer } = ASKING;
  return {
    path: LOST_CODES_PATH,
    signsIn: true,
    get: async (visit) =>
      services.settings.mail ? showAsking(visit, ASKING) : visit.show({ title, lead: askForHelp(visit), footer }),
    post: (visit) => sendAsked(services, visit, ASKING),
  };
}
