/** What the pages of single records share. The record at `/console/LIST/:id` is the API's `/admin/LIST/:id`. */

import { isRefusal } from '../../basics/refusals.ts';
import type { Html } from '../../http/pages/html.ts';
import type { Control } from './controls.ts';
import { dialog } from './forms.ts';
import type { Page } from './page.ts';
import { type Action, Redirect } from './section.ts';

export function editDialog(page: Page, name: string, fields: readonly Control[], text?: string): Html {
  return dialog(page, { action: 'edit', label: 'Edit', title: `Edit ${name}`, submit: 'Save', text, fields });
}

function changing(list: string, done: string, bodyOf: (page: Page) => object): Action {
  return {
    done,
    run: (page) => page.call(`PATCH /admin/${list}/:id`, { params: page.params('id'), body: bodyOf(page) }),
  };
}

export function editAction(list: string, bodyOf: (page: Page) => object): { edit: Action } {
  return { edit: changing(list, 'Saved.', bodyOf) };
}

export function switchActions(list: string, noun: string, whenDisabled = ''): { disable: Action; enable: Action } {
  return {
    disable: changing(list, `The ${noun} is disabled. ${whenDisabled}`.trim(), () => ({ disabled: true })),
    enable: changing(list, `The ${noun} is enabled.`, () => ({ disabled: false })),
  };
}

export function deleteAction(list: string, done: string): { delete: Action } {
  async function run(page: Page): Promise<unknown> {
    const outcome = await page.call(`DELETE /admin/${list}/:id`, { params: page.params('id') });
    return isRefusal(outcome) ? outcome : new Redirect(`/console/${list}`);
  }
  return { delete: { done, run } };
}
