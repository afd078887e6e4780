import { isRefusal, type Outcome } from '../../basics/refusals.ts';
import { type Html, html } from '../../http/pages/html.ts';
import type { Executor } from '../../jobs/executors.ts';
import type { BodyOf } from '../shell/calls.ts';
import type { Choice, ControlOf } from '../shell/controls.ts';
import { button, dialog } from '../shell/forms.ts';
import { readApplications } from '../shell/names.ts';
import type { Page } from '../shell/page.ts';
import { activeOrDisabled, code, empty, SHOWN_ONCE, secret, table } from '../shell/parts.ts';
import { createDialog, recordPages } from '../shell/records.ts';
import { Reveal, type Screen, type Section } from '../shell/section.ts';

const LIST = { label: 'Executors', path: '/console/executors' };
const URL_FIELD = { name: 'url', label: 'URL', hint: 'Jobs are posted here, with a signature.' } as const;

const fields = (applications: readonly Choice[] = []) =>
  [
    { name: 'name', label: 'Name' },
    URL_FIELD,
    {
      name: 'prefix',
      label: 'Key prefix',
      optional: true,
      placeholder: 'lab/',
      hint: 'Its jobs may name only keys under this.',
    },
    {
      name: 'application_id',
      label: 'Application',
      optional: true,
      choices: [['', 'None'], ...applications],
      hint: 'In place of a prefix, for jobs on licence seats.',
    },
  ] satisfies ControlOf<'POST /admin/executors'>[];

function buttons(page: Page, { executor_id: subject, name, url, disabled }: Executor): Html[] {
  const row = { subject, about: name };
  const text = 'The former one also signs jobs for 24 hours. The executor needs the new one by then.';
  return [
    dialog(page, {
      ...row,
      action: 'move',
      label: 'Edit',
      title: `Edit ${name}`,
      submit: 'Save',
      fields: [{ ...URL_FIELD, value: url }],
    }),
    dialog(page, {
      ...row,
      action: 'secret',
      label: 'New secret',
      title: `Replace the secret of ${name}?`,
      submit: 'Replace',
      text,
    }),
    button(
      page,
      disabled ? { ...row, action: 'enable', label: 'Enable' } : { ...row, action: 'disable', label: 'Disable' },
    ),
  ];
}

async function show(page: Page): Promise<Screen> {
  const applications = await readApplications(page);
  return {
    title: 'Executors',
    lead: 'Your services that carry out jobs, each behind a fencing token.',
    tools: createDialog(page, 'executor', fields(applications.choices)),
    body: table(
      await page.list('GET /admin/executors'),
      {
        Name: ({ name, url }) => html`<strong>${name}</strong><small>${url}</small>`,
        Status: activeOrDisabled,
        'Acts on': ({ prefix, application_id }) => (prefix ? code(prefix) : applications.linkTo(application_id)),
        '': (row) => buttons(page, row),
      },
      empty('No executors yet', 'Declare one to flash a board or run a render only while its lease is still held.'),
    ),
  };
}

const revealed = (made: Outcome<{ secret: string }>): Outcome<Reveal> =>
  isRefusal(made)
    ? made
    : new Reveal(secret(`The executor checks signatures with this secret. ${SHOWN_ONCE}`, made.secret));

const change = (page: Page, body: BodyOf<'PATCH /admin/executors/:id'>): Promise<unknown> =>
  page.call('PATCH /admin/executors/:id', { params: page.subject(), body });

export const executors: Section = recordPages({
  list: LIST,
  group: 'Delivery',
  showAll: show,
  listActions: {
    create: {
      done: 'The executor is declared.',
      run: async (page) => revealed(await page.call('POST /admin/executors', { body: page.values(fields()) })),
    },
    secret: {
      done: 'The secret is replaced.',
      run: async (page) => revealed(await page.call('POST /admin/executors/:id/secret', { params: page.subject() })),
    },
    move: { done: 'Saved.', run: (page) => change(page, page.values([URL_FIELD])) },
    disable: { done: 'The executor takes no new jobs.', run: (page) => change(page, { disabled: true }) },
    enable: { done: 'The executor is enabled.', run: (page) => change(page, { disabled: false }) },
  },
});
