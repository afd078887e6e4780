/** Speaks the wire format as a third party's gateway would, sharing no code with the product. */
import { createHash, createHmac, randomUUID } from 'node:crypto';
import { startServer } from '../support/server.ts';

export const SECRET = 'a-sync-secret-for-tests';
export const DOCUMENTS = { v2: 'feed for v2 ✓', cat: '<script>alert(1)</script>' };

export const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

export function sign(bytes, { secret = SECRET, at = Math.floor(Date.now() / 1000) } = {}) {
  return {
    'x-subscription-timestamp': `${at}`,
    'x-subscription-signature': createHmac('sha256', secret)
      .update(`v1\n${at}\n${sha256(bytes)}`)
      .digest('hex'),
  };
}

export function eventFor(key, fields = {}) {
  return {
    eventId: randomUUID(),
    keyHash: sha256(key),
    client: 'v2',
    clientIp: '192.0.2.7',
    userAgent: 'Reader/1.0',
    occurredAt: 1_700_000_000_000,
    ...fields,
  };
}

export function attach(event, signing?) {
  const json = JSON.stringify(event);
  return { 'x-subscription-event': Buffer.from(json).toString('base64url'), ...sign(json, signing) };
}

export async function postBody(url, body, headers = sign(body)) {
  const response = await fetch(`${url}/internal/subscription-events`, { method: 'POST', body, headers });
  return { status: response.status, ...(await response.json()) };
}

export function postEvents(url, events, signing?) {
  const body = JSON.stringify({ events });
  return postBody(url, body, { 'content-type': 'application/json', ...sign(body, signing) });
}

export async function fetchFeed(url, key, { client = 'v2', ...options } = {}) {
  const response = await fetch(`${url}/sub/${client}/${key}`, options);
  return { status: response.status, headers: Object.fromEntries(response.headers), text: await response.text() };
}

/** `who` is `{label}` or `{user_id}`. */
export async function subscribe(admin, who, documents = DOCUMENTS) {
  const made = await admin.post('/admin/subscriptions', { ...who, documents });
  const recordsPath = `/admin/subscription-records?${new URLSearchParams(who)}`;
  return {
    ...who,
    ...made,
    path: `/admin/subscriptions/${made.subscription_id}`,
    recordsPath,
    records: async () => (await admin.get(recordsPath)).records,
  };
}

export async function subscribeUser(admin, name) {
  const { user_id } = await admin.post('/admin/users', { name, role: 'customer' });
  return subscribe(admin, { user_id });
}

export async function receiptIds(database) {
  return (await database.sql('select event_id from subscription_receipts order by 1')).map((row) => row.event_id);
}

/** A server that has the secret, and one subscription under a bare label. */
export async function startFeeds(t, env = {}) {
  const server = await startServer(t, { env: { SUBSCRIPTION_SYNC_SECRET: SECRET, ...env } });
  const kiosk = await subscribe(server.admin, { label: 'kiosk' });
  return { ...server, kiosk, receipts: () => receiptIds(server.database) };
}
