import t from 'tap';
import { verifyWebhook } from '../../src/client/webhooks.ts';
import { newUser } from '../support/api.ts';
import { hang, skipBackoff } from '../support/executor.ts';
import { openShop } from '../support/licensing.ts';
import { startServer } from '../support/server.ts';
import { until } from '../support/until.ts';
import { deliveryBecomes, startReceiver } from './receiver.ts';

const server = await startServer(t);
const { admin, database } = server;

t.test('a delivery is retried for days under one id, fails in view, and can be resent', async (t) => {
  const receiver = await startReceiver(t, admin, { answer: () => 307 });
  const id = await receiver.ping();
  let waitedMs = 0;
  for (let delivery = {}; delivery.status !== 'failed'; ) {
    const before = delivery.attempts ?? 0;
    delivery = await until(async () => (await receiver.deliveries()).find(({ attempts }) => attempts > before));
    if (delivery.next_attempt_at) waitedMs += Date.parse(delivery.next_attempt_at) - Date.now();
    await skipBackoff(database);
  }
  t.ok(waitedMs > 3.5 * 86_400_000);
  t.same(
    receiver.received.map((each) => each.id),
    Array(11).fill(id),
  );
  t.has(await admin.get(receiver.path), { pending: 0, failed: 1 });
  t.has((await admin.get('/admin/deliveries?status=failed')).deliveries, [
    { delivery_id: id, detail: 'It answered 307.' },
  ]);

  receiver.answer = () => 200;
  t.same(await admin.post(`${receiver.path}/resend`), { resent: 1 });
  await deliveryBecomes(admin, id, { status: 'delivered', attempts: 1 });
  await admin.post(`/admin/deliveries/${id}/resend`);
  t.equal((await receiver.events()).length, 13);
  t.equal(new Set(receiver.received.map(({ raw }) => raw)).size, 1);
});

t.test('an endpoint that never answers delays no other', async (t) => {
  const [dead, alive] = [await startReceiver(t, admin, { answer: hang }), await startReceiver(t, admin)];
  await Promise.all(Array.from({ length: 20 }, dead.ping));
  await until(() => dead.received.length === 16);
  await (await openShop(admin)).sell();
  t.match(await alive.events(), [{ type: 'authorization.activated' }]);
  t.equal(dead.received.length, 16);
  await admin.delete(dead.path);
});

t.test('the client verifies an event, and refuses one that is altered or old', async (t) => {
  const receiver = await startReceiver(t, admin);
  const id = await receiver.ping();
  const { raw, headers, timestamp } = await until(() => receiver.received[0]);
  t.strictSame(verifyWebhook(receiver.secret, raw, new Headers(headers)), { id, type: 'ping', timestamp, data: {} });
  t.throws(() => verifyWebhook(receiver.secret, `${raw} `, headers), { code: 'bad_signature' });
  t.throws(() => verifyWebhook(receiver.secret, raw, {}), { code: 'bad_signature' });
  t.throws(() => verifyWebhook(receiver.secret, raw, { ...headers, 'webhook-timestamp': '1' }), {
    code: 'stale_timestamp',
  });
});

t.test('replaced secrets sign too for a day', async (t) => {
  const receiver = await startReceiver(t, admin);
  const secrets = [receiver.secret];
  for (const _ of [1, 2]) secrets.push((await admin.post(`${receiver.path}/secret`)).secret);
  receiver.secret = secrets[2];
  async function verifiers() {
    await deliveryBecomes(admin, await receiver.ping(), { status: 'delivered' });
    const { raw, headers } = receiver.received.at(-1);
    const results = await Promise.allSettled(secrets.map(async (secret) => verifyWebhook(secret, raw, headers)));
    return results.map(({ status }) => status === 'fulfilled');
  }
  t.same(await verifiers(), [true, true, true]);
  await database.sql("update webhook_endpoints set former_secrets_until = former_secrets_until - interval '24 hours'");
  t.same(await verifiers(), [false, false, true]);
  receiver.secret = (await admin.post(`${receiver.path}/secret`)).secret;
  t.same(await verifiers(), [false, false, true], 'a later replacement brings no old secret back');
});

t.test('Retry-After lengthens a pause, up to a day', async (t) => {
  const receiver = await startReceiver(t, admin, { answer: () => 429 });
  for (const [header, seconds] of [
    ['600', 600],
    [new Date(Date.now() + 7_200_000).toUTCString(), 7200],
    ['9'.repeat(400), 86_400],
    ['1', 5],
    ['soon', 5],
    ['Sun, 06 Nov 1994 08:49:37 GMT', 5],
  ]) {
    receiver.headers = { 'retry-after': header };
    const { next_attempt_at, created_at } = await deliveryBecomes(admin, await receiver.ping(), { attempts: 1 });
    const pause = (Date.parse(next_attempt_at) - Date.parse(created_at)) / 1000;
    t.ok(pause >= seconds * 0.99 && pause < seconds * 1.1 + 60, `${header.slice(0, 30)}: ${pause} s`);
  }
  await admin.delete(receiver.path);
});

t.test('an endpoint that answers 410 is paused, and gets all that it missed once it is enabled or moved', async (t) => {
  const receiver = await startReceiver(t, admin);
  const shop = await openShop(admin);
  for (const change of [{ disabled: false }, { url: `${receiver.url}/new` }]) {
    receiver.received.length = 0;
    receiver.answer = () => 410;
    const id = await receiver.ping();
    await deliveryBecomes(admin, id, { detail: 'The endpoint answered 410, and was paused.', next_attempt_at: null });
    await shop.sell();
    t.has(await admin.patch(receiver.path, { url: receiver.url }), { paused: true, pending: 2, failed: 0 });
    t.match(await admin.send('POST', `${receiver.path}/ping`), { detail: /paused/ });
    t.equal(receiver.received.length, 1);

    receiver.answer = () => 204;
    t.has(await admin.patch(receiver.path, change), { paused: false });
    const types = (await receiver.events()).map(({ type }) => type);
    t.same(types, ['ping', 'ping', 'authorization.activated']);
  }
});

t.test('only admins see or choose URLs, and a secret is shown once', async (t) => {
  const member = await newUser(admin, 'member', 'member', ['reservations']);
  const { name, url, path } = await startReceiver(t, admin);
  t.has(await member.send('POST', '/admin/webhooks', { name: 'mine', url }), { status: 403 });
  t.has(await member.send('GET', '/admin/deliveries'), { status: 403 });
  t.has(await admin.send('POST', '/admin/webhooks', { name, url }), { error: 'name_taken' });
  for (const bad of ['ftp://192.0.2.1/', 'http://a:b@192.0.2.1/', 'shop']) {
    t.has(await admin.send('PATCH', path, { url: bad }), { error: 'invalid_request' });
  }
  t.notMatch(JSON.stringify([await admin.get('/admin/webhooks'), server.logLines]), 'whsec_');
});

t.test('a disabled endpoint is sent nothing, and what ended 30 days ago is removed', async (t) => {
  const { admin, database } = await startServer(t, { workers: false });
  const [off, gone, on] = [await startReceiver(t, admin), await startReceiver(t, admin), await startReceiver(t, admin)];
  const [withheld] = await Promise.all([off.ping(), gone.ping()]);
  await Promise.all([admin.patch(off.path, { disabled: true }), admin.delete(gone.path)]);
  await (await openShop(admin)).sell();
  await admin.post(`/admin/deliveries/${await on.ping()}/resend`);
  const first = await startServer(t, { database });
  await until(async () => (await database.sql('select from leasehold_tasks.job')).length === 0);
  t.match(await off.deliveries(), { length: 1, 0: { status: 'failed', attempts: 0, detail: /disabled/ } });
  t.same(
    [off, gone, on].map(({ received }) => received.length),
    [0, 0, 2],
  );
  t.has(await admin.send('POST', `/admin/deliveries/${withheld}/resend`), { error: 'invalid_request' });
  t.has(await admin.send('GET', gone.path), { error: 'webhook_not_found' });

  await first.stop();
  await (await database.stopClock()).advance(31 * 86_400);
  await database.sql("update webhook_deliveries set ended_at = leasehold_now() where type <> 'ping'");
  await startServer(t, { database });
  await until(
    async () =>
      (await database.sql('select from leasehold_tasks.queue where name = $1', [gone.webhook_id])).length === 0,
  );
  t.same(await database.sql('select type from webhook_deliveries'), [{ type: 'authorization.activated' }]);
});
