/**
 * Keeps a form from a stale page from undoing what has happened since.
 *
 * Before an action runs, its page is made again. A form that the page no longer offers is refused. A control that its
 * user left alone takes its present value, and one that both they and someone else have changed is refused.
 */
import { invalid, type Refusal } from '../../basics/refusals.ts';
import { hashSecret } from '../../basics/secrets.ts';
import type { Html } from '../../http/pages/html.ts';
import { hidden } from '../../http/pages/parts.ts';
import { type Control, initialText } from './controls.ts';
import type { Page } from './page.ts';

const SHOWN = 'shown';
const LONGEST_QUOTED = 80;
const NOT_OFFERED = invalid('Nothing was changed, because the page was out of date. This is how things stand now.');

export const formId = (action: string, subject = ''): string => `${action}-${hashSecret(subject).slice(0, 8)}`;

/** A browser rewrites every line ending. */
const digest = (text: string): string => hashSecret(text.replace(/\r\n?/g, '\n')).slice(0, 12);

/** Notes that the page offers this form. The form must hold the hidden fields that this gives. */
export function offer(page: Page, action: string, subject = '', controls: readonly Control[] = []): Html[] {
  page.forms.set(formId(action, subject), controls);
  const shown = controls.map((each) => `${encodeURIComponent(each.name)}=${digest(initialText(each))}`);
  return [hidden('action', action), hidden('subject', subject), hidden(SHOWN, ['form', ...shown].join(' '))];
}

export const wasOffered = ({ visit }: Page): boolean => visit.field(SHOWN) !== '';

function movedMeanwhile(control: Control): Refusal {
  const text = initialText(control);
  const words = control.choices?.find(([value]) => value === text)?.[1] ?? text;
  const now = words && words.length <= LONGEST_QUOTED ? ` to “${words}”` : '';
  return invalid(
    `${control.name} was changed${now} meanwhile, so nothing was saved. Send yours again to replace that.`,
  );
}

/** Brings the form that was sent up to date with `page`, which has just been made. */
export function mergeOrRefuse({ visit, forms }: Page): Refusal | undefined {
  const controls = forms.get(formId(visit.field('action'), visit.field('subject')));
  if (!controls) return NOT_OFFERED;
  const shown = new URLSearchParams(visit.field(SHOWN).replaceAll(' ', '&'));
  let refusal: Refusal | undefined;
  for (const control of controls) {
    const [before, now, sent] = [
      shown.get(control.name),
      digest(initialText(control)),
      digest(visit.field(control.name)),
    ];
    if (now === before || now === sent) continue;
    if (sent === before || before === null) visit.setField(control.name, initialText(control));
    else refusal ??= movedMeanwhile(control);
  }
  return refusal;
}
