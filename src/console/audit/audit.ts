import { OMITTED } from '../../audit/details.ts';
import type { AuditEntry } from '../../audit/feature.ts';
import { isRefusal } from '../../basics/refusals.ts';
import { type Content, type Html, href, html } from '../../http/pages/html.ts';
import { filters } from '../shell/forms.ts';
import { findUserId, userLink } from '../shell/names.ts';
import type { Page } from '../shell/page.ts';
import { code, empty, link, path, table } from '../shell/parts.ts';
import { recordPages } from '../shell/records.ts';
import type { Screen, Section } from '../shell/section.ts';
import { moment } from '../shell/times.ts';

const LIST = { label: 'Audit log', path: '/console/audit' };
const MOST_LINKS = 4;

export const auditLink = (page: Page, about: string): Content =>
  page.may('GET /admin/audit') && html`<a class="button secondary" href="${href(LIST.path, { about })}">Audit log</a>`;

function who({ via, user_id, user_name, token_id, token_name, details }: AuditEntry): Html {
  if (via === 'command') return html`${String(details.system_user)}<small>At the server’s command line</small>`;
  const token = token_id ? `With the token ${token_name ?? token_id}` : 'With the server’s token';
  const name = user_name === null ? html`A deleted user, ${code(user_id ?? '')}` : userLink(user_id, user_name);
  return html`${name}<small>${via === 'web' ? 'In a browser' : token}</small>`;
}

function inWords(value: unknown): string {
  if (Array.isArray(value)) return value.map(inWords).join(', ');
  if (typeof value !== 'object' || value === null) return String(value);
  return `(${Object.entries(value)
    .map(([name, each]) => `${name}: ${inWords(each)}`)
    .join(', ')})`;
}

function what(page: Page, { action, about, details }: AuditEntry): Html {
  const fields = Object.entries(details)
    .filter(([name, value]) => name !== 'system_user' && !about.includes(String(value)))
    .map(([name, value]) => {
      if (value === OMITTED) return name;
      return `${name}: ${inWords(value)}`;
    });
  const summary = page.site.api.summaryOf(action)?.split(/[.:] /)[0];
  return html`<strong title="${action}">${summary ?? action}</strong><small>${fields.join(' · ')}</small>`;
}

async function auditTable(page: Page, user_id: string | undefined, whenEmpty: Html): Promise<Html> {
  const entries = await page.list('GET /admin/audit', { query: { user_id, about: page.query('about') } });
  const ids = entries.rows.flatMap(({ about }) => about.slice(0, MOST_LINKS));
  const records = await page.read('GET /console/names', { query: { ids } });
  function recordLink(id: string): Html {
    const record = records.find((each) => each.id === id);
    return html`<div>${record ? link(path`/console/${record.list}/${id}`, record.name) : code(id)}</div>`;
  }
  return table(
    entries,
    {
      When: (row) => moment(row.at),
      Who: who,
      What: (row) => what(page, row),
      About: ({ about }) => [
        about.slice(0, MOST_LINKS).map(recordLink),
        about.length > MOST_LINKS && html`<small>and ${about.length - MOST_LINKS} more</small>`,
      ],
    },
    whenEmpty,
  );
}

async function showAll(page: Page): Promise<Screen> {
  const name = page.query('user_id');
  const found = name && (await findUserId(page, name));
  const isNarrowed = name || page.query('about');
  return {
    title: LIST.label,
    lead: 'Every change that staff or their tokens made, the newest first. No entry can be changed or removed.',
    body: [
      filters<'GET /admin/audit'>(page, [
        { name: 'user_id', label: 'Who', placeholder: 'A name or an id' },
        { name: 'about', label: 'About', placeholder: 'An id or an order' },
      ]),
      await auditTable(page, isRefusal(found) ? name : found, empty(isNarrowed ? 'Nothing matches' : 'No changes yet')),
    ],
  };
}

export const audit: Section = recordPages({ list: LIST, group: 'Access', showAll });
