import { html } from '../../http/pages/html.ts';
import { dialog } from '../shell/forms.ts';
import type { Page } from '../shell/page.ts';
import { badge, code, panel, secret } from '../shell/parts.ts';
import { recordPages } from '../shell/records.ts';
import type { Screen, Section } from '../shell/section.ts';
import { day } from '../shell/times.ts';

const LIST = { label: 'Proof keys', path: '/console/proof-keys' };

async function show(page: Page): Promise<Screen> {
  const { keys } = await page.read('GET /admin/proof-keys');
  return {
    title: LIST.label,
    lead: html`Put a public key into your program's ${code('proofKeys')}, and no other server can unlock it.`,
    tools: dialog(page, {
      action: 'rotate',
      subject: keys[0]?.kid,
      label: 'Rotate',
      title: 'Make a new key?',
      text: 'Released programs keep working: an older key still signs for those that have it built in.',
      tone: 'primary',
    }),
    body: keys.map(({ kid, public_key: { kty, crv, x }, created_at }, age) =>
      panel(
        html`Key of ${day(created_at)} ${age === 0 ? badge('newest', 'good') : badge('older')}`,
        secret(html`The public key of ${code(kid)}. One click selects it.`, JSON.stringify({ kty, crv, x })),
        {
          tools:
            age > 0 &&
            dialog(page, {
              action: 'retire',
              subject: kid,
              label: 'Retire',
              title: 'Retire this key?',
              text: 'Every program that trusts no other key stops working. This cannot be undone.',
              tone: 'danger',
            }),
        },
      ),
    ),
  };
}

export const proofKeys: Section = recordPages({
  list: LIST,
  group: 'Licensing',
  showAll: show,
  listActions: {
    rotate: {
      done: 'The key is made. Ship it in your next version.',
      run: (page) => page.call('POST /admin/proof-keys'),
    },
    retire: {
      done: 'The key is destroyed.',
      run: (page) => page.call('DELETE /admin/proof-keys/:kid', { params: { kid: page.visit.field('subject') } }),
    },
  },
});
