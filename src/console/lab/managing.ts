/** Owning a bed, closing it and taking it back. */
import { hashSecret } from '../../basics/secrets.ts';
import type { BedView } from '../../beds/board/board.ts';
import { type Content, type Html, html } from '../../http/pages/html.ts';
import type { LeaseView } from '../../reservations/context/views.ts';
import type { ControlOf } from '../shell/controls.ts';
import { button, dialog } from '../shell/forms.ts';
import type { Page } from '../shell/page.ts';
import { code } from '../shell/parts.ts';
import type { Action } from '../shell/section.ts';
import { mayManage } from './parts.ts';

const REASON = {
  name: 'reason',
  label: 'Reason',
  hint: 'It is kept on record, and the holder can read it.',
} satisfies ControlOf<'POST /beds/force_release'>;
const MAINTENANCE = [
  { name: 'reason', label: 'Reason', hint: 'Every member can read it.' },
  { name: 'stop_jobs', label: "Refuse the present holder's new jobs", type: 'checkbox' },
] satisfies ControlOf<'POST /beds/maintenance'>[];

const FAULT = { ...REASON, label: 'What is wrong', hint: 'Every member can read it.' };

export function forceRelease(page: Page, bed: BedView, { run }: LeaseView): Html {
  return dialog(page, {
    action: 'force_release',
    subject: run,
    label: 'Force release',
    title: `Take ${bed.name} back?`,
    text: html`${code(run)} loses it at once, and no more of its jobs are sent. If the bed has changed hands, nothing happens.`,
    tone: 'danger',
    fields: [REASON],
  });
}

function ownerButton(page: Page, bed: BedView): Content {
  if (bed.ownership === 'none') {
    return (
      bed.state !== 'removed' &&
      dialog(page, {
        action: 'register',
        label: 'Become its owner',
        title: `Do you look after ${bed.name}?`,
        text: 'This does not reserve it. Its owner sees who holds it, can take it back, and can start maintenance.',
      })
    );
  }
  return (
    mayManage(page, bed) &&
    dialog(page, {
      action: 'unregister',
      subject: bed.owner?.user_id,
      label: bed.ownership === 'yours' ? 'Stop being its owner' : 'Remove owner',
      title: `Leave ${bed.name} without an owner?`,
      text: 'Any member can then become its owner.',
    })
  );
}

function maintenanceButton(page: Page, { maintenance, quarantine }: BedView): Html {
  if (maintenance || quarantine) {
    const subject = hashSecret(JSON.stringify([maintenance, quarantine]));
    return button(page, { action: 'reopen', subject, label: maintenance ? 'End maintenance' : 'End quarantine' });
  }
  return dialog(page, {
    action: 'close',
    label: 'Start maintenance',
    text: 'The present holder may finish. Then only the owner or an admin can reserve it.',
    fields: MAINTENANCE,
  });
}

function reportDialog(page: Page): Html {
  return dialog(page, {
    action: 'report',
    label: 'Report a fault',
    text: 'The bed is quarantined, and waiters go to other beds. You keep it until you release it.',
    fields: [FAULT],
  });
}

export function managingButtons(page: Page, bed: BedView): Content {
  return [
    !bed.quarantine && bed.leases.some(({ mine }) => mine) && reportDialog(page),
    mayManage(page, bed) && bed.state !== 'removed' && maintenanceButton(page, bed),
    ownerButton(page, bed),
  ];
}

export const managingActions: Record<string, Action> = {
  force_release: {
    done: 'The bed is taken back, and your reason is on record.',
    run: (page) =>
      page.call('POST /beds/force_release', {
        body: {
          bed: page.query('name'),
          reason: page.visit.field(REASON.name),
          expected_run: page.visit.field('subject'),
        },
      }),
  },
  close: {
    done: 'The bed is in maintenance.',
    run: (page) =>
      page.call('POST /beds/maintenance', { body: { bed: page.query('name'), ...page.values(MAINTENANCE) } }),
  },
  reopen: {
    done: 'The bed is open to everyone again.',
    run: (page) => page.call('POST /beds/maintenance', { body: { bed: page.query('name'), reason: null } }),
  },
  register: {
    done: 'You are its owner. That does not reserve it.',
    run: (page) => page.call('POST /beds/register', { body: { bed: page.query('name') } }),
  },
  unregister: {
    done: 'The bed has no owner now.',
    run: (page) => page.call('POST /beds/unregister', { body: { bed: page.query('name') } }),
  },
  report: {
    done: 'The bed is quarantined.',
    run: (page) =>
      page.call('POST /beds/report', { body: { bed: page.query('name'), reason: page.visit.field(FAULT.name) } }),
  },
};
