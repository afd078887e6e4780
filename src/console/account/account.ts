import { isRefusal } from '../../basics/refusals.ts';
import { type Content, html } from '../../http/pages/html.ts';
import { success } from '../../http/pages/parts.ts';
import { ADDRESS_PATH } from '../../identity/pages/address.ts';
import { FACTOR_PATH } from '../../identity/pages/factor.ts';
import { LINKS_PATH } from '../../identity/pages/links.ts';
import { ACCOUNT_PATH } from '../../identity/pages/visitor.ts';
import { ROLES } from '../../identity/roles.ts';
import type { SignIn } from '../../identity/sign-ins.ts';
import { findUser } from '../../identity/users.ts';
import { signInTable } from '../identity/sign-ins.ts';
import { button } from '../shell/forms.ts';
import type { Page } from '../shell/page.ts';
import { empty, panel, table } from '../shell/parts.ts';
import { rowAction } from '../shell/records.ts';
import type { Screen, Section } from '../shell/section.ts';
import { day } from '../shell/times.ts';
import { deviceActions, lostDialog } from './devices.ts';
import { licenceActions, licences } from './licences.ts';
import { teamRoute } from './team.ts';

async function addressNotice(page: Page): Promise<Content> {
  const { settings, db } = page.site.services;
  const user = await findUser(db, page.visitor.userId);
  if (!settings.mail || isRefusal(user)) return undefined;
  if (user.email) return page.query('done') === 'address' && success(`${user.email} is verified.`);
  return html`<p class="notice busy"><a href="${ADDRESS_PATH}">Add your email address</a>, so that you can get back in if you forget your password.</p>`;
}

async function show(page: Page): Promise<Screen> {
  const signIns = await page.list('GET /account/sign-ins', { cursorName: 'sign_ins' });
  const consents = table(
    await page.list('GET /account/consents', { cursorName: 'consents' }),
    {
      Application: (row) => html`<strong>${row.application_name}</strong>`,
      Allowed: (row) => day(row.created_at),
      '': (row) =>
        button(page, {
          action: 'remove',
          subject: row.consent_id,
          label: 'Remove',
          about: row.application_name,
          tone: 'danger',
        }),
    },
    empty('None', 'An application shows here once you have signed in to it.'),
  );
  const lostButton = ({ sign_in_id, device_name }: SignIn): Content =>
    device_name !== null && lostDialog(page, sign_in_id, device_name);
  const hasMail = page.site.services.settings.mail !== undefined;
  return {
    title: 'Your account',
    lead: html`Signed in as <strong>${page.visitor.name}</strong>.`,
    tools: html`${hasMail && html`<a class="button secondary" href="${ADDRESS_PATH}">Email address</a>`}
      <a class="button secondary" href="${LINKS_PATH}">Linked accounts</a>
      <a class="button secondary" href="${FACTOR_PATH}">Second factor</a>
      <a class="button secondary" href="/password">Change password</a>`,
    body: [
      page.query('done') === 'password' && success('Your password is saved.'),
      await addressNotice(page),
      await licences(page),
      panel('Sign-ins', signInTable(page, signIns, lostButton), {
        lead: 'Where your account is in use. Revoke any that you do not recognise.',
      }),
      panel('Applications', consents, {
        lead: 'Removing one signs you out of it on every device. Your licences stay.',
      }),
    ],
  };
}

export const account: Section = {
  roles: ROLES,
  navigation: [{ group: 'You', label: 'Account', path: ACCOUNT_PATH }],
  routes: [
    {
      path: ACCOUNT_PATH,
      show,
      actions: {
        ...licenceActions,
        ...deviceActions,
        end: rowAction('DELETE /account/sign-ins/:id', 'That sign-in has ended.'),
        remove: rowAction('DELETE /account/consents/:id', 'That application no longer has access.'),
      },
    },
    teamRoute,
  ],
};
