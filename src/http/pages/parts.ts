/** The pieces that pages share. */
import { type Content, type Html, html } from './html.ts';

export interface Field {
  readonly name: string;
  readonly label: string;
  readonly type?: 'text' | 'password';
  readonly value?: string;
  readonly autocomplete?: string;
  readonly hint?: string;
  readonly minLength?: number;
  readonly autofocus?: boolean;
}

export function field({ name, label, type = 'text', autocomplete = 'off', hint, ...more }: Field): Html {
  return html`<div class="field">
    <label for="${name}">${label}</label>
    <input id="${name}" name="${name}" type="${type}" value="${more.value}" autocomplete="${autocomplete}"
      autocapitalize="none" spellcheck="false" required ${more.autofocus && 'autofocus'}
      ${more.minLength && html`minlength="${more.minLength}"`} ${hint && html`aria-describedby="${name}-hint"`}>
    ${hint && html`<small id="${name}-hint">${hint}</small>`}
  </div>`;
}

export function hidden(name: string, value: string): Html {
  return html`<input type="hidden" name="${name}" value="${value}">`;
}

export function problem(message: Content): Content {
  return message && html`<p class="notice problem" role="alert">${message}</p>`;
}

export function success(message: Content): Content {
  return message && html`<p class="notice success" role="status">${message}</p>`;
}
