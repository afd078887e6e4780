/** A customer's devices: which one has the seat, and renaming, unbinding or losing one. */
import { isRefusal } from '../../basics/refusals.ts';
import { type Content, type Html, html } from '../../http/pages/html.ts';
import type { Binding } from '../../licensing/bindings/bindings.ts';
import type { Situation } from '../../licensing/seats/situation.ts';
import { seatBadge, seatNotice } from '../licensing/situation.ts';
import type { AnswerOf } from '../shell/calls.ts';
import { dialog } from '../shell/forms.ts';
import type { Page } from '../shell/page.ts';
import { empty, table } from '../shell/parts.ts';
import { type Action, Redirect } from '../shell/section.ts';
import { deadline, deadlineText, relative } from '../shell/times.ts';
import type { Licence } from './operations.ts';

const NAME = { name: 'device_name', label: 'Name' } as const;

const nameOf = ({ device_name }: Binding): string => device_name || 'Unnamed device';

/** The subject is the device's binding, or a sign-in on it. */
export function lostDialog(page: Page, subject: string, name: string): Html {
  return dialog(page, {
    action: 'lost',
    subject,
    label: 'Lost',
    about: name,
    title: `Is ${name} lost or stolen?`,
    text: 'It is unbound from your licences and signed out. So is every other browser and command line. Programs that have run on your other devices carry on.',
    submit: 'Sign it out and unbind it',
    tone: 'danger',
  });
}

function effectOfUnbinding({ binding_id }: Binding, seat: Situation): Content {
  if (seat.binding_id !== binding_id || !seat.held_until) return undefined;
  if (!seat.borrowed) return 'The program stops there shortly, so save your work first.';
  return html`It has borrowed the seat. If it stays offline, no other device can run before ${deadline(seat.held_until)}, so return the seat there first if you can.`;
}

function buttons(page: Page, { application_id }: Licence, binding: Binding, seat: Situation): Content {
  const [about, subject] = [nameOf(binding), binding.binding_id];
  const fields = [{ ...NAME, value: binding.device_name }];
  return [
    dialog(page, { action: 'rename', subject, about, label: 'Rename', title: `Rename ${about}`, fields }),
    dialog(page, {
      action: 'unbind',
      subject: `${application_id} ${subject}`,
      about,
      label: 'Unbind',
      title: `Unbind ${about}?`,
      text: html`This makes room for another device. ${effectOfUnbinding(binding, seat)}`,
      tone: 'danger',
    }),
    lostDialog(page, subject, about),
  ];
}

export async function seatAndDevices(page: Page, licence: Licence): Promise<Content> {
  const { authorization_id, application_id: applicationId, application } = licence;
  const seat = await page.read('GET /authorizations/:id/seat', { params: { id: authorization_id }, applicationId });
  const bindings = await page.list('GET /auth/bindings', {
    query: { authorization_id },
    applicationId,
    cursorName: authorization_id,
  });
  const devices = table(
    bindings,
    {
      Device: (row) => html`<strong>${nameOf(row)}</strong>`,
      'Last used': (row) =>
        row.binding_id === seat.binding_id ? seatBadge(seat) : relative(page.now, row.last_used_at),
      '': (row) => buttons(page, licence, row, seat),
    },
    empty('No device is bound', `Sign in to ${application} on a computer, and it will show here.`),
  );
  const isUntaken = !seat.held_until && !seat.blocked_by && !seat.recovery_until;
  if (bindings.rows.length > 0) return [seatNotice(seat), devices];
  return isUntaken && !seat.transfer_pending ? devices : seatNotice(seat);
}

function afterLoss({ seats, still_bound }: AnswerOf<'POST /console/devices/:id/loss'>): string {
  if (still_bound)
    return 'The device is signed out and stopped. It stays bound, since the licence has moved as often as it may. Ask support to unbind it.';
  const stopped = seats.filter((seat) => seat.stopped);
  const waits = [...stopped.map((seat) => seat.held_until), ...seats.map((seat) => seat.recovery_until)];
  const freeAt = waits
    .filter((at) => at !== null)
    .sort()
    .at(-1);
  const sooner = stopped.some((seat) => seat.borrowed) ? ', or sooner if support writes its loan off' : '';
  const done = 'The device is unbound and signed out.';
  if (freeAt) return `${done} Another device can run from ${deadlineText(freeAt)}${sooner}.`;
  return seats.every((seat) => seat.held_until || seat.blocked_by) ? done : `${done} Another device can run now.`;
}

export const deviceActions: Record<string, Action> = {
  rename: {
    done: 'The device is renamed.',
    run: (page) => page.call('PATCH /console/devices/:id', { params: page.subject(), body: page.values([NAME]) }),
  },
  unbind: {
    done: 'The device is unbound.',
    run(page) {
      const [applicationId, binding_id = ''] = page.visit.field('subject').split(' ');
      return page.call('DELETE /auth/bindings/:binding_id', { params: { binding_id }, applicationId });
    },
  },
  lost: {
    done: 'The device is unbound and signed out.',
    async run(page) {
      const body = { keep_sign_in_id: page.visitor.signInId };
      const loss = await page.call('POST /console/devices/:id/loss', { params: page.subject(), body });
      return isRefusal(loss) ? loss : new Redirect(page.here(), afterLoss(loss));
    },
  },
};
