import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { json } from 'node:stream/consumers';
import t from 'tap';
import { device, licensedPair } from '../support/licensing.ts';
import { openStream } from '../support/stream.ts';
import { until } from '../support/until.ts';
import { metric, parked } from '../support/waiting.ts';

const { server, admin, shop, database } = await licensedPair(t);

/** A customer whose laptop holds the seat, and a stream of theirs. */
async function holder(t) {
  const { customer, authorization_id } = await shop.sell();
  const [laptop, desktop] = [1, 2].map(() => device(customer, authorization_id));
  const lease = await laptop.acquire();
  const waiter = { authorization_id, device_id: laptop.device_id, instance_id: randomUUID(), wait_seconds: 25 };
  const stream = await openStream(t, customer);
  return { customer, laptop, desktop, lease, waiter, stream, claim: laptop.claim(lease) };
}

t.test('a frame gets the envelope that HTTP gives, with its id', async (t) => {
  const { customer, stream, claim, waiter } = await holder(t);
  const fence = { authorization_id: claim.authorization_id, generation: 1 };
  for (const [path, body, api = customer] of [
    ['/auth/leases/heartbeat', claim],
    ['/auth/leases/heartbeat', { ...claim, generation: 7 }],
    ['/auth/leases/heartbeat', { ...claim, generation: '1' }],
    ['/auth/leases/heartbeat', { ...claim, lease_id: 'a\0' }],
    ['/auth/leases/heartbeat', undefined],
    ['/auth/leases/acquire', { ...waiter, wait_seconds: 0 }],
    ['/auth/leases/watch', { ...claim, wait_seconds: 0 }],
    ['/fence/check', fence],
    ['/fence/check', fence, admin],
    ['/auth/leases/release', claim],
  ]) {
    const { status, headers, ...envelope } = await api.send('POST', path, body);
    const token = api === customer ? undefined : api.token;
    t.strictSame(await stream.call(path, body, { id: 'a', token }), { id: 'a', ...envelope }, `${path} ${status}`);
  }
});

t.test('a bad frame is refused with its cause, and the stream lives on', async (t) => {
  const { stream, claim } = await holder(t);
  for (const [text, id, error, detail] of [
    ['{"id": 1', null, 'invalid_request', /one JSON object/],
    ['[]', null, 'invalid_request', /one JSON object/],
    ['null', null, 'invalid_request', /one JSON object/],
    ['{"path": "/fence/check"}', null, 'invalid_request', /^id must/],
    ['{"id": 1e99, "path": "/fence/check"}', null, 'invalid_request', /^id must/],
    ['{"id": 1}', 1, 'invalid_request', /^path/],
    ['{"id": 1, "path": "/fence/check", "token": 5}', 1, 'invalid_request', /^token/],
    ['{"id": 1, "path": "/admin/users", "body": {}}', 1, 'not_found', /serves the calls under/],
    ['{"id": 1, "path": "/api/v1/fence/check"}', 1, 'not_found', /serves the calls under/],
  ]) {
    t.match(await stream.sendText(text, id), { error, detail }, text);
  }
  stream.cancel('unknown');
  t.has(await stream.call('/auth/leases/heartbeat', claim), { code: 0 });
  stream.socket.send('x'.repeat(64 * 1024 + 1));
  t.equal(await stream.closed, 1009);
});

t.test('opening one takes a valid token, and each frame is checked for itself', async (t) => {
  for (const token of [undefined, 'made-up']) await t.rejects(openStream(t, { url: server.url, token }), /401/);
  t.match(await admin.send('GET', '/stream'), { status: 400, detail: /WebSocket/ });

  const [first, second] = [await holder(t), await holder(t)];
  const heartbeat = ({ claim }, token?) => first.stream.call('/auth/leases/heartbeat', claim, { token });
  t.has(await heartbeat(second), { error: 'authorization_not_found' });
  const { answer } = await parked(server, () => first.stream.call('/auth/leases/watch', first.claim));
  await admin.delete(`/admin/tokens/${first.customer.token_id}`);
  t.has(await answer, { error: 'invalid_token' });
  t.has(await heartbeat(second, second.customer.token), { code: 0 });
  t.has(await heartbeat(first), { error: 'invalid_token' }, "a frame's token is for that frame alone");
  t.has(await heartbeat(second, ''), { error: 'invalid_token' });
});

t.test('a watch holds up no other call, and is answered by a transfer', async (t) => {
  const { stream, claim, desktop } = await holder(t);
  const { answer } = await parked(server, () => stream.call('/auth/leases/watch', claim));
  t.has(await stream.call('/auth/leases/heartbeat', claim), { code: 0 });
  await desktop.transfer();
  t.has(await answer, { error: 'lease_revoked' });
});

t.test('a transfer that is repeated with its key, over a stream or HTTP, is made once', async (t) => {
  const { stream, customer, laptop, desktop, lease } = await holder(t);
  const body = { authorization_id: desktop.authorization_id, device_id: desktop.device_id };
  const first = await stream.call('/auth/leases/transfer', body, { idempotency_key: 'k', token: null });
  await laptop.release(lease);
  await laptop.transfer();
  const again = await laptop.acquire();
  t.same((await stream.call('/auth/leases/transfer', body, { idempotency_key: 'k' })).data, first.data);
  t.same(await customer.post('/auth/leases/transfer', body, { headers: { 'idempotency-key': 'k' } }), first.data);
  t.has(await laptop.tryHeartbeat(again), { code: 0 });
});

t.test('a cancelled watch is answered with the lease as it is now', async (t) => {
  const { stream, claim, lease } = await holder(t);
  const { answer } = await parked(server, () => stream.call('/auth/leases/watch', claim, { id: 'w' }));
  await database.sql(`update leases set expires_at = expires_at + '1 s' where key = '${claim.authorization_id}'`);
  stream.cancel('w');
  t.equal(Date.parse((await answer).data.expires_at), Date.parse(lease.expires_at) + 1000);
});

t.test('a waiter that has cancelled, or whose stream has closed, is granted nothing', async (t) => {
  const { stream, waiter, laptop, lease, customer } = await holder(t);
  const { answer } = await parked(server, () => stream.call('/auth/leases/acquire', waiter, { id: 'w' }));
  stream.cancel('w');
  t.has(await answer, { error: 'lease_conflict' });

  const other = await openStream(t, customer);
  await parked(server, () => other.call('/auth/leases/acquire', waiter));
  other.socket.terminate();
  await until(async () => (await metric(server, 'leasehold_seat_waits')) === 0);
  await laptop.release(lease);
  t.has(await laptop.acquire(), { generation: lease.generation + 1 });
});

t.test('an id that is in flight is refused, and the first call goes on', async (t) => {
  const { stream, claim, desktop } = await holder(t);
  const answers = [1, 2].map(() => stream.call('/auth/leases/watch', claim, { id: 7 }));
  t.match(await answers[0], { error: 'invalid_request', detail: /in flight/ });
  await desktop.transfer();
  t.has(await answers[1], { error: 'lease_revoked' });
});

t.test("a call that offers another upgrade, as Java's client does, is an ordinary one", async (t) => {
  const { customer, claim } = await holder(t);
  const agent = new Agent({ keepAlive: true });
  t.teardown(() => agent.destroy());
  const headers = { authorization: `Bearer ${customer.token}`, 'content-type': 'application/json' };
  for (const upgrade of ['h2c', 'websocket']) {
    const options = { method: 'POST', agent, headers: { ...headers, connection: 'Upgrade', upgrade } };
    const sent = request(`${server.url}/api/v1/auth/leases/heartbeat`, options).end(JSON.stringify(claim));
    t.has(await json((await once(sent, 'response'))[0]), { code: 0 });
    t.equal(sent.reusedSocket, upgrade !== 'h2c');
  }
});
