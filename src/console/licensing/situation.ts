/** How a seat stands, in words. Staff and customers are told the same. */
import { type Content, type Html, html } from '../../http/pages/html.ts';
import type { Pool } from '../../licensing/pools/pools.ts';
import type { PoolSeat } from '../../licensing/pools/seats.ts';
import type { Situation } from '../../licensing/seats/situation.ts';
import type { Window } from '../../licensing/seats/windows.ts';
import { badge, count, plural, type Tone } from '../shell/parts.ts';
import { deadline, relative } from '../shell/times.ts';

const BLOCKS: Readonly<Record<NonNullable<Situation['blocked_by']>, string>> = {
  disabled: 'The licence is disabled',
  cancelled: 'The licence is cancelled',
  refunded: 'The licence is refunded',
  expired: 'The licence has expired',
  application_disabled: 'The application is disabled',
  user_disabled: 'The user is disabled',
  user_deleted: 'The user is deleted',
};

/** Of a licence or a pool. One that is in grace is active, but must not look as if all were well. */
export const standingBadge = ({ status, in_grace }: { status: string; in_grace: boolean }): Html =>
  in_grace ? badge('in grace', 'warn') : badge(status);

/** Nothing for a seat that is free. */
export function seatBadge(seat: Window & Partial<Pick<Situation, 'signed_out'>>): Html | undefined {
  if (seat.recovery_until) return html`${badge('recovery', 'warn')} until ${deadline(seat.recovery_until)}`;
  if (!seat.held_until) return undefined;
  if (seat.stopped || seat.signed_out) return badge(seat.borrowed ? 'loan stopped' : 'stopped', 'warn');
  return seat.borrowed ? badge('on loan', 'busy') : badge('in use');
}

const isStopped = ({ stopped, signed_out, blocked_by }: Situation): boolean =>
  stopped || signed_out || blocked_by !== null;

function whoHasIt(seat: Situation): Content {
  const { held_until, last_seen_at, borrowed } = seat;
  if (!held_until || !last_seen_at) return undefined;
  const now = Date.parse(seat.server_time);
  const device = html`<strong>${seat.device_name || 'An unnamed device'}</strong>`;
  const until = html`${deadline(held_until)} <span class="number">(${relative(now, held_until, Number.POSITIVE_INFINITY)})</span>`;
  const how = seat.signed_out ? 'signed out' : 'stopped';
  if (isStopped(seat))
    return html`${device} was ${how}, but may be offline, so its ${borrowed ? 'loan' : 'lease'} keeps the seat until ${until}.`;
  if (borrowed) return html`${device} has borrowed the seat until ${until}, whether or not the program is running.`;
  return html`${device} holds the seat, and last renewed ${relative(now, last_seen_at)}. Unless it renews again, its lease ends at ${until}.`;
}

function whenAnotherCanRun(seat: Situation): Content {
  const { blocked_by, recovery_until, held_until, borrowed } = seat;
  if (blocked_by) return `${BLOCKS[blocked_by]}, so no device can take the seat.`;
  if (recovery_until)
    return html`The server's database was recovered, so no device can take the seat before ${deadline(recovery_until)}.`;
  if (!held_until) return 'The seat is free.';
  if (borrowed)
    return `It is free sooner if ${seat.signed_out ? '' : 'the device returns it, or if '}support writes the loan off.`;
  return !isStopped(seat) && 'It is free as soon as the program quits.';
}

function whichDevice(seat: Situation): Content {
  const { transfer_target_name, max_devices, transfers_resume_at: resumeAt } = seat;
  if (seat.blocked_by) return undefined;
  if (seat.transfer_pending)
    return html`A transfer is pending: only <strong>${transfer_target_name || 'the device that asked'}</strong> may take the seat next.`;
  if (!seat.bindings_full) return undefined;
  const limit = `The limit of ${plural(max_devices, 'bound device')} is reached`;
  if (!seat.transfers_used) return `${limit}, so a new one needs a transfer or an unbinding.`;
  return html`${limit}, and the licence has moved as often as it may. A new device needs support's help${resumeAt && html` before ${deadline(resumeAt)}`}.`;
}

function toneOf(seat: Situation): Tone {
  if (seat.blocked_by) return 'bad';
  if (seat.recovery_until || seat.transfer_pending || isStopped(seat)) return 'warn';
  return seat.held_until ? 'busy' : 'good';
}

export function seatNotice(seat: Situation): Html {
  return html`<p class="notice ${toneOf(seat)}">${whoHasIt(seat)} ${whenAnotherCanRun(seat)} ${whichDevice(seat)}</p>`;
}

export function poolSeatStatus(seat: PoolSeat): Content {
  return [seatBadge(seat) ?? badge('free'), seat.removed && html`<small>Removed from the pool</small>`];
}

/** A removed seat stays taken until its window closes, and is counted apart. */
export function poolUse({ seats, seats_in_use, removed_seats_in_use: removed }: Pool): string {
  const stillTaken = removed > 0 ? `, and ${plural(removed, 'removed seat')}` : '';
  return `${count(seats_in_use - removed)} of ${count(seats)}${stillTaken}`;
}
