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

t.test(
  'the client verifies an event, and refuses one that is altered, old or signed with a former secret',
  async (t) => {
    const receiver = await startReceiver(t, admin);
    const id = await receiver.ping();
    const { raw, headers, timestamp } = await until(() => receiver.received[0]);
    t.strictSame(verifyWebhook(receiver.secret, raw, new Headers(headers)), { id, type: 'ping', timestamp, data: {} });
    t.throws(() => verifyWebhook(receiver.secret, `${raw} `, headers), { code: 'bad_signature' });
    t.throws(() => verifyWebhook(receiver.secret, raw, {}), { code: 'bad_signature' });
    t.throws(() => verifyWebhook(receiver.secret, raw, { ...headers, 'webhook-timestamp': '1' }), {
      code: 'stale_timestamp',
    });

    const former = receiver.secret;
    receiver.secret = (await admin.post(`${receiver.path}/secret`)).secret;
    await receiver.ping();
    const next = await until(() => receiver.received[1]);
    t.throws(() => verifyWebhook(former, next.raw, next.headers), { code: 'bad_signature' });
  },
);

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
