/** The pieces from which pages are put together. */
import { type Content, type Html, html } from '../../http/pages/html.ts';
import type { Paging, Rows } from './page.ts';

export type Tone = 'good' | 'busy' | 'warn' | 'bad' | 'quiet';

const TONES: Readonly<Record<Tone, readonly string[]>> = {
  good: ['active', 'free', 'unused', 'succeeded', 'delivered'],
  busy: ['in use', 'running', 'admin'],
  warn: ['queued', 'pending', 'unknown'],
  bad: ['disabled', 'refunded', 'failed', 'fenced', 'voided'],
  quiet: [],
};

/** The usual statuses have their colour already. */
export function badge(status: string, tone?: Tone): Html {
  const usual = Object.entries(TONES).find(([, statuses]) => statuses.includes(status))?.[0];
  return html`<span class="badge ${tone ?? usual ?? 'quiet'}">${status}</span>`;
}

export const activeOrDisabled = ({ disabled }: { disabled: boolean }): Html => badge(disabled ? 'disabled' : 'active');

export const NONE: Html = html`<span class="muted none">–</span>`;

/** A path in which each value is one segment, whatever it holds. */
export function path(parts: TemplateStringsArray, ...values: string[]): string {
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}

export const link = (to: string, label: Content): Html => html`<a href="${to}">${label}</a>`;
export const code = (text: string): Html => html`<code>${text}</code>`;
export const count = (amount: number): string => amount.toLocaleString('en');
export const plural = (amount: number, noun: string): string => `${count(amount)} ${noun}${amount === 1 ? '' : 's'}`;

/** Says why there is nothing, and what would change that. */
export function empty(title: string, advice?: Content): Html {
  return html`<div class="empty"><strong>${title}</strong>${advice && html`<p>${advice}</p>`}</div>`;
}

export function pager({ first, next }: Paging): Content {
  if (!first && !next) return undefined;
  return html`<nav class="pager" aria-label="Pages">
    ${first && html`<a class="button secondary" href="${first}">First page</a>`}
    ${next && html`<a class="button secondary" rel="next" href="${next}">Next page</a>`}
  </nav>`;
}

/** The columns are headings, each with what its cell shows. The one headed `''` holds a row's buttons. */
export function table<Row>(
  list: Rows<Row>,
  columns: Readonly<Record<string, (row: Row) => Content>>,
  whenEmpty: Html,
): Html {
  if (list.rows.length === 0) return html`<div class="table">${whenEmpty}${pager(list)}</div>`;
  const entries = Object.entries(columns);
  const headings = entries.map(([heading]) => (heading ? html`<th scope="col">${heading}</th>` : html`<td></td>`));
  const cells = (row: Row): Html[] =>
    entries.map(
      ([heading, cell]) => html`<td data-label="${heading}"><div>${cell(row) ?? (heading && NONE)}</div></td>`,
    );
  return html`<div class="table">
    <table><thead><tr>${headings}</tr></thead><tbody>${list.rows.map((row) => html`<tr>${cells(row)}</tr>`)}</tbody></table>
    ${pager(list)}
  </div>`;
}

export function panel(title: Content, body: Content, { lead, tools }: { lead?: Content; tools?: Content } = {}): Html {
  return html`<section class="panel">
    <header><hgroup><h2>${title}</h2>${lead && html`<p>${lead}</p>`}</hgroup>${tools && html`<div class="tools">${tools}</div>`}</header>
    ${body}
  </section>`;
}

/** Side by side where there is room. */
export const sideBySide = (...panels: Content[]): Html => html`<div class="columns">${panels}</div>`;

/** A fact whose value is `false` is left out. */
export function facts(values: Readonly<Record<string, Content>>): Html {
  const shown = Object.entries(values).filter(([, value]) => value !== false);
  return html`<dl class="facts">${shown.map(([name, value]) => html`<div><dt>${name}</dt><dd>${value ?? NONE}</dd></div>`)}</dl>`;
}

export interface Figure {
  readonly label: string;
  readonly value: Content;
  readonly note?: Content;
  readonly tone?: Tone;
}

export function figures(all: readonly Figure[]): Html {
  const each = ({ label, value, note, tone }: Figure): Html =>
    html`<div class="${tone}"><dt>${label}</dt><dd>${value}</dd>${note && html`<dd><small>${note}</small></dd>`}</div>`;
  return html`<dl class="figures">${all.map(each)}</dl>`;
}

export const SHOWN_ONCE = 'Copy it now: it is not shown again.';

/** For a `Reveal`. One click selects a whole value. */
export function secret(advice: Content, ...values: string[]): Html {
  return html`<section class="secret"><p>${advice}</p>${values.map((value) => html`<pre tabindex="0">${value}</pre>`)}</section>`;
}

/** A page that has such a part is fetched again every few seconds, the whole of it, where scripts run. */
export function live(name: string, content: Content): Html {
  return html`<div id="live-${name}" data-live>${content}</div>`;
}
