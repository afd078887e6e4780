/** Forms that post to an action of the page that shows them. None needs a script: a dialog is a popover. */

import { randomUUID } from 'node:crypto';
import { hashSecret } from '../../basics/secrets.ts';
import { type Content, type Html, html } from '../../http/pages/html.ts';
import { hidden, problem } from '../../http/pages/parts.ts';
import { explain } from '../../http/pages/routes.ts';
import type { CallName, QueryOf } from './calls.ts';
import { type Control, control } from './controls.ts';
import { FORM_ID } from './local-api.ts';
import type { Page } from './page.ts';

interface Form {
  readonly action: string;
  /** What the action is about, where a page has one such form for each row. Read it as the field `subject`. */
  readonly subject?: string;
  /** The text of the button. */
  readonly label: string;
  /** Tells one row's button from the next, for screen readers. */
  readonly about?: string;
  /** Name each as the operation does, and a refusal of it is shown beside it. */
  readonly fields?: readonly Control[];
  readonly tone?: 'primary' | 'secondary' | 'danger';
}

interface Dialog extends Form {
  /** The default is the label. */
  readonly title?: string;
  readonly text?: Content;
  /** The text of the button inside. The default is the label. */
  readonly submit?: string;
}

const idOf = ({ action, subject = '' }: Form): string => `${action}-${hashSecret(subject).slice(0, 8)}`;
const TONES = { primary: '', secondary: 'secondary', danger: 'secondary danger' };
const ariaLabel = ({ label, about }: Form): Content => about && html`aria-label="${label}: ${about}"`;

function hasFailed({ failure, visit }: Page, { action, subject = '' }: Form): boolean {
  return failure !== undefined && visit.field('action') === action && visit.field('subject') === subject;
}

const PLAIN_WORDS: readonly (readonly [RegExp, string])[] = [
  [/^(\S+) must NOT have fewer than 1 items/, 'Choose at least one of the $1'],
  [/must NOT have more than/, 'must have at most'],
  [/must NOT have fewer than/, 'must have at least'],
  [/must NOT have duplicate items.*/, 'must name nothing twice'],
  [/must be >=/, 'must be at least'],
  [/must be <=/, 'must be at most'],
  [/must be integer/, 'must be a whole number'],
  [/(?<![.?])$/, '.'],
];

/** The validator's messages are written for programmers. */
const inPlainWords = (message: string): string =>
  PLAIN_WORDS.reduce((text, [finding, words]) => text.replace(finding, words), message);

function formWithFields(page: Page, definition: Form, buttons: Html, focusFirst = false): Html {
  const { action, subject = '', fields = [] } = definition;
  const failure = hasFailed(page, definition) ? page.failure : undefined;
  if (failure) page.failure = undefined;
  const message = failure && inPlainWords(explain(failure));
  const invalidField = fields.find(({ name }) => message?.startsWith(`${name} `) || message?.startsWith(`${name}.`));
  const controls = fields.map((field) =>
    control(`${idOf(definition)}-${field.name}`, field, {
      sent: failure && field.type !== 'password' ? page.visit.field(field.name) : undefined,
      problem: field === invalidField ? message?.replace(/^\S+/, field.label) : undefined,
      autofocus: field === (invalidField ?? ((focusFirst || failure) && fields[0])),
    }),
  );
  const identity = [hidden('action', action), hidden('subject', subject), hidden(FORM_ID, randomUUID())];
  return page.visit.form([identity, !invalidField && problem(message), controls, buttons], page.here());
}

/** A form that is always in view. */
export function form(page: Page, definition: Form): Html {
  const { label, tone = 'primary' } = definition;
  return formWithFields(page, definition, html`<div><button class="${TONES[tone]}">${label}</button></div>`);
}

/** A button that acts at once. For what cannot be undone, use `dialog`. */
export function button(page: Page, definition: Omit<Form, 'fields'>): Html {
  const { action, subject = '', label, tone = 'secondary' } = definition;
  const press = html`<button class="${TONES[tone]}" ${ariaLabel(definition)}>${label}</button>`;
  return page.visit.form([hidden('action', action), hidden('subject', subject), press], page.here());
}

/** A button that opens a form, or with no fields asks for confirmation. After a refusal it comes back open. */
export function dialog(page: Page, definition: Dialog): Html {
  const { label, title = label, submit = label, text, tone = 'secondary' } = definition;
  const id = idOf(definition);
  const open = hasFailed(page, definition);
  const cancel = open
    ? html`<a class="button secondary" href="${page.here()}">Cancel</a>`
    : html`<button type="button" class="secondary" popovertarget="${id}" popovertargetaction="hide" ${!definition.fields?.length && 'autofocus'}>Cancel</button>`;
  const buttons = html`<div class="buttons"><button class="${tone === 'danger' && 'destroy'}">${submit}</button>${cancel}</div>`;
  return html`<button type="button" class="${TONES[tone]}" popovertarget="${id}" ${ariaLabel(definition)}>${label}</button>
    <dialog id="${id}" ${open ? 'open' : 'popover'} aria-labelledby="${id}-title">
      <hgroup><h2 id="${id}-title">${title}</h2>${text && html`<p>${text}</p>`}</hgroup>
      ${formWithFields(page, definition, buttons, true)}
    </dialog>`;
}

/** Narrows the list that the call `Name` reads. Its fields become the page's query. */
export function filters<Name extends CallName>(
  page: Page,
  fields: readonly Control<keyof QueryOf<Name> & string>[],
): Html {
  const controls = fields.map((field) =>
    control(`filter-${field.name}`, { ...field, optional: true }, { sent: page.visit.query(field.name), plain: true }),
  );
  const cleared = page.here(Object.fromEntries([...fields, { name: 'cursor' }].map(({ name }) => [name, undefined])));
  const narrowed = fields.some(({ name }) => page.query(name));
  return html`<form class="filters" method="get">
    ${controls}<button class="secondary">Filter</button>${narrowed && html`<a href="${cleared}">Clear</a>`}
  </form>`;
}
