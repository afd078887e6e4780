/** The wiring of a list at `/console/NOUNs` whose records each have a page, over the API's `/admin/NOUNs`. */

import { isRefusal } from '../../basics/refusals.ts';
import type { Html } from '../../http/pages/html.ts';
import type { Control } from '../shell/controls.ts';
import { button, dialog } from '../shell/forms.ts';
import type { Page } from '../shell/page.ts';
import { path } from '../shell/parts.ts';
import {
  type Action,
  type Link,
  type NAVIGATION_GROUPS,
  Redirect,
  type Route,
  type Section,
} from '../shell/section.ts';

interface RecordPages {
  readonly list: Link;
  readonly group: (typeof NAVIGATION_GROUPS)[number];
  readonly showAll: Route['show'];
  readonly listActions?: Route['actions'];
  readonly showOne: Route['show'];
  readonly actions: Route['actions'];
}

export function recordPages({ list, group, showAll, listActions, showOne, actions }: RecordPages): Section {
  return {
    roles: ['admin'],
    navigation: [{ ...list, group }],
    routes: [
      { path: list.path, show: showAll, actions: listActions },
      { path: `${list.path}/:id`, show: showOne, actions },
    ],
  };
}

export function createDialog(page: Page, noun: string, fields: readonly Control[]): Html {
  return dialog(page, { action: 'create', label: `New ${noun}`, submit: 'Create', tone: 'primary', fields });
}

/** Goes on to the new record's page. */
export function creating(noun: string, done: string, bodyOf: (page: Page) => object): Action {
  async function run(page: Page): Promise<unknown> {
    const made = await page.call<Record<string, string>>(`POST /admin/${noun}s`, { body: bodyOf(page) });
    return isRefusal(made) ? made : new Redirect(path`/console/${noun}s/${String(made[`${noun}_id`])}`);
  }
  return { done, run };
}

export function extending(noun: string): Action {
  return {
    done: `The ${noun} is extended.`,
    run: (page) =>
      page.call(`POST /admin/${noun}s/:id/extend`, { params: page.params('id'), body: { days: page.number('days') } }),
  };
}

/** Asks first, and `text` says what will happen. */
export function dangerDialog(page: Page, label: 'Delete' | 'Disable', name: string, text: string): Html {
  return dialog(page, { action: label.toLowerCase(), label, title: `${label} ${name}?`, text, tone: 'danger' });
}

export function switchControl(page: Page, record: { name: string; disabled: boolean }, whenDisabled: string): Html {
  if (record.disabled) return button(page, { action: 'enable', label: 'Enable' });
  return dangerDialog(page, 'Disable', record.name, whenDisabled);
}
