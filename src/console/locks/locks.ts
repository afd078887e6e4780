import { html } from '../../http/pages/html.ts';
import { filters } from '../shell/forms.ts';
import { userLink } from '../shell/names.ts';
import type { Page } from '../shell/page.ts';
import { code, empty, live, table } from '../shell/parts.ts';
import type { Screen, Section } from '../shell/section.ts';
import { relative } from '../shell/times.ts';

const LIST = { label: 'Held locks', path: '/console/locks' };

async function show(page: Page): Promise<Screen> {
  const isAdmin = page.visitor.role === 'admin';
  const prefix = page.query('prefix');
  const held = table(
    await page.list('GET /console/locks', { query: { prefix } }),
    {
      Name: ({ name }) => html`<strong>${name}</strong>`,
      ...(isAdmin && { User: ({ user_id, user_name }) => userLink(user_id, user_name) }),
      Token: ({ token }) => code(`${token}`),
      Value: ({ value }) => value,
      Granted: ({ granted_at }) => relative(page.now, granted_at),
      'Ends unless renewed': ({ expires_at }) => relative(page.now, expires_at),
    },
    prefix
      ? empty('No held lock has a name that begins so')
      : empty('No lock is held', html`Try ${code('leasehold lock example -- sleep 60')}.`),
  );
  return {
    title: LIST.label,
    lead: isAdmin && "Each user has their own names. To take a lock from its holder, revoke the holder's API token.",
    body: [filters<'GET /console/locks'>(page, [{ name: 'prefix', label: 'Name begins with' }]), live('locks', held)],
  };
}

export const locks: Section = {
  roles: ['member', 'admin'],
  navigation: [{ ...LIST, group: 'Locks' }],
  routes: [{ path: LIST.path, show }],
};
