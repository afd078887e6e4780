import type { Link } from '../../identity/providers/links.ts';
import type { Provider } from '../../identity/providers/providers.ts';
import type { Control } from '../shell/controls.ts';
import { button, dialog } from '../shell/forms.ts';
import type { Page } from '../shell/page.ts';
import { badge, code, empty, facts, link, panel, path, table } from '../shell/parts.ts';
import { deleteAction, editAction, editDialog, switchActions } from '../shell/records.ts';
import type { Screen, Section } from '../shell/section.ts';
import { day } from '../shell/times.ts';
import { userLink } from './catalogue.ts';
import { createDialog, creating, dangerDialog, recordPages } from './record-pages.ts';

const LIST = { label: 'Sign-in providers', path: '/console/providers' };

const FIXED_FIELDS: Control[] = [
  {
    name: 'name',
    label: 'Name',
    hint: 'Lower-case letters, digits and dashes. The redirect URI is /sign-in/NAME/callback.',
  },
  { name: 'issuer', label: 'Issuer', placeholder: 'https://login.example.com' },
];

const settingsFields = (provider?: Provider): Control[] => [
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
];

const settingsOf = (page: Page): object => ({
  label: page.text('label'),
  client_id: page.text('client_id'),
  client_secret: page.text('client_secret'),
  role: page.text('role'),
  allow_signup: page.checked('allow_signup'),
});
const bodyOf = (page: Page): object => ({ name: page.text('name'), issuer: page.text('issuer'), ...settingsOf(page) });

const newcomers = ({ allow_signup, role }: Provider): string => (allow_signup ? `Join as ${role}s` : 'Are refused');

async function showAll(page: Page): Promise<Screen> {
  const fields = [...FIXED_FIELDS, ...settingsFields()];
  return {
    title: LIST.label,
    lead: 'Let people sign in with the account that they have at your own OpenID Connect provider.',
    tools: createDialog(page, 'provider', fields),
    body: table(
      await page.list<Provider>('GET /admin/providers', 'providers'),
      {
        Label: (row) => link(path`/console/providers/${row.provider_id}`, row.label),
        Status: (row) => badge(row.disabled ? 'disabled' : 'active'),
        Issuer: (row) => code(row.issuer),
        Newcomers: newcomers,
      },
      empty('No providers yet', 'People sign in with a password alone.'),
    ),
  };
}

async function linksPanel(page: Page, { provider_id }: Provider): Promise<Screen['body']> {
  const text = 'The sign-ins that came through it end at once. The user stays.';
  const links = table(
    await page.list<Link>('GET /admin/links', 'links', { query: { provider_id } }),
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
  const provider = await page.read<Provider>('GET /admin/providers/:id', { params: page.params('id') });
  const { label, disabled } = provider;
  const text = 'Its links are removed for good, and the sign-ins that came through them end. The users stay.';
  return {
    title: label,
    parent: LIST,
    badge: badge(disabled ? 'disabled' : 'active'),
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
          Newcomers: newcomers(provider),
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
    create: creating('provider', 'The provider is declared. Make sure that it knows the redirect URI.', bodyOf),
  },
  showOne,
  actions: {
    ...editAction('providers', settingsOf),
    ...switchActions('providers', 'provider', 'Those who are signed in stay so.'),
    unlink: {
      done: 'The link is removed.',
      run: (page) => page.call('DELETE /admin/links/:id', { params: page.subject() }),
    },
    ...deleteAction('providers', 'The provider is deleted.'),
  },
});
