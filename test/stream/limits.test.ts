import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { MAX_BYTES_IN_FLIGHT, MAX_CALLS_IN_FLIGHT } from '../../src/stream/connection.ts';
import { licensedPair } from '../support/licensing.ts';
import { openStream } from '../support/stream.ts';
import { until } from '../support/until.ts';
import { metric, parked } from '../support/waiting.ts';

// The server's last interval of 5 s is the check of its peers, which these tests run by hand.
const intervals = t.capture(globalThis, 'setInterval', setInterval);
const { server, customer, laptop } = await licensedPair(t);
const [checkPeers] = intervals.args().findLast(([, delayMs]) => delayMs === 5000);
intervals.restore();

const claim = laptop.claim(await laptop.acquire());
const noStreams = () => until(async () => (await metric(server, 'leasehold_streams')) === 0);
const noWaits = () => until(async () => (await metric(server, 'leasehold_seat_waits')) === 0);
t.afterEach(() => Promise.all([noStreams(), noWaits()]));

t.test('a stream has so many calls in flight, and so many bytes', async (t) => {
  const padding = 'x'.repeat(60_000);
  for (const [body, room] of [
    [claim, MAX_CALLS_IN_FLIGHT],
    [{ ...claim, padding }, Math.floor(MAX_BYTES_IN_FLIGHT / 60_300)],
  ]) {
    const stream = await openStream(t, customer);
    const watch = () => stream.call('/auth/leases/watch', body);
    const { answer } = await parked(server, () => Array.from({ length: room }, watch), room);
    t.has(await watch(), { error: 'overloaded', retry_after_seconds: 1 });
    stream.cancel(1);
    await answer[0];
    t.has(await stream.call('/auth/leases/heartbeat', body), { code: 0 });
    stream.socket.terminate();
    await noWaits();
  }
});

t.test('a peer that does not read is not read either, and loses no answer', async (t) => {
  const stream = await openStream(t, customer);
  const FRAMES = 40_000;
  const refused = () => server.app.http.traffic.refusals.get('not_found') ?? 0;
  stream.socket.pause();
  const frame = JSON.stringify({ id: 'x'.repeat(255), path: '' });
  for (let sent = 1; sent < FRAMES; sent++) stream.socket.send(frame);
  const last = stream.call('');
  for (let before = -1; refused() !== before || before === 0; await sleep(50)) before = refused();
  t.ok(refused() < FRAMES, `${refused()} frames were read`);
  t.has(await laptop.tryHeartbeat(claim), { code: 0 });

  let answers = 0;
  stream.socket.on('message', () => answers++).resume();
  await last;
  t.equal(answers, FRAMES);
  stream.socket.terminate();
});

t.test('a silent peer is pinged, and dropped with its waits unless it answers', async (t) => {
  const [alive, dead] = [await openStream(t, customer), await openStream(t, customer, { autoPong: false })];
  await parked(server, () => dead.call('/auth/leases/watch', claim));
  for (let seconds = 0; seconds <= 35; seconds += 5) checkPeers();
  await once(alive.socket, 'ping');
  alive.socket.ping();
  await once(alive.socket, 'pong');
  for (let seconds = 40; seconds <= 50; seconds += 5) checkPeers();
  t.equal(await dead.closed, 1006);
  await noWaits();
  t.has(await alive.call('/auth/leases/heartbeat', claim), { code: 0 });
  alive.socket.terminate();
});

t.test('an upgrade that is pipelined behind a call ends only its own connection', async (t) => {
  const socket = connect(Number(new URL(server.url).port), '127.0.0.1').on('error', () => {});
  const head = `HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer ${customer.token}\r\n`;
  socket.write(
    `GET /api/v1/account ${head}\r\nGET /api/v1/stream ${head}Connection: Upgrade\r\nUpgrade: websocket\r\n\r\n`,
  );
  await once(socket.resume(), 'close');
  t.has(await laptop.tryHeartbeat(claim), { code: 0 });
});

t.test('a server that stops answers every wait truly, and then closes its streams', async (t) => {
  const [busy, idle, deaf] = await Promise.all([1, 2, 3].map(() => openStream(t, customer)));
  deaf.socket.pause();
  const waiter = { ...claim, instance_id: randomUUID(), wait_seconds: 25 };
  const start = () => Promise.all([busy.call('/auth/leases/watch', claim), busy.call('/auth/leases/acquire', waiter)]);
  const { answer } = await parked(server, start, 2);
  await server.stop();
  t.has(await answer, [{ code: 0 }, { error: 'lease_conflict' }]);
  t.same(await Promise.all([busy.closed, idle.closed]), [1001, 1001]);
});
