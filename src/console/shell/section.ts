/**
 * What a part of the console is made of. List it in ../sections.ts, and it has its routes and its navigation.
 * ../identity/applications.ts is a short example.
 *
 * - `page.read`, `page.list` and `page.call` run the API's own operations as the signed-in user.
 * - Declare a form's controls with `satisfies ControlOf<'POST /admin/users'>[]`, so that the compiler checks their names.
 *   `page.values(controls)` reads them back as the call's body.
 * - `dialog`, `form` and `button` post to an action of their page. The shell answers a repeat and checks a stale form,
 *   so give a form the `subject` that it relies on, and each control its present `value`.
 * - Give each action a row in test/support/action-table.ts.
 * - The `html` tag escapes every value. The content security policy allows no inline script or style.
 */
import type { Readable } from 'node:stream';
import type { Outcome } from '../../basics/refusals.ts';
import type { Content } from '../../http/pages/html.ts';
import type { Role } from '../../identity/roles.ts';
import type { Page } from './page.ts';

export const NAVIGATION_GROUPS = ['Home', 'Licensing', 'Lab', 'Locks', 'Delivery', 'Access', 'You'] as const;

export interface NavLink {
  readonly label: string;
  readonly path: string;
}

export interface Screen {
  readonly title: string;
  /** Beside the title. */
  readonly badge?: Content;
  /** A sentence below the title. */
  readonly lead?: Content;
  /** The list that this page belongs to. */
  readonly parent?: NavLink;
  /** Buttons at the end of the title's line. */
  readonly tools?: Content;
  readonly body: Content;
}

export interface Download {
  readonly fileName: string;
  readonly type: string;
  readonly content: Readable;
}

/** Where to go after an action. */
export class Redirect {
  readonly path: string;
  /** Takes the place of the action's own `done`. */
  readonly done: string | undefined;

  constructor(path: string, done?: string) {
    this.path = path;
    this.done = done;
  }
}

/** What an action has found, above the page from which the form came. A reload shows it again. */
export class Report {
  readonly content: Content;

  constructor(content: Content) {
    this.content = content;
  }
}

/** A new secret. It is shown like a report, and only once. */
export class Reveal extends Report {}

export interface Action {
  /** What the next page says when it has worked. */
  readonly done: string;
  /** A refusal shows the form again, with its reason. Anything but a `Redirect` or a `Report` reloads the page. */
  run(page: Page): Promise<Outcome<unknown>>;
}

export interface SectionRoute {
  /** Such as `/console/users/:id`. */
  readonly path: string;
  show(page: Page): Promise<Screen | Download | Redirect>;
  /** By the name that `dialog`, `form` or `button` gives. Forms post to the page that shows them. */
  readonly actions?: Readonly<Record<string, Action>>;
  /** Its form may hold a file. */
  readonly takesFile?: boolean;
  readonly bodyLimitBytes?: number;
}

export interface Section {
  /** Anyone else gets neither its pages nor its navigation. Each operation still checks its own scopes. */
  readonly roles: readonly Role[];
  /** Where it is given, support is offered these actions alone: the forms of all others are left out of its pages. */
  readonly supportActions?: readonly string[];
  readonly navigation?: readonly (NavLink & { readonly group: (typeof NAVIGATION_GROUPS)[number] })[];
  readonly routes: readonly SectionRoute[];
  /** Shown at the end of the admins' overview, and refreshed with it. */
  overview?(page: Page): Promise<Content>;
}
