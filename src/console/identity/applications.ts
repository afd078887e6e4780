import { html } from '../../http/pages/html.ts';
import type { Application } from '../../identity/applications.ts';
import { createProduct, productDialog, productTable } from '../licensing/products.ts';
import type { BodyOf } from '../shell/calls.ts';
import type { ControlOf } from '../shell/controls.ts';
import type { Page } from '../shell/page.ts';
import { activeOrDisabled, code, empty, facts, link, panel, path, table } from '../shell/parts.ts';
import {
  changeActions,
  createAction,
  createDialog,
  editDialog,
  enableOrDisableButton,
  recordPages,
} from '../shell/records.ts';
import type { Screen, Section } from '../shell/section.ts';
import { day } from '../shell/times.ts';
import { logoActions, logoPanel } from './logo.ts';

const LIST = { label: 'Applications', path: '/console/applications' };

const fields = (application?: Application) =>
  [
    { name: 'name', label: 'Name', value: application?.name },
    {
      name: 'redirect_uris',
      label: 'Redirect URIs',
      type: 'lines',
      optional: true,
      value: application?.redirect_uris.join('\n') ?? 'http://127.0.0.1/callback',
      hint: 'One on each line. Sign-in returns only to these.',
    },
    {
      name: 'support_contact',
      label: 'Support contact',
      optional: true,
      value: application?.support_contact,
      hint: 'An email address or a URL, which customers see on the sign-in and account pages.',
    },
    { name: 'allow_signup', label: 'Let customers sign up', type: 'checkbox', value: application?.allow_signup },
    {
      name: 'allow_keys',
      label: 'Let a code sign in with no account',
      type: 'checkbox',
      value: application?.allow_keys,
    },
  ] satisfies ControlOf<'POST /admin/applications' | 'PATCH /admin/applications/:id'>[];

function bodyOf(page: Page): BodyOf<'POST /admin/applications'> {
  const values = page.values(fields());
  return {
    ...values,
    support_contact: values.support_contact ?? null,
    redirect_uris: values.redirect_uris?.split(/\s+/) ?? [],
  };
}

async function showAll(page: Page): Promise<Screen> {
  return {
    title: 'Applications',
    lead: 'The programs that sign their users in and ask for seats.',
    tools: createDialog(page, 'application', fields()),
    body: table(
      await page.list('GET /admin/applications'),
      {
        Name: (row) => link(path`/console/applications/${row.application_id}`, row.name),
        Status: activeOrDisabled,
        'Client id': (row) => code(row.client_id),
        'Sign-up': (row) => (row.allow_signup ? 'Open' : 'Closed'),
        Created: (row) => day(row.created_at),
      },
      empty('No applications yet', 'Register the program that you sell. Then give it a product, and issue codes.'),
    ),
  };
}

async function showOne(page: Page): Promise<Screen> {
  const application = await page.read('GET /admin/applications/:id', { params: page.id() });
  const { name, redirect_uris } = application;
  const text = 'Its tokens stop working at once, so every running copy loses its seat. You can enable it again.';
  return {
    title: name,
    parent: LIST,
    badge: activeOrDisabled(application),
    tools: [editDialog(page, name, fields(application)), enableOrDisableButton(page, application, text)],
    body: [
      panel(
        'Details',
        facts({
          'Application id': code(application.application_id),
          'Client id': code(application.client_id),
          'Redirect URIs': redirect_uris.length > 0 ? redirect_uris.map((uri) => html`<p>${code(uri)}</p>`) : null,
          'Sign-up': application.allow_signup ? 'Open to anyone' : 'Closed',
          'Licence keys': application.allow_keys ? 'Allowed' : 'Not allowed',
          'Support contact': application.support_contact,
          Created: day(application.created_at),
        }),
      ),
      panel(
        'Products',
        await productTable(
          page,
          application.application_id,
          empty('No products yet', 'A product is what a code buys.'),
        ),
        { tools: productDialog(page, application.application_id) },
      ),
      logoPanel(page, application),
    ],
  };
}

export const applications: Section = recordPages({
  list: LIST,
  group: 'Licensing',
  showAll,
  listActions: {
    create: createAction('POST /admin/applications', bodyOf, {
      list: LIST,
      idField: 'application_id',
      done: 'The application is registered. Next, give it a product.',
    }),
  },
  showOne,
  takesFile: true,
  // Room for a photograph, so that it is told what a logo must be.
  bodyLimitBytes: 8 * 1024 * 1024,
  actions: {
    ...logoActions,
    product: createProduct,
    ...changeActions('PATCH /admin/applications/:id', bodyOf, 'application'),
  },
});
