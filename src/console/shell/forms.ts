/** Forms that post to an action of the page that shows them. None needs a script: a dialog is a popover. */

import { type Content, type Html, html } from '../../http/pages/html.ts';
import { problem } from '../../http/pages/parts.ts';
import type { CallName, QueryOf } from './calls.ts';
import { type Control, control } from './controls.ts';
import type { Page } from './page.ts';
import { problemOf } from './plain-words.ts';
import { formId, offer } from './stale.ts';

interface Form {
  readonly action: string;
  /**
   * What the action is about, such as a row or the owner whom it removes. Read it as the field `subject`. The form is
   * refused once the page offers none with this subject.
   */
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

const NO_FORM = html``;
const idOf = ({ action, subject }: Form): string => formId(action, subject);
const TONES = { primary: '', secondary: 'secondary', danger: 'secondary danger' };
const ariaLabel = ({ label, about }: Form): Content => about && html`aria-label="${label}: ${about}"`;

function hasFailed({ failure, visit }: Page, { action, subject = '' }: Form): boolean {
  return failure !== undefined && visit.field('action') === action && visit.field('subject') === subject;
}

function formWithFields(page: Page, definition: Form, buttons: Html, focusFirst = false): Html {
  const { action, subject = '', fields = [] } = definition;
  const failure = hasFailed(page, definition) ? page.failure : undefined;
  if (failure) page.failure = undefined;
  const { control: invalidField, message } = failure ? problemOf(failure, fields) : {};
  const controls = fields.map((field) =>
    control(`${idOf(definition)}-${field.name}`, field, {
      sent: failure && field.type !== 'password' ? page.visit.field(field.name) : undefined,
      problem: field === invalidField ? message : undefined,
      autofocus: field === (invalidField ?? ((focusFirst || failure) && fields[0])),
    }),
  );
  const identity = offer(page, action, subject, fields);
  return page.visit.form([identity, !invalidField && problem(message), controls, buttons], page.here());
}

/** A form that is always in view. */
export function form(page: Page, definition: Form): Html {
  if (!page.offers(definition.action)) return NO_FORM;
  const { label, tone = 'primary' } = definition;
  return formWithFields(page, definition, html`<div><button class="${TONES[tone]}">${label}</button></div>`);
}

/** A button that acts at once. For what cannot be undone, use `dialog`. */
export function button(page: Page, definition: Omit<Form, 'fields'>): Html {
  if (!page.offers(definition.action)) return NO_FORM;
  const { action, subject = '', label, tone = 'secondary' } = definition;
  const press = html`<button class="${TONES[tone]}" ${ariaLabel(definition)}>${label}</button>`;
  return page.visit.form([offer(page, action, subject), press], page.here());
}

/** A button that opens a form, or with no fields asks for confirmation. After a refusal it comes back open. */
export function dialog(page: Page, definition: Dialog): Html {
  if (!page.offers(definition.action)) return NO_FORM;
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
