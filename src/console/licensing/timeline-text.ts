/** A seat's timeline in words. */
import { type Html, html } from '../../http/pages/html.ts';
import type { Hold, Timeline, TimelineEvent } from '../../licensing/timeline/timeline.ts';
import type { Tone } from '../shell/parts.ts';
import { duration, moment } from '../shell/times.ts';

export function deviceName({ devices }: Timeline, device: string | null): string {
  return devices.find((each) => each.device === device)?.device_name || `Device ${device?.slice(0, 6)}`;
}

export function eventTone({ kind }: TimelineEvent): Tone {
  if (kind === 'transfer') return 'busy';
  return kind === 'active' ? 'good' : 'bad';
}

export function describeEvent(timeline: Timeline, { kind, device, reason }: TimelineEvent): string {
  const name = deviceName(timeline, device);
  if (kind === 'transfer') return `${name} asked for a transfer. That kept the seat for it alone.`;
  if (kind === 'revoked') return `The lease of ${name} was revoked, so it could not be renewed.`;
  if (kind === 'written_off') return `The loan of ${name} was written off: ${reason}`;
  if (kind === 'unbound') return `${name} was unbound.`;
  return kind === 'active' ? 'The authorization was made active again.' : `The authorization was ${kind}.`;
}

export function describeEnd(timeline: Timeline, hold: Hold): string {
  const name = deviceName(timeline, hold.device);
  const since = (start: string): string => duration(Date.parse(hold.ends_at) - Date.parse(start));
  if (hold.outcome === 'released') return `${name} gave the seat back after ${since(hold.granted_at)}.`;
  return `The lease of ${name} ran out, ${since(hold.last_seen_at)} after its last renewal. Until then the seat stayed taken.`;
}

interface Entry {
  readonly at: string;
  readonly generation: number;
  readonly tone: Tone;
  readonly text: string;
}

export function eventList(timeline: Timeline): Html {
  const { holds, events } = timeline;
  // The sort is stable, so within one instant and generation this order stands.
  const entries: Entry[] = [
    ...holds
      .filter(({ outcome }) => outcome !== 'held')
      .map(
        (hold): Entry => ({
          ...hold,
          at: hold.ends_at,
          tone: hold.outcome === 'expired' ? 'warn' : 'quiet',
          text: describeEnd(timeline, hold),
        }),
      ),
    ...events.map((event) => ({ ...event, tone: eventTone(event), text: describeEvent(timeline, event) })),
    ...holds.map(
      (hold): Entry => ({
        ...hold,
        at: hold.granted_at,
        tone: 'good',
        text: `${deviceName(timeline, hold.device)} took the seat.`,
      }),
    ),
  ].sort((a, b) => Date.parse(b.at) - Date.parse(a.at) || b.generation - a.generation);
  return html`<ol class="events">${entries.map(({ at, tone, text }) => html`<li class="${tone}"><span>${text}</span>${moment(at)}</li>`)}</ol>`;
}
