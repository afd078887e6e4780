/** The client, with no `fetch` of the host's, behind a proxy that can refuse, cut or hang its WebSocket. */
import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import { promisify } from 'node:util';
import t from 'tap';
import { PACKAGE_ROOT } from '../../src/basics/package.ts';
import { Api, LicenseClient } from '../../src/client/index.ts';
import { manualClock, memoryStore } from '../client/world.ts';
import { startProxy } from '../faults/rig/proxy.ts';
import { device, licensedPair } from '../support/licensing.ts';
import { until } from '../support/until.ts';
import { metric, parked } from '../support/waiting.ts';

const { server, admin, shop } = await licensedPair(t);
const waits = (count) => until(async () => (await metric(server, 'leasehold_seat_waits')) === count);
const PATHS = { heartbeat: 'POST /auth/leases/heartbeat', watch: 'POST /auth/leases/watch' };

/** `seen` has the first line of each HTTP request. `onUpgrade` may deal with an upgrade in the server's place. */
async function behindProxy(t, onUpgrade = (_link, _bytes) => false) {
  const proxy = await startProxy(t, () => ({ host: '127.0.0.1', port: new URL(server.url).port }));
  const [seen, streams] = [[], []];
  proxy.intercept = (link, bytes) => {
    const [, path] = /^(?:GET|POST) \S*\/(\w+) HTTP/.exec(bytes.toString('latin1')) ?? [];
    if (path) seen.push(path);
    return path === 'stream' && streams.push(link) && onUpgrade(link, bytes);
  };
  const { customer, authorization_id } = await shop.sell();
  const [laptop, desktop] = [1, 2].map(() => device(customer, authorization_id));
  const url = `http://127.0.0.1:${proxy.port}`;
  const api = new Api({ url, token: customer.token });
  const hold = async () => laptop.claim(await laptop.acquire());
  return { url, proxy, seen, streams, customer, authorization_id, laptop, desktop, api, hold };
}

t.test('all the Apis of a process share one WebSocket, each with its own token', async (t) => {
  const { url, api, seen, hold, authorization_id } = await behindProxy(t);
  const body = await hold();
  const check = (token) =>
    new Api({ url, token }).call('POST /fence/check', { body: { authorization_id, generation: 1 } });
  const [lease, fence] = await Promise.all([api.call(PATHS.heartbeat, { body }), check(`${admin.token}\n`)]);
  t.has([lease, fence], [{ generation: 1 }, { valid: true }]);
  await t.rejects(check('made-up'), { code: 'invalid_token', status: 401 });
  const stale = await api.call(PATHS.heartbeat, { body: { ...body, generation: 2 } }).catch((error) => error);
  t.strictSame([stale.status, stale.body], [409, { code: 40900, message: 'lease_stale', error: 'lease_stale' }]);
  t.same(seen, ['stream']);

  await api.call('GET /account');
  await api.call(PATHS.heartbeat, { body: { ...body, padding: 'x'.repeat(20_000) } });
  await new Api({ url, token: admin.token, fetch }).call('POST /fence/check', {
    body: { authorization_id, generation: 1 },
  });
  t.same(seen, ['stream', 'account', 'heartbeat', 'check'], "other calls, long ones and a host's fetch use HTTP");
});

t.test('a token that is refused at the upgrade is renewed, and the new one opens the WebSocket', async (t) => {
  const { url, seen, hold, customer } = await behindProxy(t);
  let token = 'expired';
  const api = new Api({
    url,
    token: async () => token,
    renewToken: async () => {
      token = customer.token;
    },
  });
  await api.call(PATHS.heartbeat, { body: await hold() });
  t.same(seen, ['stream', 'heartbeat', 'stream']);
});

t.test('an aborted waiter is granted nothing, and the WebSocket goes on', async (t) => {
  const { api, seen, hold, laptop } = await behindProxy(t);
  const claim = await hold();
  const body = { ...claim, instance_id: randomUUID(), wait_seconds: 25 };
  const giveUp = new AbortController();
  const { answer } = await parked(server, () => api.call('POST /auth/leases/acquire', { body, signal: giveUp.signal }));
  giveUp.abort(new Error('Given up'));
  await t.rejects(answer, /Given up/);
  await api.call('POST /auth/leases/release', { body: claim });
  await waits(0);
  t.has(await laptop.acquire(), { generation: 2 });
  t.same(seen, ['stream']);
});

for (const [what, onUpgrade] of Object.entries({
  'cuts the upgrade': (link) => link.cut() ?? true,
  'strips the upgrade': (_link, bytes) => void bytes.write('X', bytes.indexOf('Upgrade: websocket')),
  'swallows the upgrade': (link) => link.hang() ?? true,
})) {
  t.test(`behind a proxy that ${what}, a call's first attempt succeeds over HTTP`, async (t) => {
    const { api, seen, hold } = await behindProxy(t, onUpgrade);
    const body = await hold();
    for (const _ of [1, 2]) await api.call(PATHS.heartbeat, { body, attempts: 1, timeoutMs: 2000 });
    t.same(seen, ['stream', 'heartbeat', 'heartbeat']);
  });
}

t.test('when a WebSocket hangs, a call fails in its own time and the next goes over HTTP', async (t) => {
  const { url, seen, streams, hold, customer } = await behindProxy(t);
  const [body, clock] = [await hold(), manualClock()];
  const api = new Api({ url, token: customer.token, clock });
  await api.call(PATHS.heartbeat, { body });
  streams[0].hang();
  const hung = api.call(PATHS.heartbeat, { body, attempts: 1, timeoutMs: 500 });
  await until(() => clock.timers.size === 1);
  clock.run(500);
  await t.rejects(hung, { code: 'network_error', transient: true });
  await api.call(PATHS.heartbeat, { body, attempts: 1 });
  t.same(seen, ['stream', 'heartbeat']);
});

t.test('a watch outlasts its timeout while the server answers pings, and fails once it does not', async (t) => {
  const { api, proxy, streams, hold } = await behindProxy(t);
  const intervals = t.capture(globalThis, 'setInterval', setInterval);
  const body = { ...(await hold()), wait_seconds: 0 };
  const options = { body, untilRefused: true, timeoutMs: 8000, attempts: 1 };
  const { answer } = await parked(server, () => api.call(PATHS.watch, options).catch((error) => error));
  const [tick] = intervals.args().find(([, delayMs]) => delayMs === 1000);
  for (let second = 0; second < 100; second++) {
    tick();
    if (second % 2 === 0) await admin.get('/account');
  }
  t.equal(await metric(server, 'leasehold_seat_waits'), 1);
  streams[0].hang();
  for (let second = 0; second < 50; second++) tick();
  t.has(await answer, { code: 'network_error' });
  for (const link of proxy.links) link.cut();
  await waits(0);
});

t.test('a seat holds one connection, reconnects, and still hears of a transfer at once', async (t) => {
  const { url, seen, streams, customer, authorization_id, desktop } = await behindProxy(t);
  const [store, clock] = [memoryStore({ access_token: customer.token }), manualClock()];
  const client = new LicenseClient({ url, clientId: shop.client_id, store, clock });
  const seat = client.holdSeat({ authorization_id }, { work: (signal) => once(signal, 'abort') });
  await waits(1);
  t.same(seen, ['stream']);
  streams[0].cut();
  await waits(0);
  await until(() => clock.run(100) ?? streams.length === 2);
  await waits(1);
  t.ok(seat.check());
  await desktop.transfer();
  t.has(await seat.ended, { code: 'lease_revoked' });
  t.same(seen, ['stream', 'stream']);
});

t.test('a wait keeps a process alive, and an idle WebSocket does not', async (t) => {
  const { url, seen, hold, customer } = await behindProxy(t);
  const program = `
    import { Api } from '${join(PACKAGE_ROOT, 'dist/src/client/api.js')}';
    const api = new Api(${JSON.stringify({ url, token: customer.token })});
    const body = ${JSON.stringify(await hold())};
    await api.call('${PATHS.watch}', { body, untilRefused: true }).catch(({ code }) => console.log(code));`;
  const run = promisify(execFile)(process.execPath, ['--input-type=module', '-e', program], { timeout: 20_000 });
  await waits(1);
  await admin.delete(`/admin/tokens/${customer.token_id}`);
  t.has(await run, { stdout: 'invalid_token\n' });
  t.same(seen, ['stream']);
});
