/** What the pages of records share: a list at `/console/LIST`, and each record at `/console/LIST/:id`. */
import { isRefusal, type Outcome } from '../../basics/refusals.ts';
import type { RouteWithField } from '../../client/routes.ts';
import type { Html } from '../../http/pages/html.ts';
import type { CallName } from './calls.ts';
import type { Control } from './controls.ts';
import { button, dialog } from './forms.ts';
import type { Page } from './page.ts';
import {
  type Action,
  type Link,
  type NAVIGATION_GROUPS,
  Redirect,
  type Section,
  type SectionRoute,
} from './section.ts';

interface RecordPages {
  readonly list: Link;
  readonly group: (typeof NAVIGATION_GROUPS)[number];
  readonly showAll: SectionRoute['show'];
  readonly listActions?: SectionRoute['actions'];
  readonly showOne: SectionRoute['show'];
  readonly actions: SectionRoute['actions'];
}

type OnRecord<Name> = Extract<Name, `${string}/:id${'' | '/extend'}`>;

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

export function editDialog(page: Page, name: string, fields: readonly Control[], text?: string): Html {
  return dialog(page, { action: 'edit', label: 'Edit', title: `Edit ${name}`, submit: 'Save', text, fields });
}

/** Asks first, and `text` says what will happen. */
export function dangerDialog(page: Page, label: 'Delete' | 'Disable', name: string, text: string): Html {
  return dialog(page, { action: label.toLowerCase(), label, title: `${label} ${name}?`, text, tone: 'danger' });
}

export function enableOrDisableButton(
  page: Page,
  record: { name: string; disabled: boolean },
  whenDisabled: string,
): Html {
  if (record.disabled) return button(page, { action: 'enable', label: 'Enable' });
  return dangerDialog(page, 'Disable', record.name, whenDisabled);
}

/** Goes on to the page of the record that was made, whose id is in `field`. */
export function openRecord<Field extends string>(
  list: Link,
  field: Field,
  made: Outcome<Record<NoInfer<Field>, string>>,
): Outcome<Redirect> {
  return isRefusal(made) ? made : new Redirect(`${list.path}/${encodeURIComponent(made[field])}`);
}

export function enableAndDisableActions(
  name: OnRecord<RouteWithField<'disabled'>>,
  noun: string,
  whenDisabled = '',
): { disable: Action; enable: Action } {
  const set = (disabled: boolean) => (page: Page) => page.call(name, { params: page.id(), body: { disabled } });
  return {
    disable: { done: `The ${noun} is disabled. ${whenDisabled}`.trim(), run: set(true) },
    enable: { done: `The ${noun} is enabled.`, run: set(false) },
  };
}

export const DAYS = { name: 'days', label: 'Days', type: 'number' } as const;

/** Its form has the control `DAYS`. */
export function extendAction(name: OnRecord<RouteWithField<typeof DAYS.name>>, noun: string): Action {
  return {
    done: `The ${noun} is extended.`,
    run: (page) => page.call(name, { params: page.id(), body: page.values([DAYS]) }),
  };
}

export function deleteAction(name: Extract<CallName, `DELETE ${string}/:id`>, list: Link, done: string): Action {
  async function run(page: Page): Promise<unknown> {
    const outcome = await page.call(name, { params: page.id() });
    return isRefusal(outcome) ? outcome : new Redirect(list.path);
  }
  return { done, run };
}
