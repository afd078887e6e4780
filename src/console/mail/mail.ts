import { html } from '../../http/pages/html.ts';
import { MAIL_STATUSES } from '../../mail/feature.ts';
import type { MailKind } from '../../mail/outbox.ts';
import { choicesOf } from '../shell/controls.ts';
import { dialog, filters } from '../shell/forms.ts';
import type { Page } from '../shell/page.ts';
import { badge, empty, live, table } from '../shell/parts.ts';
import { recordPages } from '../shell/records.ts';
import type { Screen, Section } from '../shell/section.ts';
import { relative } from '../shell/times.ts';

const KIND_NAMES: Readonly<Record<MailKind, string>> = {
  sign_up: 'New account',
  verify_address: 'Verify an address',
  address_removed: 'Address changed',
  reset_password: 'Password reset',
  codes: 'Codes',
  lost_codes: 'Lost codes',
  invitation: 'Invitation',
  test: 'Test',
};
const TONES = { waiting: 'warn', sent: 'good', skipped: undefined, failed: 'bad' } as const;
const ADDRESS = { name: 'email', label: 'Address' } as const;

async function showAll(page: Page): Promise<Screen> {
  const { mail } = page.site.services.settings;
  if (!mail) {
    const advice = html`Start the server with <code>SMTP_URL</code> and <code>LEASEHOLD_MAIL_FROM</code>, and people can
      reset their own passwords and get their codes and invitations.`;
    return { title: 'Mail', body: empty('This server sends no mail', advice) };
  }
  const query = { email: page.query('email'), status: page.query('status') };
  const mails = table(
    await page.list('GET /admin/mails', { query }),
    {
      To: (row) => html`<strong>${row.email}</strong>`,
      About: (row) => KIND_NAMES[row.kind],
      Status: (row) => badge(row.status, TONES[row.status]),
      Note: (row) => (row.status === 'skipped' ? 'No such account, or nothing to send.' : row.note),
      Asked: (row) => relative(page.now, row.created_at),
    },
    empty('No mails'),
  );
  const status = {
    name: 'status',
    label: 'Status',
    choices: [['', 'Any'] as const, ...choicesOf(MAIL_STATUSES)],
  } as const;
  return {
    title: 'Mail',
    lead: `The last week’s, from ${mail.from.address}. Their text is not kept.`,
    tools: dialog(page, { action: 'test', label: 'Send a test', submit: 'Send', fields: [ADDRESS] }),
    body: [filters<'GET /admin/mails'>(page, [ADDRESS, status]), live('mails', mails)],
  };
}

export const mailPages: Section = recordPages({
  list: { label: 'Mail', path: '/console/mail' },
  group: 'Delivery',
  showAll,
  listActions: {
    test: {
      done: 'The test mail is queued.',
      run: (page) => page.call('POST /admin/mails/test', { body: page.values([ADDRESS]) }),
    },
  },
});
