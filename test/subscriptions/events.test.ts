import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import t from 'tap';
import { signatureHeaders } from '../../src/subscriptions/signature.ts';
import { lockWaiters } from '../support/locks.ts';
import { until } from '../support/until.ts';
import { eventFor, postBody, postEvents, SECRET, sha256, sign, startFeeds, subscribe, subscribeUser } from './feeds.ts';

const ids = (events) => events.map((event) => event.eventId);
const recordIds = async (subscriber) => (await subscriber.records()).map((record) => record.event_id);

t.test('a batch is acknowledged with no envelope, and each event becomes a record', async (t) => {
  const { url, kiosk } = await startFeeds(t);
  const event = eventFor(kiosk.key);
  t.strictSame(await postEvents(url, [event]), { status: 200, acknowledged: [event.eventId] });
  t.strictSame(await postEvents(url, []), { status: 200, acknowledged: [] });
  t.strictSame(await kiosk.records(), [
    {
      event_id: event.eventId,
      name: 'kiosk',
      client: 'v2',
      client_ip: '192.0.2.7',
      user_agent: 'Reader/1.0',
      occurred_at: '2023-11-14T22:13:20.000Z',
    },
  ]);
});

t.test('a signature holds for 300 seconds either way, under the present or the previous secret', async (t) => {
  const { url, database } = await startFeeds(t, { SUBSCRIPTION_SYNC_SECRET_PREVIOUS: 'before' });
  const now = Math.floor(Date.parse(await (await database.stopClock()).now()) / 1000);
  const status = async (signing) => (await postEvents(url, [], { at: now, ...signing })).status;
  t.same(await Promise.all([-301, -300, 300, 301].map((skew) => status({ at: now + skew }))), [403, 200, 200, 403]);
  t.same([await status({ secret: 'before' }), await status({ secret: 'wrong' })], [200, 403]);
  const short = { ...sign('{', { at: now }), 'x-subscription-signature': 'abc' };
  for (const headers of [{}, short, sign('{}', { at: now }), sign('{', { at: 1 }), sign('{', { at: 'soon' })]) {
    t.match(await postBody(url, '{', headers), { status: 403, error: 'invalid_signature' }, 'the body is not parsed');
  }
});

t.test('with no secret set, no signature is valid', async (t) => {
  const { url } = await startFeeds(t, { SUBSCRIPTION_SYNC_SECRET: '' });
  for (const secret of ['', 'undefined', SECRET]) t.match(await postEvents(url, [], { secret }), { status: 403 });
});

t.test('the worked signature in the docs is right, and a server accepts it at that time', async (t) => {
  const page = readFileSync(new URL('../../docs/subscriptions.md', import.meta.url), 'utf8');
  const [, body, timestamp, secret] = /^body='(.+)' timestamp=(\d+) secret=(\S+)$/m.exec(page);
  const headers = { 'x-subscription-timestamp': timestamp, 'x-subscription-signature': /^\w{64}$/m.exec(page)[0] };
  t.same(signatureHeaders(secret, body, timestamp * 1000), headers);
  const { url, database } = await startFeeds(t, { SUBSCRIPTION_SYNC_SECRET: secret });
  await (await database.stopClock()).advanceTo(timestamp * 1000);
  t.match(await postBody(url, body, headers), { status: 200 });
});

t.test('one malformed event, or one too many, refuses the whole batch', async (t) => {
  const { url, kiosk, receipts } = await startFeeds(t);
  const good = eventFor(kiosk.key);
  for (const [field, values] of Object.entries({
    eventId: ['ABCDEF00-0000-4000-8000-000000000000', `${good.eventId}\n`, undefined],
    keyHash: [good.keyHash.toUpperCase(), 'abc', [good.keyHash]],
    client: ['v3', null],
    clientIp: ['192.0.2.256', '192.0.2.0/24', '2001:db8::1%eth0', 7],
    userAgent: ['x'.repeat(2049), null],
    occurredAt: [Date.now() + 3_600_000, '1', 1.5],
    surplus: [1],
  })) {
    for (const value of values) {
      const answer = await postEvents(url, [good, eventFor(kiosk.key, { [field]: value })]);
      t.match(answer, { status: 400, detail: `events.1.${field}` });
    }
  }
  for (const body of ['', '{', 'null', '[]', '{"events":{}}', '{"events":[null]}'])
    t.match(await postBody(url, body), { status: 400 });
  t.match(await postEvents(url, Array(101).fill(good)), { status: 400, detail: '100' });
  t.same(await receipts(), []);
});

t.test('every time and user agent that the format allows is stored', async (t) => {
  const { url, kiosk, database } = await startFeeds(t);
  const now = Date.parse(await (await database.stopClock()).now());
  const cases = [
    [now + 300_000, '🙂'.repeat(2048)],
    [0, 'a\0b'],
    [-1, 'a\ud800b'],
    [Number.MIN_SAFE_INTEGER, '"{a,\\}\n'],
    [-Number.MAX_VALUE, 'NULL'],
  ];
  const events = cases.map(([occurredAt, userAgent]) => eventFor(kiosk.key, { occurredAt, userAgent }));
  for (const _ of [1, 2]) t.same((await postEvents(url, events)).acknowledged, ids(events));
  t.same(
    (await kiosk.records()).map((record) => [record.occurred_at, record.user_agent]),
    [
      [new Date(now + 300_000).toISOString(), '🙂'.repeat(2048)],
      ['1970-01-01T00:00:00.000Z', 'a\uFFFDb'],
      ['1969-12-31T23:59:59.999Z', 'a\uFFFDb'],
      ['0000-01-01T00:00:00.000Z', '"{a,\\}\n'],
      ['0000-01-01T00:00:00.000Z', 'NULL'],
    ],
  );
  t.match(
    await postEvents(url, [{ ...events[2], userAgent: 'a\ud801b' }]),
    { status: 400 },
    'they are still told apart',
  );
  t.match(await postEvents(url, [eventFor(kiosk.key, { occurredAt: now + 300_001 })]), { status: 400 });
});

t.test('a repeat is acknowledged and not recorded, even once its record is trimmed or deleted', async (t) => {
  const { url, admin, kiosk, receipts } = await startFeeds(t);
  const events = Array.from({ length: 12 }, (_, n) => eventFor(kiosk.key, { occurredAt: n }));
  const reordered = events.map((event) => Object.fromEntries(Object.entries(event).reverse()));
  t.same((await postEvents(url, [...events, ...reordered])).acknowledged, ids(events));
  const latest = ids(events).slice(2).reverse();
  t.same(await recordIds(kiosk), latest);
  const page = await admin.get(`${kiosk.recordsPath}&limit=7`);
  const rest = await admin.get(`${kiosk.recordsPath}&limit=7&cursor=${page.next_cursor}`);
  t.same([[...page.records, ...rest.records].map((record) => record.event_id), rest.next_cursor], [latest, null]);

  t.same(await admin.delete(kiosk.recordsPath), { deleted: 10 });
  t.same((await postEvents(url, reordered)).acknowledged, ids(events));
  t.same(await kiosk.records(), []);
  t.same(await receipts(), ids(events).sort());
});

t.test('an id that comes again with other fields is named, and nothing of its batch is written', async (t) => {
  const { url, kiosk, receipts } = await startFeeds(t);
  const [first, fresh] = [eventFor(kiosk.key), eventFor(kiosk.key)];
  await postEvents(url, [first]);
  for (const change of [
    { client: 'cat' },
    { clientIp: '192.0.2.8' },
    { userAgent: '' },
    { occurredAt: 1 },
    { keyHash: sha256('unknown') },
  ]) {
    t.match(await postEvents(url, [fresh, { ...first, ...change }]), { status: 400, detail: first.eventId });
    t.match(await postEvents(url, [fresh, { ...fresh, ...change }]), { status: 400, detail: fresh.eventId });
  }
  t.same([await receipts(), await recordIds(kiosk)], [[first.eventId], [first.eventId]]);
});

t.test(
  'an event finds its subscriber through any key ever issued, and an unknown hash holds up no other',
  async (t) => {
    const { url, admin, kiosk, receipts } = await startFeeds(t);
    const namesake = await subscribeUser(admin, 'kiosk');
    const renamed = await subscribeUser(admin, 'before');
    await admin.patch(`/admin/users/${renamed.user_id}`, { name: 'after' });
    await admin.post(`${kiosk.path}/reset`);
    await admin.delete(kiosk.path);
    const known = [eventFor(kiosk.key), eventFor(renamed.key)];
    t.same((await postEvents(url, [eventFor('never issued'), ...known])).acknowledged, ids(known));
    t.same(await receipts(), ids(known).sort());
    t.match([await kiosk.records(), await renamed.records()], [[{ name: 'kiosk' }], [{ name: 'after' }]]);
    t.same(await namesake.records(), []);
  },
);

t.test('a deleted user keeps history and receipts, and a new user of that name inherits nothing', async (t) => {
  const { url, admin, database, receipts } = await startFeeds(t);
  const gone = await subscribeUser(admin, 'reader');
  const [early, late] = [eventFor(gone.key), eventFor(gone.key)];
  await postEvents(url, [early]);
  await admin.delete(`/admin/users/${gone.user_id}`);
  await subscribeUser(admin, 'reader');
  await subscribe(admin, { label: 'reader' });
  t.same((await postEvents(url, [early, late])).acknowledged, ids([early, late]));
  t.same(await receipts(), ids([early, late]).sort());
  t.same(await database.sql('select from subscription_records'), []);
  for (const table of ['subscription_receipts', 'subscription_keys', 'subscribers']) {
    await t.rejects(database.sql(`delete from ${table}`), /not allowed/);
  }
});

t.test('an event that waits for its user to be deleted gets a receipt and no record', async (t) => {
  const { url, admin, database, receipts } = await startFeeds(t);
  const { user_id, key } = await subscribeUser(admin, 'reader');
  const commit = await database.hold('delete from users where id = $1', [user_id]);
  const event = eventFor(key);
  const answer = postEvents(url, [event]);
  await until(() => lockWaiters(database));
  await commit();
  t.same([(await answer).acknowledged, await receipts()], [[event.eventId], [event.eventId]]);
  t.same(await database.sql('select from subscription_records'), []);
});

t.test('a database failure in mid-batch leaves nothing and acknowledges nothing', async (t) => {
  const { url, kiosk, database, receipts } = await startFeeds(t);
  const events = ['fine', 'fatal', 'fine'].map((userAgent) => eventFor(kiosk.key, { userAgent }));
  const failure = { status: 500, code: 50000, message: 'server_error', error: 'server_error' };
  await database.sql(`alter table subscription_records add constraint fault check (user_agent <> 'fatal')`);
  t.strictSame(await postEvents(url, events), failure, 'a statement fails after the receipts were written');
  await database.sql('alter table subscription_records drop constraint fault');

  const unlock = await database.hold('lock table subscription_records');
  const answer = postEvents(url, events);
  const endWaiter = `select pg_terminate_backend(pid) from pg_locks join pg_stat_activity using (pid)
    where datname = current_database() and relation = 'subscription_records'::regclass and not granted`;
  await until(async () => (await database.sql(endWaiter)).length > 0);
  t.hasStrict(
    await answer,
    { status: 503, error: 'overloaded', data: undefined },
    'the connection dies at the same point',
  );
  await unlock();

  t.same([await receipts(), await kiosk.records()], [[], []]);
  t.same((await postEvents(url, events)).acknowledged, ids(events));
});

t.test('an oversized or endless body is refused without being read to its end', async (t) => {
  const { url, app } = await startFeeds(t);
  t.match(await postBody(url, '{"events":[]}'.padEnd(256 * 1024)), { status: 200 });

  async function send(headers, chunk?) {
    const accepted = once(app.http.server, 'request');
    const socket = connect(Number(new URL(url).port), '127.0.0.1').on('error', () => {});
    const closed = new Promise((resolve) => socket.on('close', resolve));
    socket.resume().write(`POST /internal/subscription-events HTTP/1.1\r\nhost: test\r\n${headers}\r\n\r\n`);
    const pour = () => socket.write(chunk, (error) => error || setImmediate(pour));
    if (chunk) pour();
    const [{ socket: serverSide }, response] = await accepted;
    await closed;
    return { status: response.statusCode, bytesRead: serverSide.bytesRead };
  }
  t.match(await send(`content-length: ${256 * 1024 + 1}`), { status: 413 }, 'before a byte of it has come');
  for (const type of ['application/json', 'text/plain', 'no type at all']) {
    const { status, bytesRead } = await send(
      `content-type: ${type}\r\ntransfer-encoding: chunked`,
      `4000\r\n${' '.repeat(0x4000)}\r\n`,
    );
    t.equal(status, 413);
    t.ok(bytesRead < 512 * 1024, `${bytesRead} bytes were read`);
  }
});
