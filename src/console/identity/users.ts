import { isRefusal } from '../../basics/refusals.ts';
import { type Html, html } from '../../http/pages/html.ts';
import { isKeyUser } from '../../identity/key-users.ts';
import { ADMIN_ID, ROLES } from '../../identity/roles.ts';
import type { User } from '../../identity/users.ts';
import { auditLink } from '../audit/audit.ts';
import { authorizationTable } from '../licensing/authorizations.ts';
import { poolTable } from '../licensing/pools.ts';
import { type ControlOf, choicesOf } from '../shell/controls.ts';
import { button, dialog } from '../shell/forms.ts';
import { userLink } from '../shell/names.ts';
import type { Page, Rows } from '../shell/page.ts';
import { activeOrDisabled, badge, code, empty, panel, secret, table } from '../shell/parts.ts';
import {
  changeActions,
  createAction,
  createDialog,
  dangerDialog,
  deleteAction,
  editDialog,
  enableOrDisableButton,
  recordAction,
  recordPages,
  rowAction,
} from '../shell/records.ts';
import { Reveal, type Screen, type Section } from '../shell/section.ts';
import { day, moment } from '../shell/times.ts';
import { policyActions, policyPanel, resetFactorAction, resetFactorDialog } from './factors.ts';
import { signInTable } from './sign-ins.ts';
import { madeForOthersPanel, revokeMadeAction, tokenActions, tokenDialog, tokenTable } from './tokens.ts';

const LIST = { label: 'Users', path: '/console/users' };

const fields = (user?: User) =>
  [
    { name: 'name', label: 'Name', value: user?.name, hint: 'What they sign in with, such as an email address.' },
    {
      name: 'role',
      label: 'Role',
      choices: choicesOf(ROLES),
      value: user?.role,
      hint: 'Members may also use the lab. Support helps customers, and admins manage everything.',
    },
  ] satisfies ControlOf<'POST /admin/users' | 'PATCH /admin/users/:id'>[];

export function userTable(users: Rows<User>): Html {
  return table(
    users,
    {
      Name: (row) => userLink(row.user_id, row.name),
      Role: (row) => badge(row.role),
      Status: activeOrDisabled,
      'Second factor': (row) => (row.has_second_factor ? badge('on', 'good') : badge('none')),
      Created: (row) => day(row.created_at),
    },
    empty('No more users'),
  );
}

async function showAll(page: Page): Promise<Screen> {
  return {
    title: 'Users',
    lead: `${page.offers('create') ? 'Customers, lab members and staff' : 'Customers'}. To find one, search for the start of their name.`,
    tools: createDialog(page, 'user', fields()),
    body: [userTable(await page.list('GET /admin/users')), await policyPanel(page)],
  };
}

function dangerButtons(page: Page, user: User): Html[] {
  const whenDisabled =
    'They can no longer sign in, and their tokens stop working at once. You can enable them again. Tokens that they made for others go on working, and are listed on this page.';
  const whenDeleted =
    'Their tokens, sign-ins, devices and addresses are erased. Their licences stay, for you to give to someone. This cannot be undone.';
  return [enableOrDisableButton(page, user, whenDisabled), dangerDialog(page, 'Delete', user.name, whenDeleted)];
}

function removeAddressDialog(page: Page, { email }: User): Html | undefined {
  if (!email || page.visitor.role !== 'admin') return undefined;
  const text = 'It will no longer sign them in or reset their password. Only they can add one.';
  return dialog(page, {
    action: 'remove-address',
    subject: email,
    label: 'Remove address',
    title: `Remove ${email}?`,
    text,
    tone: 'danger',
  });
}

async function showOne(page: Page): Promise<Screen> {
  const user = await page.read('GET /admin/users/:id', { params: page.id() });
  const { user_id, name } = user;
  const signIns = await page.list('GET /admin/sign-ins', { query: { user_id }, cursorName: 'sign_ins' });
  // A key has sign-ins, but no account to change.
  const isPerson = !(await isKeyUser(page.site.services.db, user_id));
  const seesTokens = isPerson && page.may('GET /admin/tokens');
  const madeForOthers = seesTokens && (await madeForOthersPanel(page, user));
  return {
    title: name,
    parent: LIST,
    badge: [
      badge(isPerson ? user.role : 'key'),
      user.disabled && badge('disabled'),
      user.has_second_factor && badge('second factor', 'good'),
    ],
    lead: html`${user.email && `${user.email} · `}Created ${day(user.created_at)} · ${code(user_id)}`,
    tools: isPerson && [
      editDialog(page, name, fields(user)),
      !user.disabled && button(page, { action: 'link', label: 'Make a password link' }),
      resetFactorDialog(page, user),
      removeAddressDialog(page, user),
      user_id !== ADMIN_ID && dangerButtons(page, user),
      auditLink(page, user_id),
    ],
    body: [
      user.disabled && madeForOthers,
      panel(
        'Authorizations',
        await authorizationTable(page, { user_id }, empty('None', 'This user has no licence of their own.')),
      ),
      panel('Pools', await poolTable(page, user_id, empty('None'))),
      panel('Sign-ins', signInTable(page, signIns)),
      seesTokens && panel('Tokens', await tokenTable(page, user), { tools: await tokenDialog(page, user) }),
      !user.disabled && madeForOthers,
    ],
  };
}

export const users: Section = recordPages({
  list: LIST,
  group: 'Access',
  showAll,
  listActions: {
    ...policyActions,
    create: createAction('POST /admin/users', (page) => page.values(fields()), {
      list: LIST,
      idField: 'user_id',
      done: 'The user is made. Send them a password link, so that they can sign in.',
    }),
  },
  showOne,
  supportActions: ['link', 'end'],
  actions: {
    ...tokenActions,
    revoke_made: revokeMadeAction,
    ...changeActions('PATCH /admin/users/:id', (page) => page.values(fields()), 'user'),
    end: rowAction('DELETE /admin/sign-ins/:id', 'That sign-in has ended.'),
    delete: deleteAction('DELETE /admin/users/:id', LIST, 'The user is deleted.'),
    'remove-address': recordAction('DELETE /admin/users/:id/email', 'The address is removed.'),
    'reset-factor': resetFactorAction,
    link: {
      done: 'The link is made.',
      async run(page) {
        const made = await page.call('POST /admin/users/:id/password-link', { params: page.id() });
        if (isRefusal(made)) return made;
        const user = await page.read('GET /admin/users/:id', { params: page.id() });
        const factor = user.has_second_factor && 'It asks for their second factor, which only an admin can reset.';
        return new Reveal(
          secret(html`Send it to the user. It works once, until ${moment(made.expires_at)}. ${factor}`, made.url),
        );
      },
    },
  },
});
