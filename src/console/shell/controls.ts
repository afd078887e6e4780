import { type Html, html } from '../../http/pages/html.ts';
import type { BodyOf, CallName } from './calls.ts';

export type Choice = readonly [value: string, label: string];

export const choicesOf = (words: readonly string[]): Choice[] =>
  words.map((word) => [word, word.charAt(0).toUpperCase() + word.slice(1)]);

export interface Control<Name = string> {
  readonly name: Name;
  readonly label: string;
  /** With `choices`, it is a menu. */
  readonly type?: 'text' | 'number' | 'password' | 'lines' | 'checkbox';
  readonly choices?: readonly Choice[];
  readonly value?: string | number | boolean | null;
  readonly hint?: string;
  readonly placeholder?: string;
  readonly optional?: boolean;
}

/** A control that is named after a field which the body of each of these calls has. */
export type ControlOf<Name extends CallName> = Control<keyof BodyOf<Name>>;

/** What a form sent, by the name of each control. */
export type Values<Controls extends Control> = {
  [Each in Controls as Each['name']]: Each extends { type: 'checkbox' }
    ? boolean
    : Each extends { type: 'number' }
      ? number | string | undefined
      : string | undefined;
};

/** What a browser sends for a control that is left alone. */
export function initialText({ type, value }: Control): string {
  if (type === 'checkbox') return value ? 'on' : '';
  return String(value ?? '');
}

interface State {
  /** What the user sent, which takes the place of `value`. */
  readonly sent?: string;
  readonly problem?: string;
  readonly autofocus?: boolean;
  /** Leaves out the word "optional". */
  readonly plain?: boolean;
}

function widget({ type = 'text', choices, placeholder }: Control, value: string, attributes: Html): Html {
  if (choices) {
    const options = choices.map(
      ([each, label]) => html`<option value="${each}" ${each === value && 'selected'}>${label}</option>`,
    );
    return html`<select ${attributes}>${options}</select>`;
  }
  const typed = html`${attributes} placeholder="${placeholder}" autocapitalize="none" spellcheck="false"`;
  // A parser drops one line break after the opening tag.
  if (type === 'lines') return html`<textarea ${typed} rows="4">\n${value}</textarea>`;
  return html`<input ${typed} type="${type}" value="${value}" autocomplete="${type === 'password' ? 'new-password' : 'off'}">`;
}

export function control(id: string, field: Control, { sent, problem, autofocus, plain }: State): Html {
  const { name, label, type, optional } = field;
  const value = sent ?? initialText(field);
  const note = problem ?? field.hint;
  const small = note && html`<small id="${id}-note" ${problem && html`role="alert"`}>${note}</small>`;
  const attributes = html`id="${id}" name="${name}" ${autofocus && 'autofocus'}
    ${note && html`aria-describedby="${id}-note"`} ${problem && html`aria-invalid="true"`}`;
  if (type === 'checkbox') {
    return html`<div class="field check">
      <input type="checkbox" ${attributes} ${value && 'checked'}><label for="${id}">${label}</label>${small}
    </div>`;
  }
  return html`<div class="field">
    <label for="${id}">${label}${optional && !plain && html` <span class="muted">(optional)</span>`}</label>
    ${widget(field, value, html`${attributes} ${!optional && 'required'}`)}${small}
  </div>`;
}
