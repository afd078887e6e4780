/** What admins do about second factors, on the users' pages. */
import { type Content, html } from '../../http/pages/html.ts';
import type { User } from '../../identity/users.ts';
import { button, dialog } from '../shell/forms.ts';
import type { Page } from '../shell/page.ts';
import { badge, count, panel } from '../shell/parts.ts';
import { recordAction } from '../shell/records.ts';
import type { Action } from '../shell/section.ts';

export async function policyPanel(page: Page): Promise<Content> {
  if (page.visitor.role !== 'admin') return undefined;
  const policy = await page.read('GET /admin/sign-in-policy');
  const change = policy.staff_need_second_factor
    ? button(page, { action: 'optional', label: 'Make it optional' })
    : dialog(page, {
        action: 'require',
        label: 'Require it',
        title: 'Require a second factor of staff?',
        text: 'Those who have none, you included, are signed out now, and add one when they next sign in. Named tokens keep working.',
      });
  return panel('Second factor for staff', undefined, {
    lead: html`Admins and support who have none: ${count(policy.staff_without_second_factor)}.`,
    tools: [policy.staff_need_second_factor ? badge('required', 'good') : badge('optional'), change],
  });
}

const setPolicy = (staff_need_second_factor: boolean, done: string): Action => ({
  done,
  run: (page) => page.call('PUT /admin/sign-in-policy', { body: { staff_need_second_factor } }),
});

export const policyActions: Record<string, Action> = {
  require: setPolicy(true, 'Staff must now have a second factor.'),
  optional: setPolicy(false, 'A second factor is now optional.'),
};

export function resetFactorDialog(page: Page, { name, has_second_factor }: User): Content {
  if (!has_second_factor || page.visitor.role !== 'admin') return undefined;
  return dialog(page, {
    action: 'reset-factor',
    label: 'Reset second factor',
    title: `Reset the second factor of ${name}?`,
    text: 'Make sure that it is they who ask: their password alone will then let them in. Their browsers and command lines are signed out, and their password links end.',
    tone: 'danger',
  });
}

export const resetFactorAction: Action = recordAction(
  'DELETE /admin/users/:id/second-factor',
  'The second factor is removed.',
);
