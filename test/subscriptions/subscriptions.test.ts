import { once } from 'node:events';
import { connect } from 'node:net';
import t from 'tap';
import { newUser } from '../support/api.ts';
import {
  attach,
  DOCUMENTS,
  eventFor,
  fetchFeed,
  postEvents,
  sha256,
  sign,
  startFeeds,
  subscribe,
  subscribeUser,
} from './feeds.ts';

t.test('a feed is served as text that no browser runs and no cache keeps, and its fetch is recorded', async (t) => {
  const { url, kiosk } = await startFeeds(t);
  const headers = { 'user-agent': Buffer.from('Léser/2').toString('latin1'), 'x-forwarded-for': '192.0.2.9' };
  t.match(await fetchFeed(url, kiosk.key, { client: 'cat', headers }), {
    status: 200,
    text: DOCUMENTS.cat,
    headers: {
      'content-type': 'text/plain; charset=utf-8',
      'x-content-type-options': 'nosniff',
      'cache-control': 'no-store',
    },
  });
  t.match(await kiosk.records(), [{ name: 'kiosk', client: 'cat', client_ip: '127.0.0.1', user_agent: 'Léser/2' }]);
  t.equal((await fetchFeed(url, kiosk.key)).text, DOCUMENTS.v2);
});

t.test("a trusted proxy's forwarded address counts, unless it is no address", async (t) => {
  const { url, kiosk } = await startFeeds(t, { LEASEHOLD_TRUST_PROXY: '127.0.0.1' });
  for (const address of ['::ffff:192.0.2.9', 'unknown']) {
    await fetchFeed(url, kiosk.key, { headers: { 'x-forwarded-for': address } });
  }
  t.same((await kiosk.records()).map((record) => record.client_ip).sort(), ['127.0.0.1', '192.0.2.9']);
});

t.test('an unknown client type, key or document is 404 and records nothing', async (t) => {
  const { url, admin, kiosk, receipts } = await startFeeds(t);
  await admin.put(`${kiosk.path}/documents`, { documents: { v2: '' } });
  for (const [client, key] of [
    ['v3', kiosk.key],
    ['constructor', kiosk.key],
    ['%00', kiosk.key],
    ['cat', kiosk.key],
    ['v2', 'a%00b'],
  ]) {
    const headers = attach(eventFor(key, { client }));
    t.equal((await fetchFeed(url, key, { client, headers })).status, 404, client);
  }
  t.same(await receipts(), []);
  t.match(await fetchFeed(url, kiosk.key), { status: 200, text: /^$/ }, 'an empty document is a document');
});

t.test('a reset or a deletion ends the key, and only hashes are ever stored', async (t) => {
  const { url, admin, kiosk, database, logLines } = await startFeeds(t);
  const { key } = await admin.post(`${kiosk.path}/reset`, {}, { headers: { 'idempotency-key': 'once' } });
  t.equal((await fetchFeed(url, kiosk.key)).status, 404);
  t.equal((await fetchFeed(url, key)).status, 200);
  const [{ everything }] = await database.sql(`select schema_to_xml('leasehold', true, false, '')::text as everything`);
  await admin.delete(kiosk.path);
  t.equal((await fetchFeed(url, key)).status, 404);

  const history = await database.sql('select hash from subscription_keys');
  t.same(history.map((row) => row.hash).sort(), [sha256(kiosk.key), sha256(key)].sort());
  t.match(everything, sha256(key));
  for (const each of [kiosk.key, key]) t.notOk((everything + logLines).includes(each));
  for (const [method, path, body] of [
    ['GET', ''],
    ['DELETE', ''],
    ['POST', '/reset'],
    ['PUT', '/documents', { documents: {} }],
  ]) {
    t.match(await admin.send(method, kiosk.path + path, body), { status: 404, error: 'subscription_not_found' });
  }
});

t.test('a fetch that cannot be recorded gets no document, and its key stays out of the log', async (t) => {
  const { url, kiosk, database, logLines } = await startFeeds(t);
  await database.sql('alter table subscription_records add check (false)');
  t.match(await fetchFeed(url, kiosk.key), { status: 500, text: 'server_error' });
  t.match(logLines.join(), '/sub/:client/:key');
  t.notMatch(logLines.join(), kiosk.key);
});

t.test('a user has one subscription at a time, and a label is issued once', async (t) => {
  const { url, admin, kiosk } = await startFeeds(t);
  const create = (fields) => admin.send('POST', '/admin/subscriptions', { documents: DOCUMENTS, ...fields });
  const { user_id } = await admin.post('/admin/users', { name: 'reader', role: 'customer' });
  const attempts = await Promise.all([1, 2, 3].map(() => create({ user_id })));
  t.same(attempts.map(({ status }) => status).sort(), [200, 409, 409]);

  const first = attempts.find(({ status }) => status === 200).data;
  await fetchFeed(url, first.key);
  await admin.delete(`/admin/subscriptions/${first.subscription_id}`);
  t.equal((await (await subscribe(admin, { user_id })).records()).length, 1, 'it is the same subscriber again');

  await admin.delete(kiosk.path);
  for (const label of ['kiosk', 'KIOSK'])
    t.match(await create({ label }), { status: 409, error: 'subscription_exists' });
  t.match(await create({ user_id: 'nobody' }), { error: 'user_not_found' });
  for (const fields of [
    {},
    { user_id, label: 'both' },
    { label: 'a', documents: { v3: '' } },
    { label: 'a', documents: { v2: '\0' } },
  ]) {
    t.match(await create(fields), { status: 400 });
  }
});

t.test('subscriptions are listed and shown without their keys, to admins alone', async (t) => {
  const { admin, kiosk } = await startFeeds(t);
  const { user_id } = await subscribeUser(admin, 'reader');
  const page = await admin.get('/admin/subscriptions?limit=1');
  t.match(page.subscriptions, [{ name: 'reader', user_id, label: null, clients: ['v2', 'cat'] }]);
  t.match(await admin.get(`/admin/subscriptions?cursor=${page.next_cursor}`), { subscriptions: [{ name: 'kiosk' }] });
  t.match(await admin.get(kiosk.path), { label: 'kiosk', documents: DOCUMENTS, key: undefined });
  const member = await newUser(admin, 'member', 'member', ['reservations']);
  t.match(await member.send('GET', kiosk.recordsPath), { status: 403 });
  t.match(await admin.send('GET', '/admin/subscription-records?label=typo'), { error: 'subscription_not_found' });
  t.match(await admin.send('DELETE', '/admin/subscription-records'), { status: 400 });
});

t.test('a signed GET is recorded as its event, once, and a signed HEAD not at all', async (t) => {
  const { url, kiosk, receipts } = await startFeeds(t, { LEASEHOLD_TRUST_PROXY: '127.0.0.1' });
  const event = eventFor(kiosk.key, { clientIp: '2001:db8::7' });
  const headers = { ...attach(event), 'x-forwarded-for': '192.0.2.200' };
  t.match(await fetchFeed(url, kiosk.key, { method: 'HEAD', headers }), { status: 200, text: /^$/ });
  t.same(await receipts(), []);
  for (const _ of [1, 2]) t.equal((await fetchFeed(url, kiosk.key, { headers })).text, DOCUMENTS.v2);
  t.same(await receipts(), [event.eventId]);
  t.match(await kiosk.records(), [{ event_id: event.eventId, client_ip: '2001:db8::7' }]);
  const changed = attach({ ...event, userAgent: 'other' });
  t.match(await fetchFeed(url, kiosk.key, { headers: changed }), { status: 400, text: event.eventId });
});

t.test('a fetch whose event does not hold up is an ordinary fetch from its own address', async (t) => {
  const { url, admin, kiosk } = await startFeeds(t);
  const other = await subscribe(admin, { label: 'other' });
  const attempts = [
    attach(eventFor(kiosk.key), { secret: 'wrong' }),
    attach(eventFor(kiosk.key), { at: 1 }),
    attach(eventFor(kiosk.key, { clientIp: 'nowhere' })),
    attach(eventFor(kiosk.key, { client: 'cat' })),
    attach(eventFor(other.key)),
    attach(null),
    { ...attach(eventFor(kiosk.key)), 'x-subscription-event': '%%%' },
    sign(''),
  ];
  for (const headers of attempts) t.equal((await fetchFeed(url, kiosk.key, { headers })).text, DOCUMENTS.v2);
  t.same(
    (await kiosk.records()).map((record) => record.client_ip),
    attempts.map(() => '127.0.0.1'),
  );
  t.same(await other.records(), []);
});

t.test('a fetch counts once when the clocks differ, its answer is lost and the gateway sends it again', async (t) => {
  const { url, kiosk, database } = await startFeeds(t);
  const clock = await database.stopClock();
  const events = [];
  for (const hours of [6, -6]) {
    const event = eventFor(kiosk.key);
    await clock.advanceTo(Date.now() + hours * 3_600_000);
    t.equal((await fetchFeed(url, kiosk.key, { headers: attach(event) })).text, DOCUMENTS.v2);
    events.push(event);
  }
  await clock.advanceTo(Date.now());
  t.has(await postEvents(url, events), { status: 200 });
  t.equal((await kiosk.records()).length, 2);
});

t.test('a fetch that went stale in a frozen server, after its gateway hung up, is not counted twice', async (t) => {
  const { url, kiosk, receipts } = await startFeeds(t);
  const event = eventFor(kiosk.key);
  const headers = Object.entries({ host: 'leasehold', ...attach(event, { at: 1 }) }).map((pair) => pair.join(': '));
  const { hostname, port } = new URL(url);
  const request = [`GET /sub/v2/${kiosk.key} HTTP/1.1`, ...headers, '', ''].join('\r\n');
  await once(connect(Number(port), hostname).end(request).resume(), 'close');
  for (const _ of [1, 2, 3]) await fetchFeed(url, kiosk.key, { headers: attach(event) });
  t.same(await receipts(), [event.eventId]);
});

t.test('the snapshot holds every live key hash and no other, for a signed request alone', async (t) => {
  const { url, admin, kiosk } = await startFeeds(t);
  const take = (headers) => fetch(`${url}/internal/subscription-snapshot`, { headers });
  const live = await Promise.all(Array.from({ length: 60 }, (_, n) => subscribe(admin, { label: `label-${n}` })));
  live.push(await admin.post(`${kiosk.path}/reset`));
  const [ended, deleted, disabled] = await Promise.all(['a', 'b', 'c'].map((name) => subscribeUser(admin, name)));
  await admin.delete(ended.path);
  await admin.delete(`/admin/users/${deleted.user_id}`);
  await admin.patch(`/admin/users/${disabled.user_id}`, { disabled: true });

  const { subscriptions } = await (await take(sign(''))).json();
  t.same(subscriptions.map(({ keyHash }) => keyHash).sort(), live.map(({ key }) => sha256(key)).sort());
  t.same(subscriptions[0], { keyHash: sha256(live.at(-1).key), documents: DOCUMENTS });
  for (const { key } of [deleted, disabled]) t.equal((await fetchFeed(url, key)).status, 404);
  for (const headers of [{}, sign('x'), sign('', { at: 1 })]) t.equal((await take(headers)).status, 403);
});

t.test('a snapshot that the database cannot give is a 5xx, never an empty one', async (t) => {
  const { url, database } = await startFeeds(t);
  await database.sql('alter table subscriptions rename to missing');
  const response = await fetch(`${url}/internal/subscription-snapshot`, { headers: sign('') });
  t.match([response.status, await response.json()], [500, { error: 'server_error', subscriptions: undefined }]);
});
