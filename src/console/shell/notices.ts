/** What an action tells the page that follows it. Only the sign-in that acted can read that, so no link puts words on a page. */
import { randomUUID } from 'node:crypto';
import { seal, unseal } from '../../basics/seal.ts';
import { sealingKey } from '../../http/pages/form-store.ts';
import { type Content, href, html, restoreHtml } from '../../http/pages/html.ts';
import { success } from '../../http/pages/parts.ts';
import type { Page } from './page.ts';
import { relative } from './times.ts';

const SECRET_WAITS_SECONDS = 600;
/** An older notice, as after a reload or Back, says how old it is: it may no longer be so. */
const RECENT_MS = 10_000;
const SHOWN_BEFORE = html`<p class="notice">Its secret was shown once, and cannot be shown again.</p>`;

const nameFor = ({ visit }: Page, what: string): string => `${what} ${visit.cookie('sign_in')}`;

/** `path`, with a query that makes its page say `words` and reveal `secret`. */
export async function withNotice(page: Page, path: string, words: string, secret?: Content): Promise<string> {
  const { pathname, searchParams } = new URL(path, 'http://localhost');
  const done = seal(sealingKey(nameFor(page, 'notice')), `${page.now} ${words}`).toString('base64url');
  const reveal = secret ? randomUUID() : undefined;
  if (reveal) await page.site.store.put(nameFor(page, reveal), html`${secret}`.toString(), SECRET_WAITS_SECONDS);
  return href(pathname, { ...Object.fromEntries(searchParams), done, reveal });
}

/**
 * A browser drops an answer that a second click overtakes, so sending a secret does not use it up. The answer sets a
 * cookie, and the secret is deleted once that cookie comes back.
 */
async function takeSecret(page: Page, id: string): Promise<Content> {
  const { visit, site } = page;
  const received = visit.cookie('revealed');
  if (received) await site.store.delete(nameFor(page, received));
  const markup = await site.store.get(nameFor(page, id));
  if (markup === undefined) return SHOWN_BEFORE;
  visit.setCookie('revealed', id);
  return html`<div data-once>${restoreHtml(markup)}</div>`;
}

export async function readNotices(page: Page): Promise<Content> {
  const sealed = Buffer.from(page.visit.query('done'), 'base64url');
  const [, at, words] = /^(\d+) (.*)$/s.exec(unseal(sealingKey(nameFor(page, 'notice')), sealed) ?? '') ?? [];
  if (!words) return undefined;
  const age = page.now - Number(at) > RECENT_MS && html`${relative(page.now, Number(at))}: `;
  const reveal = page.query('reveal');
  return [success([age, words]), reveal && (await takeSecret(page, reveal))];
}
