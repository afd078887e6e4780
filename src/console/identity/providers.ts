import type { Provider } from '../../identity/providers/providers.ts';
import type { ControlOf } from '../shell/controls.ts';
import { button, dialog } from '../shell/forms.ts';
import { userLink } from '../shell/names.ts';
import type { Page } from '../shell/page.ts';
import { activeOrDisabled, code, empty, facts, link, panel, path, table } from '../shell/parts.ts';
import {
  changeActions,
  createAction,
  createDialog,
  dangerDialog,
  deleteAction,
  editDialog,
  recordPages,
  rowAction,
} from '../shell/records.ts';
import type { Screen, Section } from '../shell/section.ts';
import { day } from '../shell/times.ts';

const LIST = { label: 'Sign-in providers', path: '/console/providers' };

const FIXED_FIELDS = [
  {
    name: 'name',
    label: 'Name',
    hint: 'Lower-case letters, digits and dashes. The redirect URI is /sign-in/NAME/callback.',
  },
  { name: 'issuer', label: 'Issuer', placeholder: 'https://login.example.com' },
] satisfies ControlOf<'POST /admin/providers'>[];

const settingsFields = (provider?: Provider) =>
  [
    { name: 'label', label: 'Label', optional: true, value: provider?.label, hint: 'What the button calls it.' },
    { name: 'client_id', label: 'Client id', value: provider?.client_id },
    {
      name: 'client_secret',
      label: 'Client secret',
      type: 'password',
      optional: true,
      hint: provider?.has_secret ? 'Leave it empty to keep the one that is saved.' : undefined,
    },
    {
      name: 'allow_signup',
      label: 'Give an account to anyone who can sign in there',
      type: 'checkbox',
      value: provider?.allow_signup,
    },
    {
      name: 'role',
      label: 'Role of new users',
      value: provider?.role,
      choices: [
        ['customer', 'Customer'],
        ['member', 'Member'],
      ],
    },
  ] satisfies ControlOf<'POST /admin/providers' | 'PATCH /admin/providers/:id'>[];

const allFields = () => [...FIXED_FIELDS, ...settingsFields()];

const signUpRule = ({ allow_signup, role }: Provider): string => (allow_signup ? `Join as ${role}s` : 'Are refused');

async function showAll(page: Page): Promise<Screen> {
  return {
    title: LIST.label,
    lead: 'Let people sign in with the account that they have at your own OpenID Connect provider.',
    tools: createDialog(page, 'provider', allFields()),
    body: table(
      await page.list('GET /admin/providers'),
      {
        Label: (row) => link(path`/console/providers/${row.provider_id}`, row.label),
        Status: activeOrDisabled,
        Issuer: (row) => code(row.issuer),
        Newcomers: signUpRule,
      },
      empty('No providers yet', 'People sign in with a password alone.'),
    ),
  };
}

async function linksPanel(page: Page, { provider_id }: Provider): Promise<Screen['body']> {
  const text = 'The sign-ins that came through it end at once. The user stays.';
  const links = table(
    await page.list('GET /admin/links', { query: { provider_id } }),
    {
      User: (row) => userLink(row.user_id, row.user_name),
      'Known there as': (row) => row.known_as,
      Subject: (row) => code(row.subject),
      Linked: (row) => day(row.created_at),
      '': (row) =>
        dialog(page, {
          action: 'unlink',
          subject: row.link_id,
          label: 'Unlink',
          title: `Unlink ${row.user_name}?`,
          text,
          tone: 'danger',
        }),
    },
    empty('Nobody is linked yet'),
  );
  return panel('Linked users', links);
}

async function showOne(page: Page): Promise<Screen> {
  const provider = await page.read('GET /admin/providers/:id', { params: page.id() });
  const { label, disabled } = provider;
  const text = 'Its links are removed for good, and the sign-ins that came through them end. The users stay.';
  return {
    title: label,
    parent: LIST,
    badge: activeOrDisabled(provider),
    tools: [
      editDialog(page, label, settingsFields(provider)),
      button(page, disabled ? { action: 'enable', label: 'Enable' } : { action: 'disable', label: 'Disable' }),
      dangerDialog(page, 'Delete', label, text),
    ],
    body: [
      panel(
        'Details',
        facts({
          Issuer: code(provider.issuer),
          'Redirect URI': code(provider.redirect_uri),
          'Client id': code(provider.client_id),
          'Client secret': provider.has_secret ? 'Saved' : 'None',
          Newcomers: signUpRule(provider),
          Created: day(provider.created_at),
        }),
      ),
      await linksPanel(page, provider),
    ],
  };
}

export const providers: Section = recordPages({
  list: LIST,
  group: 'Access',
  showAll,
  listActions: {
    create: createAction('POST /admin/providers', (page) => page.values(allFields()), {
      list: LIST,
      idField: 'provider_id',
      done: 'The provider is declared. Make sure that it knows the redirect URI.',
    }),
  },
  showOne,
  actions: {
    ...changeActions(
      'PATCH /admin/providers/:id',
      (page) => page.values(settingsFields()),
      'provider',
      'Those who are signed in stay so.',
    ),
    unlink: rowAction('DELETE /admin/links/:id', 'The link is removed.'),
    delete: deleteAction('DELETE /admin/providers/:id', LIST, 'The provider is deleted.'),
  },
});
