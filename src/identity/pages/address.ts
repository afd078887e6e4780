/** Where users verify, change and remove their own address. */
import { isRefusal, type Refusal } from '../../basics/refusals.ts';
import { type Content, href, html } from '../../http/pages/html.ts';
import { hidden, problem, success } from '../../http/pages/parts.ts';
import { explain, type PageRoute } from '../../http/pages/routes.ts';
import type { Visit } from '../../http/pages/visit.ts';
import { tidyAddress } from '../../mail/address.ts';
import { addressField, NO_ADDRESS } from '../../mail/ask-page.ts';
import { findMailOfLink } from '../../mail/links.ts';
import { requestMail } from '../../mail/outbox.ts';
import type { Services } from '../../runtime/services.ts';
import { removeOwnAddress, verifyAddress } from '../addresses/addresses.ts';
import { VERIFY_PATH } from '../addresses/mails.ts';
import { lockVisitor, SIGNED_OUT, type Visitor } from '../browsers.ts';
import { EXPIRED_LINK } from '../password-links.ts';
import { findUser } from '../users.ts';
import { ACCOUNT_PATH, BACK_TO_ACCOUNT, recentlySignedIn, signedIn, switchAccount } from './visitor.ts';

export const ADDRESS_PATH = '/email';

type Serve = (visit: Visit, visitor: Visitor) => Promise<void>;

function presentAddress(visit: Visit, email: string): Content {
  const button = html`<button class="secondary danger small">Remove</button>`;
  return html`<ul class="rows"><li>
    <div><strong>${email}</strong><small>Verified</small></div>${visit.form([hidden('remove', email), button], ADDRESS_PATH)}
  </li></ul>`;
}

export function addressPages(services: Services): PageRoute[] {
  const { db, settings } = services;

  async function show(visit: Visit, { userId }: Visitor, refusal?: Refusal): Promise<void> {
    const user = await findUser(db, userId);
    const email = isRefusal(user) ? null : user.email;
    const form = [addressField(visit, email ? 'A new address' : 'Email address'), html`<button>Send a link</button>`];
    const body = [
      problem(refusal && explain(refusal)),
      success(!email && visit.query('done') && 'Your address is removed.'),
      email && presentAddress(visit, email),
      settings.mail ? visit.form(form, ADDRESS_PATH) : html`<p class="notice">This server sends no mail.</p>`,
    ];
    const lead = 'Once it is verified, you can sign in with it and reset your password.';
    visit.show({ title: 'Your email address', lead, body, footer: BACK_TO_ACCOUNT }, refusal);
  }

  const sendLink: Serve = async (visit, visitor) => {
    const { userId } = visitor;
    const address = tidyAddress(visit.field('email'));
    if (!address) return show(visit, visitor, NO_ADDRESS);
    const queued = await db.transaction(async (tx) =>
      (await lockVisitor(tx, visitor))
        ? requestMail(tx, settings, { kind: 'verify_address', address, userId }, userId)
        : SIGNED_OUT,
    );
    if (isRefusal(queued)) return show(visit, visitor, queued);
    const lead = html`A link is on its way to <strong>${address}</strong>. Open it to verify the address.`;
    const body = html`<small>Mistyped? <a href="${ADDRESS_PATH}">Give another address</a>.</small>`;
    visit.show({ title: 'Check your mail', lead, body, footer: BACK_TO_ACCOUNT });
  };

  const remove: Serve = async (visit, visitor) => {
    const removed = await db.transaction((tx) => removeOwnAddress(tx, settings, visitor, visit.field('remove')));
    return isRefusal(removed) ? show(visit, visitor, removed) : visit.redirect(href(ADDRESS_PATH, { done: 'removed' }));
  };

  async function showLink(visit: Visit, visitor: Visitor, refusal?: Refusal): Promise<void> {
    const mail = await findMailOfLink(db, 'verify_address', visit.query('link'));
    if (!mail) {
      const body = html`<a class="button" href="${ADDRESS_PATH}">See your address</a>`;
      return visit.show({ title: 'This link no longer works', lead: explain(EXPIRED_LINK), body }, EXPIRED_LINK);
    }
    const footer = switchAccount(visit, visitor);
    if (mail.userId !== visitor.userId) {
      const lead = 'If you asked for it, sign in to that account. If not, you can ignore it.';
      return visit.show({ title: 'This link is for another account', lead, footer }, EXPIRED_LINK);
    }
    const body = visit.form([problem(refusal && explain(refusal)), html`<button>Verify</button>`]);
    const lead = html`<strong>${mail.address}</strong> can then sign you in, and reset your password.`;
    visit.show({ title: 'Verify your address', lead, body, footer }, refusal);
  }

  const verify: Serve = async (visit, visitor) => {
    const verified = await db.transaction((tx) => verifyAddress(tx, settings, visitor, visit.query('link')));
    if (isRefusal(verified)) return showLink(visit, visitor, verified);
    visit.redirect(href(ACCOUNT_PATH, { done: 'address' }));
  };

  const recently = (serve: Serve) =>
    signedIn(services, async (visit, visitor) => {
      if (await recentlySignedIn(db, visit, visitor)) await serve(visit, visitor);
    });
  const change: Serve = (visit, visitor) => (visit.field('remove') ? remove : sendLink)(visit, visitor);

  return [
    { path: ADDRESS_PATH, get: recently(show), post: recently(change) },
    { path: VERIFY_PATH, get: signedIn(services, showLink), post: signedIn(services, verify) },
  ];
}
