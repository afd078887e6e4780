/** What an action tells the page that follows it. Only the sign-in that acted can read that, so no link puts words on a page. */
import { seal, unseal } from '../../basics/seal.ts';
import { sealingKey } from '../../http/pages/form-store.ts';
import { type Content, href, html } from '../../http/pages/html.ts';
import { success } from '../../http/pages/parts.ts';
import { keepSecret, takeSecret } from '../../http/pages/reveal.ts';
import type { Page } from './page.ts';
import { relative } from './times.ts';

/** An older notice, as after a reload or Back, says how old it is: it may no longer be so. */
const RECENT_MS = 10_000;
const SHOWN_BEFORE = html`<p class="notice">Its secret was shown once, and cannot be shown again.</p>`;

const keyOf = ({ visit }: Page): Buffer => sealingKey(`notice ${visit.cookie('sign_in')}`);

/** `path`, with a query that makes its page say `words` and reveal `secret`. */
export async function withNotice(page: Page, path: string, words: string, secret?: Content): Promise<string> {
  const { pathname, searchParams } = new URL(path, 'http://localhost');
  const done = seal(keyOf(page), `${page.now} ${words}`).toString('base64url');
  const reveal = secret ? await keepSecret(page.site.store, page.visit, secret) : undefined;
  return href(pathname, { ...Object.fromEntries(searchParams), done, reveal });
}

export async function readNotices(page: Page): Promise<Content> {
  const sealed = Buffer.from(page.visit.query('done'), 'base64url');
  const [, at, words] = /^(\d+) (.*)$/s.exec(unseal(keyOf(page), sealed) ?? '') ?? [];
  if (!words) return undefined;
  const age = page.now - Number(at) > RECENT_MS && html`${relative(page.now, Number(at))}: `;
  const reveal = page.query('reveal');
  return [success([age, words]), reveal && ((await takeSecret(page.site.store, page.visit, reveal)) ?? SHOWN_BEFORE)];
}
