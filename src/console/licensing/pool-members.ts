/** Who may use a pool's seats, and who is using them. */

import { invalid, isRefusal } from '../../basics/refusals.ts';
import type { Html } from '../../http/pages/html.ts';
import { dialog } from '../shell/forms.ts';
import { findUserId, userLink } from '../shell/names.ts';
import type { Page } from '../shell/page.ts';
import { code, empty, link, panel, path, table } from '../shell/parts.ts';
import type { Action } from '../shell/section.ts';
import { relative } from '../shell/times.ts';
import { poolSeatStatus } from './situation.ts';
import { memberTable, teamActions } from './team.ts';

/** Each name is looked up by itself. The API takes more at once, by id. */
const MAX_NAMES = 200;

export async function seatTable(page: Page): Promise<Html> {
  return table(
    await page.list('GET /admin/pools/:id/seats', { params: page.id(), cursorName: 'seats' }),
    {
      Seat: (row) => link(path`/console/authorizations/${row.authorization_id}`, code(row.authorization_id)),
      Status: poolSeatStatus,
      'Held by': (row) => userLink(row.user_id, row.user_name),
      Device: (row) => row.device_name,
      'Lease ends': (row) => row.held_until && relative(page.now, row.held_until),
    },
    empty('No seats', 'Resize the pool to give it some.'),
  );
}

export async function membersPanel(page: Page): Promise<Html> {
  const members = await memberTable(page, 'admin', (row) => userLink(row.user_id, row.user_name));
  const tools = dialog(page, {
    action: 'add',
    label: 'Add members',
    submit: 'Add',
    fields: [{ name: 'names', label: 'User names', type: 'lines', hint: `One on each line, up to ${MAX_NAMES}.` }],
  });
  return panel('Members', members, { tools });
}

export const memberActions: Record<string, Action> = {
  add: {
    done: 'They are members.',
    async run(page) {
      const lines = (page.text('names') ?? '').split(/[\r\n]/).map((line) => line.trim());
      const names = new Set(lines.filter(Boolean));
      if (names.size === 0 || names.size > MAX_NAMES) {
        return invalid(`names must have 1 to ${MAX_NAMES} lines`);
      }
      const member_ids: string[] = [];
      for (const name of names) {
        const id = await findUserId(page, name);
        if (isRefusal(id)) return id;
        member_ids.push(id);
      }
      return page.call('POST /admin/pools/:id/members', { params: page.id(), body: { member_ids } });
    },
  },
  ...teamActions,
};
