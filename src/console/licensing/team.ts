/** A pool's members, invitations and keys, as its managers and staff both see them. */
import { isRefusal } from '../../basics/refusals.ts';
import { type Content, type Html, html } from '../../http/pages/html.ts';
import { findApplication } from '../../identity/applications.ts';
import type { Member } from '../../licensing/pools/members.ts';
import type { Pool } from '../../licensing/pools/pools.ts';
import { button, dialog } from '../shell/forms.ts';
import type { Page } from '../shell/page.ts';
import { badge, empty, panel, SHOWN_ONCE, secret, table } from '../shell/parts.ts';
import { type Action, Redirect, Reveal } from '../shell/section.ts';
import { day, moment } from '../shell/times.ts';

function memberButtons(page: Page, { user_id: subject, user_name: about, manager }: Member): Content {
  return [
    button(page, {
      action: manager ? 'demote' : 'promote',
      subject,
      about,
      label: manager ? 'Make member' : 'Make manager',
    }),
    dialog(page, {
      action: 'remove',
      subject,
      about,
      label: 'Remove',
      title: `Remove ${about}?`,
      text: 'Their running copies stop. A seat that they hold offline stays taken until its lease ends.',
      tone: 'danger',
    }),
  ];
}

export async function memberTable(
  page: Page,
  as: 'admin' | 'auth',
  nameOf: (member: Member) => Content,
): Promise<Html> {
  return table(
    await page.list(`GET /${as}/pools/:id/members`, { params: page.id(), cursorName: 'members' }),
    { Name: nameOf, Role: (row) => badge(row.manager ? 'manager' : 'member'), '': (row) => memberButtons(page, row) },
    empty('No members yet', 'Only members can take a seat.'),
  );
}

const INVITEE = {
  name: 'email',
  label: 'Email address',
  optional: true,
  hint: 'Leave it empty for a link to pass on yourself.',
} as const;

export async function invitationsPanel(page: Page): Promise<Html> {
  const invitations = table(
    await page.list('GET /auth/pools/:id/invitations', { params: page.id(), cursorName: 'invitations' }),
    {
      For: (row) => row.email ?? 'Whoever has the link',
      'Works until': (row) => moment(row.expires_at),
      '': (row) => button(page, { action: 'withdraw', subject: row.invitation_id, label: 'Withdraw', tone: 'danger' }),
    },
    empty('None are open', 'Each link lets one person join.'),
  );
  const invite = { action: 'invite', label: 'Invite someone' };
  const tools = page.site.services.settings.mail
    ? dialog(page, { ...invite, submit: 'Invite', fields: [INVITEE] })
    : button(page, invite);
  return panel('Invitations', invitations, { tools });
}

export async function keysPanel(page: Page, { application_id }: Pool): Promise<Content> {
  const application = await findApplication(page.site.services.db, application_id);
  const takesKeys = !isRefusal(application) && application.allow_keys;
  const list = await page.list('GET /auth/pools/:id/keys', { params: page.id(), cursorName: 'keys' });
  if (!takesKeys && list.rows.length === 0) return undefined;
  const keys = table(
    list,
    {
      Name: (row) => row.name,
      Created: (row) => day(row.created_at),
      '': ({ key_id: subject, name }) =>
        dialog(page, {
          action: 'revoke',
          subject,
          about: name,
          label: 'Revoke',
          title: `Revoke ${name}?`,
          text: 'Every machine that uses it stops.',
          tone: 'danger',
        }),
    },
    empty('No keys'),
  );
  const fields = [{ name: 'name', label: 'Name', placeholder: 'Render farm' }];
  const tools = takesKeys && dialog(page, { action: 'key', label: 'New key', submit: 'Create', fields });
  return panel('Keys', keys, { lead: 'For machines that nobody signs in on. A key can only take seats.', tools });
}

const about = <Name extends string>(page: Page, name: Name) =>
  ({ ...page.id(), [name]: page.visit.field('subject') }) as Record<Name | 'id', string>;

const setManager = (manager: boolean, done: string): Action => ({
  done,
  run: (page) =>
    page.call('PATCH /auth/pools/:id/members/:user_id', { params: about(page, 'user_id'), body: { manager } }),
});

export const teamActions: Record<string, Action> = {
  promote: setManager(true, 'They now manage the pool too.'),
  demote: setManager(false, 'They no longer manage the pool.'),
  remove: {
    done: 'The member is removed.',
    run: (page) => page.call('DELETE /auth/pools/:id/members/:user_id', { params: about(page, 'user_id') }),
  },
  invite: {
    done: 'The invitation is made.',
    async run(page) {
      const made = await page.call('POST /auth/pools/:id/invitations', {
        params: page.id(),
        body: page.values([INVITEE]),
      });
      if (isRefusal(made)) return made;
      if (!made.url) return new Redirect(page.here(), 'The invitation is on its way.');
      return new Reveal(
        secret(html`It lets one person join, until ${moment(made.expires_at)}. ${SHOWN_ONCE}`, made.url),
      );
    },
  },
  withdraw: {
    done: 'The invitation is withdrawn.',
    run: (page) =>
      page.call('DELETE /auth/pools/:id/invitations/:invitation_id', { params: about(page, 'invitation_id') }),
  },
  key: {
    done: 'The key is made.',
    async run(page) {
      const made = await page.call('POST /auth/pools/:id/keys', {
        params: page.id(),
        body: { name: page.text('name') },
      });
      return isRefusal(made) ? made : new Reveal(secret(SHOWN_ONCE, made.key));
    },
  },
  revoke: {
    done: 'The key is revoked.',
    run: (page) => page.call('DELETE /auth/pools/:id/keys/:key_id', { params: about(page, 'key_id') }),
  },
};
