/** Reserving a bed, queueing for one and releasing it, from the board or the bed's page. */
import { isRefusal } from '../../basics/refusals.ts';
import type { BedView } from '../../beds/board/board.ts';
import { byRun } from '../../beds/wording.ts';
import { type Content, type Html, html } from '../../http/pages/html.ts';
import { isRunningCommand } from '../../reservations/context/views.ts';
import type { BodyOf } from '../shell/calls.ts';
import type { ControlOf } from '../shell/controls.ts';
import { button, dialog } from '../shell/forms.ts';
import type { Page } from '../shell/page.ts';
import { type Action, Redirect } from '../shell/section.ts';
import { bedPath, mayManage } from './parts.ts';

/** A person keeps their place with the page closed, for the longest wait that there is. */
const QUEUEING = { wait_seconds: 86_400, detached: true };
const QUEUED =
  'You are in the queue, for up to a day. You can close this page: the bed is reserved when your turn comes.';

const LABEL = {
  name: 'label',
  label: 'What for',
  optional: true,
  hint: 'You, its owner and admins can read it.',
} satisfies ControlOf<'POST /beds/acquire'>;
const MATCH = {
  name: 'match',
  label: 'Labels',
  optional: true,
  placeholder: 'board in (rpi4,rpi5), rev!=v2',
  hint: 'Leave it empty for any bed at all.',
} satisfies ControlOf<'POST /beds/acquire'>;
const WAIT = { name: 'wait', label: 'Join the queue if none is free', type: 'checkbox', value: true } as const;

function isOpenTo(page: Page, bed: BedView): boolean {
  if (bed.state === 'removed' || bed.state === 'restricted') return false;
  return mayManage(page, bed) || !(bed.maintenance || bed.quarantine);
}

export function reserveButton(page: Page, { name }: BedView, tone: 'primary' | 'secondary'): Html {
  return button(page, { action: 'reserve', subject: name, about: name, label: 'Reserve', tone });
}

export function reserveOrQueue(page: Page, bed: BedView, isWaiting: boolean): Content {
  if (isWaiting || !isOpenTo(page, bed) || bed.leases.some(({ mine }) => mine)) return undefined;
  const isTaken = bed.leases.length + bed.draining.length > 0 || bed.state === 'queued' || bed.state === 'cleaning';
  if (!isTaken) return reserveButton(page, bed, 'primary');
  return dialog(page, {
    action: 'queue',
    subject: bed.name,
    label: 'Join the queue',
    text: 'The bed is reserved for you when your turn comes, and stays so until you release it.',
    tone: 'primary',
    fields: [LABEL],
  });
}

export function reserveAnyDialog(page: Page, selector: string | undefined): Html {
  return dialog(page, {
    action: 'reserve_any',
    label: 'Reserve any',
    title: 'Reserve any bed that matches',
    submit: 'Reserve',
    tone: 'primary',
    fields: [{ ...MATCH, value: selector }, LABEL, WAIT],
  });
}

export function releaseButtons(page: Page, { name, leases }: BedView): Content {
  return byRun(leases.filter(({ mine }) => mine)).map(({ first }) =>
    dialog(page, {
      action: 'release',
      subject: `${first.run} ${name}`,
      about: name,
      label: 'Release',
      title: `Release ${name}?`,
      text: isRunningCommand(first)
        ? html`<strong>This stops the command that ${first.run} is running on it.</strong>`
        : 'Finish your work on it first: the next in line may get it at once.',
    }),
  );
}

function acquiring(bodyOf: (page: Page) => BodyOf<'POST /beds/acquire'>): Action {
  return {
    done: 'You hold this bed until you release it.',
    async run(page) {
      const run = await page.call('POST /beds/acquire', { body: { ...bodyOf(page), ...page.values([LABEL]) } });
      if (isRefusal(run)) return run;
      const [bed] = run.beds;
      return bed ? new Redirect(bedPath(bed.name)) : new Redirect(page.here(), QUEUED);
    },
  };
}

export const reservingActions = {
  reserve: acquiring((page) => ({ bed: page.subject().id })),
  queue: acquiring((page) => ({ bed: page.subject().id, ...QUEUEING })),
  reserve_any: acquiring((page) => {
    const selector = page.text(MATCH.name);
    return { ...(selector ? { match: [selector] } : { need: {} }), ...(page.checked(WAIT.name) && QUEUEING) };
  }),
  release: {
    done: 'The bed is released.',
    run(page) {
      const [predecessor, ...name] = page.subject().id.split(' ');
      return page.call('POST /beds/release', { body: { bed: name.join(' '), predecessor } });
    },
  },
} satisfies Record<string, Action>;
