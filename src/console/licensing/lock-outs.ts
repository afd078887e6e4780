/** What staff see and do when a customer cannot run: the refusals, the bound devices and the write-off of a loan. */
import { isRefusal } from '../../basics/refusals.ts';
import { type Content, type Html, html } from '../../http/pages/html.ts';
import type { Authorization } from '../../licensing/authorizations/authorizations.ts';
import type { Binding } from '../../licensing/bindings/bindings.ts';
import type { SeatRefusal } from '../../licensing/seats/refusal-routes.ts';
import type { Situation } from '../../licensing/seats/situation.ts';
import { MAY_RUN_ON } from '../../licensing/seats/write-off.ts';
import { dialog } from '../shell/forms.ts';
import { userLink } from '../shell/names.ts';
import type { Page } from '../shell/page.ts';
import { code, count, empty, panel, plural, table } from '../shell/parts.ts';
import { rowAction } from '../shell/records.ts';
import { type Action, Redirect } from '../shell/section.ts';
import { deadline, relative } from '../shell/times.ts';
import { seatBadge } from './situation.ts';

const CALLS = { acquire: 'To start', heartbeat: 'To go on', transfer: 'To take the seat over' };
const REASONS: Readonly<Record<string, string>> = {
  lease_conflict: 'No seat was free',
  binding_limit_reached: 'The limit of bound devices was reached',
  transfer_limit_reached: 'The licence had moved as often as it may',
  transfer_target_mismatch: 'The seat was being moved to another device',
  authorization_inactive: 'The licence was not active',
  version_not_covered: 'The licence does not cover this version',
  lease_revoked: 'It had been stopped',
  lease_expired: 'It had not renewed in time',
  lease_stale: 'Its lease was an old one',
  invalid_request: 'It asked for what the product does not allow',
};

export async function refusalsPanel(page: Page, list: 'authorizations' | 'pools'): Promise<Html> {
  const { refusals } = await page.read(`GET /admin/${list}/:id/refusals`, { params: page.id() });
  return panel(
    'Recent refusals',
    table(
      { rows: refusals },
      {
        Latest: (row) => relative(page.now, row.last_at),
        ...(list === 'pools' && { Member: (row: SeatRefusal) => userLink(row.user_id, row.user_name) }),
        Device: (row) => row.device_name || `Device ${row.device.slice(0, 6)}`,
        Asked: (row) => CALLS[row.call],
        'Refused because': ({ error }) => html`${REASONS[error]}<small>${code(error)}</small>`,
        Times: (row) => count(row.times),
      },
      empty('None', 'A program that is signed out, or cannot reach the server, does not show here.'),
    ),
  );
}

function unbindDialog(page: Page, { binding_id, device_name }: Binding, seat: Situation): Html {
  const name = device_name || 'the unnamed device';
  const isHolder = seat.binding_id === binding_id && seat.held_until;
  const wait = seat.borrowed ? 'its loan keeps the seat, unless you write it off,' : 'it keeps the seat';
  return dialog(page, {
    action: 'unbind',
    subject: binding_id,
    label: 'Unbind',
    about: name,
    title: `Unbind ${name}?`,
    text: html`That makes room for another device. ${isHolder && html`This one is stopped, but may be offline, so ${wait} until ${deadline(isHolder)}.`}`,
    tone: 'danger',
  });
}

/** Support can help the users whom it can open, who are the customers. */
export async function mayHelp(page: Page, { user_id: id }: Authorization): Promise<boolean> {
  return id === null || !isRefusal(await page.call('GET /admin/users/:id', { params: { id } }));
}

export async function devicesPanel(page: Page, seat: Situation, mayUnbind: boolean): Promise<Html> {
  const bindings = await page.list('GET /admin/authorizations/:id/bindings', {
    params: page.id(),
    cursorName: 'devices',
  });
  const devices = table(
    bindings,
    {
      Device: (row) => html`<strong>${row.device_name || 'An unnamed device'}</strong>`,
      Seat: (row) => (row.binding_id === seat.binding_id ? seatBadge(seat) : null),
      'Last used': (row) => relative(page.now, row.last_used_at),
      '': (row) => mayUnbind && unbindDialog(page, row, seat),
    },
    empty('None', 'A device is bound when it first takes the seat.'),
  );
  return panel('Bound devices', devices, { lead: `The licence allows ${plural(seat.max_devices, 'device')}.` });
}

const REASON = {
  name: 'reason',
  label: 'Reason',
  hint: 'It is kept for good, so leave personal details out.',
} as const;

/** Its subject is the loan that was shown, so a stale page cannot write off a later one. */
export function writeOffDialog(page: Page, { borrowed, held_until, generation }: Authorization): Content {
  if (!borrowed || !held_until) return undefined;
  return dialog(page, {
    action: 'write_off',
    subject: String(generation),
    label: 'Write off the loan',
    title: 'Write off the loan?',
    text: html`Do this for a device that is lost or broken, to free the seat before ${deadline(held_until)}. ${MAY_RUN_ON}`,
    submit: 'Write off',
    fields: [REASON],
    tone: 'danger',
  });
}

export const lockOutActions: Record<string, Action> = {
  unbind: rowAction('DELETE /admin/bindings/:id', 'The device is unbound.'),
  write_off: {
    done: 'The loan is written off.',
    async run(page) {
      const body = page.values([REASON]);
      const answer = await page.call('POST /admin/authorizations/:id/write-off', { params: page.id(), body });
      return isRefusal(answer) ? answer : new Redirect(page.here(), answer.detail);
    },
  },
};
