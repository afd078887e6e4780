/** What the pages of records share: a list at `/console/LIST`, and each record at `/console/LIST/:id`. */

import { isRefusal } from '../../basics/refusals.ts';
import type { RouteWithField, RouteWithIdAlone } from '../../client/routes.ts';
import type { Html } from '../../http/pages/html.ts';
import { STAFF_ROLES } from '../../identity/roles.ts';
import type { AnswerOf, BodyOf, CallName } from './calls.ts';
import type { Control } from './controls.ts';
import { button, dialog } from './forms.ts';
import type { Page } from './page.ts';
import {
  type Action,
  type NAVIGATION_GROUPS,
  type NavLink,
  Redirect,
  type Section,
  type SectionRoute,
} from './section.ts';

interface RecordPages {
  readonly list: NavLink;
  readonly group: (typeof NAVIGATION_GROUPS)[number];
  readonly showAll: SectionRoute['show'];
  readonly listActions?: SectionRoute['actions'];
  /** Left out where the list shows all that there is. */
  readonly showOne?: SectionRoute['show'];
  readonly actions?: SectionRoute['actions'];
  /** A form on a record's page may hold a file. */
  readonly takesFile?: boolean;
  readonly bodyLimitBytes?: number;
  /** Opens the pages to support. */
  readonly supportActions?: Section['supportActions'];
}

export function recordPages(pages: RecordPages, ...otherRoutes: SectionRoute[]): Section {
  const { list, group, showAll, listActions, showOne, actions, takesFile, bodyLimitBytes } = pages;
  const one = showOne ? [{ path: `${list.path}/:id`, show: showOne, actions, takesFile, bodyLimitBytes }] : [];
  const routes = [{ path: list.path, show: showAll, actions: listActions, bodyLimitBytes }, ...one, ...otherRoutes];
  const { supportActions } = pages;
  return { roles: supportActions ? STAFF_ROLES : ['admin'], supportActions, navigation: [{ ...list, group }], routes };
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

/** It goes on to the page of the new record, whose id is the answer's `idField`. */
export function createAction<Name extends CallName & `POST ${string}`>(
  name: Name,
  bodyOf: (page: Page) => BodyOf<Name>,
  { list, idField, done }: { list: NavLink; idField: keyof AnswerOf<Name>; done: string },
): Action {
  async function run(page: Page): Promise<unknown> {
    const made = await page.site.api.call(page.visit, name, { body: bodyOf(page) });
    return isRefusal(made) ? made : new Redirect(`${list.path}/${encodeURIComponent(Object(made)[idField])}`);
  }
  return { done, run };
}

export function editAction<Name extends CallName & `PATCH ${string}/:id`>(
  name: Name,
  bodyOf: (page: Page) => BodyOf<Name>,
): Action {
  return {
    done: 'Saved.',
    run: (page) => page.site.api.call(page.visit, name, { params: page.id(), body: bodyOf(page) }),
  };
}

/** A call that needs only the id of the page's own record. */
export function recordAction(name: RouteWithIdAlone, done: string): Action {
  return { done, run: (page) => page.call(name, { params: page.id() }) };
}

/** A call that needs only the id of a row, which is its form's subject. */
export function rowAction(name: RouteWithIdAlone, done: string): Action {
  return { done, run: (page) => page.call(name, { params: page.subject() }) };
}

/** For a record that can be edited, disabled and enabled. */
export function changeActions<Name extends RouteWithField<'disabled'>>(
  name: Name,
  bodyOf: (page: Page) => BodyOf<Name>,
  noun: string,
  whenDisabled = '',
): Record<'edit' | 'disable' | 'enable', Action> {
  const set = (disabled: boolean) => (page: Page) =>
    page.site.api.call(page.visit, name, { params: page.id(), body: { disabled } });
  return {
    edit: editAction(name, bodyOf),
    disable: { done: `The ${noun} is disabled. ${whenDisabled}`.trim(), run: set(true) },
    enable: { done: `The ${noun} is enabled.`, run: set(false) },
  };
}

export const DAYS = { name: 'days', label: 'Days', type: 'number' } as const;

/** Its form has the control `DAYS`. */
export function extendAction(name: RouteWithField<typeof DAYS.name>, noun: string): Action {
  return {
    done: `The ${noun} is extended.`,
    run: (page) => page.call(name, { params: page.id(), body: page.values([DAYS]) }),
  };
}

export function deleteAction(name: RouteWithIdAlone & `DELETE ${string}`, list: NavLink, done: string): Action {
  async function run(page: Page): Promise<unknown> {
    const outcome = await page.call(name, { params: page.id() });
    return isRefusal(outcome) ? outcome : new Redirect(list.path);
  }
  return { done, run };
}
