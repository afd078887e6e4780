/** One lane for each device. Positions are percentages, so the chart fits any width and its text keeps its size. */
import { type Html, html } from '../../http/pages/html.ts';
import type { Hold, Timeline, TimelineEvent } from '../../licensing/timeline/timeline.ts';
import { clockTime, duration, shortDay } from '../shell/times.ts';
import { describeEnd, describeEvent, deviceName, eventTone } from './timeline-text.ts';

const LANE = 50;
const BAR = 18;
const AXIS = 40;
const TICKS = 6;

/** Each gap is as wide as the logarithm of its length, so that a wait of seconds shows beside a day of work. */
function scaleOf(times: string[]): Map<number, number> {
  const instants = [...new Set(times.map(Date.parse))].sort((a, b) => a - b);
  let total = 0;
  const offsets = instants.map((at, index) => {
    if (index > 0) total += Math.log2(2 + (at - (instants[index - 1] ?? at)) / 1000);
    return [at, total] as const;
  });
  return new Map(offsets.map(([at, offset]) => [at, 1 + (98 * offset) / (total || 1)]));
}

const percent = (value: number): string => `${value.toFixed(2)}%`;

/** The first and the last instant, and between them those that leave room for their labels. */
function axis(scale: Map<number, number>, top: number): Html[] {
  let last = Number.NEGATIVE_INFINITY;
  return [...scale].flatMap(([at, x], index) => {
    const edge = (index === 0 && 'start') || (index === scale.size - 1 && 'end');
    if (!edge && (x - last < 100 / TICKS || x > 100 - 100 / TICKS)) return [];
    last = x;
    return html`<g class="tick ${!edge && 'minor'}" text-anchor="${edge || 'middle'}">
      <line x1="${percent(x)}" x2="${percent(x)}" y1="${top - 6}" y2="${top + 4}"/>
      <text x="${percent(x)}" y="${top + 19}">${clockTime(at)}</text><text x="${percent(x)}" y="${top + 34}">${shortDay(at)}</text>
    </g>`;
  });
}

export function chart(timeline: Timeline): Html {
  const { holds, events, server_time } = timeline;
  const endOf = (hold: Hold): string => (hold.outcome === 'held' ? server_time : hold.ends_at);
  const renewedUntil = (hold: Hold): string => (hold.outcome === 'expired' ? hold.last_seen_at : endOf(hold));
  const scale = scaleOf([
    ...holds.flatMap((hold) => [hold.granted_at, renewedUntil(hold), endOf(hold)]),
    ...events.map(({ at }) => at),
  ]);
  const xOf = (at: string): number => scale.get(Date.parse(at)) ?? 0;
  const lanes = [...new Set([...holds.toReversed(), ...events].flatMap(({ device }) => device ?? []))];
  const yOf = (device: string): number => lanes.indexOf(device) * LANE + 22;
  const bottom = Math.max(lanes.length, 1) * LANE;

  const bar = (kind: string, device: string, from: string, to: string, title: string): Html =>
    html`<rect class="${kind}" x="${percent(xOf(from))}" width="${percent(Math.max(xOf(to) - xOf(from), 0.4))}"
      y="${yOf(device)}" height="${BAR}" rx="3"><title>${title}</title></rect>`;

  const bars = (hold: Hold): Html => {
    const { device, granted_at, outcome } = hold;
    const length = duration(Date.parse(renewedUntil(hold)) - Date.parse(granted_at));
    return html`${bar('held', device, granted_at, renewedUntil(hold), `Held for ${length}, from ${clockTime(granted_at)} UTC`)}
      ${outcome === 'expired' && bar('unrenewed', device, hold.last_seen_at, hold.ends_at, describeEnd(timeline, hold))}`;
  };

  const marker = (event: TimelineEvent): Html => {
    const shape = event.device
      ? html`<path transform="translate(0 ${yOf(event.device) + BAR / 2})" d="${event.kind === 'transfer' ? 'M0-9 9 0 0 9-9 0Z' : 'M-6-6H6V6H-6Z'}"/>`
      : html`<line y1="16" y2="${bottom}"/>`;
    return html`<svg x="${percent(xOf(event.at))}" class="marker ${eventTone(event)}"><title>${describeEvent(timeline, event)}</title>${shape}</svg>`;
  };

  const lane = (device: string): Html =>
    html`<text y="${yOf(device) - 7}" class="lane">${deviceName(timeline, device)}</text>
      <rect class="track" y="${yOf(device)}" width="100%" height="${BAR}" rx="3"/>`;

  return html`<figure class="timeline">
    <svg width="100%" height="${bottom + AXIS}" role="img" aria-label="Which device held the seat when. The list below says the same.">
      ${lanes.map(lane)}${holds.map(bars)}${events.map(marker)}${axis(scale, bottom)}
    </svg>
    <figcaption>
      <span class="held">Held</span><span class="unrenewed">Taken, but not renewed</span><span class="transfer">Transfer</span>
      <span class="revoked">Revoked or unbound</span><span class="status">Change of status</span>
      <small>UTC. Long stretches are shortened.</small>
    </figcaption>
  </figure>`;
}
