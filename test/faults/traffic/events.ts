/** Fetches of feeds: at the real gateway, and as signed batches that are sent again long after they were taken in. */
import { hash, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { signatureHeaders } from '../../../src/subscriptions/signature.ts';
import { addressOf, SYNC_SECRET, urlOf } from '../rig/rig.ts';
import { outcomeOf } from './answers.mjs';

/** An event's user agent is its tag, because a gateway does not tell which id it gave to a fetch. */
function newEvent({ key }) {
  const eventId = randomUUID();
  const keyHash = hash('sha256', key);
  return { eventId, keyHash, client: 'v2', clientIp: '192.0.2.7', userAgent: eventId, occurredAt: Date.now() };
}

export function batchTraffic(traffic, feeds) {
  const earlier = [];

  return async (caller, random) => {
    const batch = Array.from({ length: 1 + random.below(5) }, () => {
      if (earlier.length > 0 && random.chance(0.3)) return random.pick(earlier);
      const feed = random.pick(feeds);
      earlier.push({ label: feed.label, event: newEvent(feed) });
      return earlier.at(-1);
    });
    const body = { events: batch.map(({ event }) => event) };
    const events = batch.map(({ label, event }) => [label, event.userAgent]);
    await caller.insist(async () => {
      const sent = Date.now();
      const headers = Object.entries(signatureHeaders(SYNC_SECRET, JSON.stringify(body), sent))
        .map(([name, value]) => `${name}: ${value}\r\n`)
        .join('');
      const answer = await caller.post('/internal/subscription-events', body, headers);
      const outcome = answer?.acknowledged ? 'ok' : outcomeOf(answer);
      return traffic.history.add({ kind: 'events', op: 'batch', events, sent, ended: Date.now(), outcome });
    }, traffic);
    await sleep(40);
  };
}

export function fetchTraffic({ history }, gateway, feeds) {
  return async (_caller, random) => {
    await sleep(100);
    const address = addressOf(gateway);
    if (!address) return;
    const [{ label, key }, tag, sent] = [random.pick(feeds), randomUUID(), Date.now()];
    const options = { headers: { 'user-agent': tag }, signal: AbortSignal.timeout(10_000) };
    const outcome = await fetch(`${urlOf(address)}/sub/v2/${key}`, options)
      .then(async (response) => (response.ok ? (await response.text()) && 'ok' : outcomeOf(await response.json())))
      .catch(() => 'unknown');
    history.add({ kind: 'events', op: 'fetch', events: [[label, tag]], sent, ended: Date.now(), outcome });
  };
}
