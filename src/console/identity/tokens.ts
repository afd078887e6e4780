import { isRefusal } from '../../basics/refusals.ts';
import { SCOPES, type Scope } from '../../http/caller.ts';
import { type Content, type Html, html } from '../../http/pages/html.ts';
import { ROLE_SCOPES } from '../../identity/roles.ts';
import type { Token } from '../../identity/tokens.ts';
import type { User } from '../../identity/users.ts';
import type { Choice, Control, ControlOf } from '../shell/controls.ts';
import { dialog } from '../shell/forms.ts';
import { findUserId, readApplications, userLink } from '../shell/names.ts';
import type { Page, Rows } from '../shell/page.ts';
import { badge, code, empty, panel, SHOWN_ONCE, secret, table } from '../shell/parts.ts';
import { recordAction, recordPages, rowAction } from '../shell/records.ts';
import { type Action, Reveal, type Section } from '../shell/section.ts';
import { day } from '../shell/times.ts';

const LIST = { label: 'Tokens', path: '/console/tokens' };

const PURPOSES: Readonly<Record<Scope, string>> = {
  'license:read': 'Read the user’s licences',
  'license:activate': 'Redeem codes and hold seats',
  reservations: 'Reserve beds and submit jobs',
  locks: 'Take and watch the user’s locks',
  'fence:check': 'Check fencing tokens',
  orders: 'Issue codes and refund orders, as a shop does',
  support: 'Read licences, and help customers who are locked out',
  admin: 'Manage everything',
};

const LIFETIMES = [30, 90, 365].map((days) => [String(days * 86_400), `After ${days} days`] as const);

const NAME = { name: 'name', label: 'Name', placeholder: 'What it is for' } satisfies ControlOf<'POST /admin/tokens'>;
const limits = (applications: readonly Choice[] = []) =>
  [
    {
      name: 'application_id',
      label: 'Application',
      optional: true,
      choices: [['', 'None'], ...applications],
      hint: 'The license: scopes need one.',
    },
    { name: 'ttl_seconds', label: 'Expires', type: 'number', optional: true, choices: [['', 'Never'], ...LIFETIMES] },
  ] satisfies ControlOf<'POST /admin/tokens'>[];

export async function tokenDialog(page: Page, user?: User): Promise<Html> {
  const { choices } = await readApplications(page);
  const scopes = user ? ROLE_SCOPES[user.role] : SCOPES;
  const fields: Control[] = [
    ...(user ? [] : [{ name: 'user', label: 'User', value: page.visitor.name, hint: 'The token acts as this user.' }]),
    NAME,
    ...scopes.map((scope): Control => ({ name: scope, label: scope, type: 'checkbox', hint: PURPOSES[scope] })),
    ...limits(choices),
  ];
  const tone = user ? 'secondary' : 'primary';
  return dialog(page, { action: 'token', subject: user?.user_id, label: 'New token', submit: 'Create', tone, fields });
}

function makerOf({ created_by, created_by_name }: Token): Content {
  if (!created_by) return null;
  return created_by_name ? userLink(created_by, created_by_name) : 'A deleted user';
}

/** Without `user`, each row names its own. */
async function tokenRows(page: Page, tokens: Rows<Token>, user?: User): Promise<Html> {
  const names = new Map<string, string>();
  for (const id of new Set(user ? [] : tokens.rows.map(({ user_id }) => user_id))) {
    const owner = await page.call('GET /admin/users/:id', { params: { id } });
    if (!isRefusal(owner)) names.set(id, owner.name);
  }
  const expiry = ({ expires_at }: Token): Html | string => {
    if (expires_at === null) return 'Never';
    return Date.parse(expires_at) > page.now ? day(expires_at) : badge('expired');
  };
  const text = 'Whatever uses it is refused from now on. This cannot be undone.';
  return table(
    tokens,
    {
      Name: ({ name }) => html`<strong>${name}</strong>`,
      ...(!user && { User: ({ user_id }: Token) => userLink(user_id, names.get(user_id) ?? null) }),
      Scopes: ({ scopes }) => code(scopes.join(' ')),
      'Made by': makerOf,
      Created: ({ created_at }) => day(created_at),
      Expires: expiry,
      '': ({ token_id: subject, name }) =>
        dialog(page, {
          action: 'revoke',
          subject,
          label: 'Revoke',
          about: name,
          title: `Revoke ${name}?`,
          text,
          tone: 'danger',
        }),
    },
    empty('No tokens', 'A token lets a script, a shop or a CI job call the API with no sign-in.'),
  );
}

export async function tokenTable(page: Page, user?: User): Promise<Html> {
  const query = { user_id: user?.user_id };
  return tokenRows(page, await page.list('GET /admin/tokens', { query, cursorName: 'tokens' }), user);
}

/** Nothing, where there are none. Its page has the actions `revoke` and `revoke_made`. */
export async function madeForOthersPanel(page: Page, { user_id, name, disabled }: User): Promise<Content> {
  const tokens = await page.list('GET /admin/tokens', { query: { made_for_others_by: user_id }, cursorName: 'made' });
  if (tokens.rows.length === 0) return undefined;
  const tools = dialog(page, {
    action: 'revoke_made',
    label: 'Revoke all',
    title: `Revoke every token that ${name} made for others?`,
    text: 'The shops, scripts and CI jobs that use them are refused until they get new ones. This cannot be undone.',
    tone: 'danger',
  });
  const lead = `${name} has seen these, and they ${disabled ? 'still work' : 'go on working if you disable or delete the user'}.`;
  return panel('Tokens made for others', await tokenRows(page, tokens), { lead, tools });
}

export const revokeMadeAction: Action = recordAction(
  'DELETE /admin/users/:id/tokens-for-others',
  'The tokens are revoked.',
);

export const tokenActions: Record<string, Action> = {
  token: {
    done: 'The token is made.',
    async run(page) {
      const user_id = page.text('subject') ?? (await findUserId(page, page.text('user') ?? ''));
      if (isRefusal(user_id)) return user_id;
      const scopes = SCOPES.filter((scope) => page.checked(scope));
      const made = await page.call('POST /admin/tokens', {
        body: { user_id, scopes, ...page.values([NAME, ...limits()]) },
      });
      return isRefusal(made) ? made : new Reveal(secret(SHOWN_ONCE, made.access_token));
    },
  },
  revoke: rowAction('DELETE /admin/tokens/:id', 'The token is revoked.'),
};

export const tokens: Section = recordPages({
  list: LIST,
  group: 'Access',
  listActions: tokenActions,
  showAll: async (page) => ({
    title: 'Tokens',
    lead: 'Those that admins have issued. A sign-in’s own tokens end with that sign-in.',
    tools: await tokenDialog(page),
    body: await tokenTable(page),
  }),
});
