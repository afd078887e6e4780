/** The forms that change one authorization. */
import { isRefusal } from '../../basics/refusals.ts';
import type { Content } from '../../http/pages/html.ts';
import type { Authorization } from '../../licensing/authorizations/authorizations.ts';
import { STORED_STATUSES } from '../../licensing/authorizations/entitlements.ts';
import type { BodyOf } from '../shell/calls.ts';
import { choicesOf } from '../shell/controls.ts';
import { button, dialog } from '../shell/forms.ts';
import { findUserId, readProducts } from '../shell/names.ts';
import type { Page } from '../shell/page.ts';
import { DAYS, extendAction, recordAction } from '../shell/records.ts';
import type { Action } from '../shell/section.ts';

const STATUS = { name: 'status', label: 'Status', choices: choicesOf(STORED_STATUSES) } as const;

export async function changeButtons(
  page: Page,
  { status, user_id, product_id, expires_at, updates_until }: Authorization,
): Promise<Content> {
  const { choices } = await readProducts(page);
  return [
    expires_at &&
      dialog(page, { action: 'extend', subject: expires_at, label: 'Extend', fields: [{ ...DAYS, value: 30 }] }),
    dialog(page, {
      action: 'terms',
      label: 'Change terms',
      submit: 'Save',
      fields: [
        { name: 'product_id', label: 'Product', choices, value: product_id },
        {
          name: 'expires_at',
          label: 'Ends',
          optional: true,
          value: expires_at,
          hint: 'Such as 2028-01-04. Empty is never.',
        },
        {
          name: 'updates_until',
          label: 'Updates until',
          optional: true,
          value: updates_until,
          hint: 'Empty covers every version.',
        },
      ],
    }),
    button(page, { action: 'transfers', label: 'Reset transfers' }),
    dialog(page, {
      action: 'give',
      subject: user_id ?? undefined,
      label: 'Give to someone',
      submit: 'Give',
      text: 'The running copy stops, and the new owner starts with no bound devices.',
      fields: [{ name: 'name', label: 'User name' }],
    }),
    dialog(page, {
      action: 'status',
      label: 'Change status',
      submit: 'Save',
      text: 'Any status but active revokes the running lease, and stays whatever your shop says. Active leaves it to the order again.',
      fields: [{ ...STATUS, value: status }],
    }),
  ];
}

const change = (page: Page, body: BodyOf<'PATCH /admin/authorizations/:id'>): Promise<unknown> =>
  page.call('PATCH /admin/authorizations/:id', { params: page.id(), body });

export const changeActions: Record<string, Action> = {
  extend: extendAction('POST /admin/authorizations/:id/extend', 'authorization'),
  status: { done: 'The status is changed.', run: (page) => change(page, page.values([STATUS])) },
  terms: {
    done: 'The terms are changed.',
    run: (page) =>
      change(page, {
        product_id: page.text('product_id'),
        expires_at: page.text('expires_at') ?? null,
        updates_until: page.text('updates_until') ?? null,
      }),
  },
  transfers: recordAction('DELETE /admin/authorizations/:id/transfers', 'It may move to new devices again.'),
  give: {
    done: 'The licence has a new owner.',
    async run(page) {
      const user_id = await findUserId(page, page.text('name') ?? '');
      return isRefusal(user_id) ? user_id : change(page, { user_id });
    },
  },
};
