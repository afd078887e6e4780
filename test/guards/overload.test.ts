import { once } from 'node:events';
import { connect } from 'node:net';
import t from 'tap';
import { Overloaded } from '../../src/basics/refusals.ts';
import { FIRST_SERVED, MAX_THROTTLED, RESERVED } from '../../src/http/admission.ts';
import { BODY_BUDGET_BYTES } from '../../src/http/body-budget.ts';
import { verifyPassword } from '../../src/identity/passwords.ts';
import { device, licensedPair } from '../support/licensing.ts';
import { lockWaiters } from '../support/locks.ts';
import { ADMIN_TOKEN, startServer } from '../support/server.ts';
import { serverWithUser } from '../support/sign-in.ts';
import { until } from '../support/until.ts';

const BUSY = { status: 503, error: 'overloaded', headers: { 'retry-after': '1' } };

async function openSocket(t, { url }, text) {
  const socket = connect(Number(new URL(url).port), '127.0.0.1').on('error', () => {});
  t.teardown(() => socket.destroy());
  await once(socket, 'connect');
  socket.write(text);
  return socket;
}

t.test('a heartbeat, a release, a probe and another token pass a full line, whose excess is refused', async (t) => {
  const { server, customer, laptop } = await licensedPair(t);
  const lease = await laptop.acquire();
  const { http } = server.app;
  const headers = { authorization: `Bearer ${customer.token}` };
  const send = (url, payload?) => http.inject({ method: payload ? 'POST' : 'GET', url, headers, payload }).end();
  // Injected requests all arrive in one turn, of which the first 64 start at once.
  const flood = Array.from({ length: 64 + MAX_THROTTLED + 10 }, () => send('/nowhere'));
  const favoured = ['heartbeat', 'release'].map((name) => send(`/api/v1/auth/leases/${name}`, laptop.claim(lease)));
  const other = http.inject({ url: '/api/v1/admin/users', headers: { authorization: `Bearer ${ADMIN_TOKEN}` } }).end();
  t.has(await Promise.all([...favoured, send('/readyz'), other]), Array(4).fill({ statusCode: 200 }));
  const refused = (await Promise.all(flood)).filter(({ statusCode }) => statusCode === 503);
  t.same(
    refused.map((answer) => answer.headers['retry-after']),
    Array(10).fill('1'),
  );
  const exists = (url) => ['GET', 'POST'].some((method) => http.hasRoute({ method, url }));
  t.ok([...FIRST_SERVED, ...RESERVED].every(exists), 'every favoured route exists');
});

t.test('with the pool taken, a call is refused with 503, while refreshes and monitoring go on', async (t) => {
  const { app, url, admin, database, client, user, logLines } = await serverWithUser(t);
  const tokens = await client.signIn(user);
  const free = await database.hold('select pg_advisory_xact_lock(1)');
  const hogs = Array.from({ length: 10 }, () =>
    app.services.db.transaction((tx) => tx.query('set local lock_timeout = 0; select pg_advisory_xact_lock(1)')),
  );
  await until(async () => (await lockWaiters(database)) === 10);
  const waiting = [admin.send('GET', '/admin/users'), client.post('/oauth/device', {})];
  t.has(await client.refresh(tokens), { status: 200 });
  const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };
  for (const path of ['/readyz', '/metrics']) t.equal((await fetch(url + path, { headers })).status, 200, path);
  t.has(await Promise.all(waiting), [BUSY, { status: 503, error: 'temporarily_unavailable' }]);
  await free();
  await Promise.all(hogs);
  t.notMatch(logLines.join(), 'request failed');
});

t.test('overload at the token endpoint is 503, and the refresh token still works afterwards', async (t) => {
  const { url, database, client, application, user } = await serverWithUser(t);
  const { refresh_token } = await client.signIn(user);
  await database.sql(`
    create function busy() returns trigger language plpgsql as $$ begin raise lock_not_available; end $$;
    create trigger busy before insert on tokens execute function busy()`);
  const body = new URLSearchParams({ grant_type: 'refresh_token', refresh_token, client_id: application.client_id });
  const answer = await fetch(`${url}/oauth/token`, { method: 'POST', body });
  t.same([answer.status, answer.headers.get('retry-after')], [503, '1']);
  await database.sql('drop trigger busy on tokens');
  t.has(await client.refresh({ refresh_token }), { status: 200 });
});

const RUN_BYTES = 2 * 1024 * 1024;
const headOfRun = (token) =>
  `POST /api/v1/runs HTTP/1.1\r\nhost: a\r\nauthorization: Bearer ${token}\r\ncontent-type: application/json\r\ncontent-length: ${RUN_BYTES}\r\n\r\n`;

t.test('large bodies', async (t) => {
  const { server, admin, customer, laptop } = await licensedPair(t);
  for (const [token, status] of [
    ['forged', 401],
    [customer.token, 403],
  ]) {
    const [answer] = await once(await openSocket(t, server, headOfRun(token)), 'data');
    t.match(`${answer}`, `HTTP/1.1 ${status}`, 'are refused unread where the token would be');
  }

  const form = headOfRun('').replace('/api/v1/runs', '/console/subscriptions');
  t.match(`${await once(await openSocket(t, server, form), 'data')}`, 'HTTP/1.1 403', 'or with no sign-in');

  const uploads = await Promise.all(
    Array.from({ length: BODY_BUDGET_BYTES / 2 / RUN_BYTES }, () => openSocket(t, server, headOfRun(ADMIN_TOKEN))),
  );
  const large = () => admin.send('POST', '/admin/users', { name: 'a'.repeat(60_000) });
  await until(async () => (await server.app.services.metrics.metrics()).includes(`/runs"} ${uploads.length + 2}\n`));
  t.has(await large(), BUSY, 'of one token take half of a budget at most');
  t.has(await admin.send('POST', '/admin/users', {}), { status: 400 }, 'which small ones are outside');
  const claim = { ...laptop.claim(await laptop.acquire()), padding: 'a'.repeat(60_000) };
  t.not((await customer.send('POST', '/auth/leases/heartbeat', claim)).status, 503, 'and leave the rest to others');
  uploads[0].destroy();
  await until(async () => (await large()).status === 400);
  const statuses = new Set();
  for (let sent = 0; sent < 2 * RUN_BYTES; sent += 60_000) statuses.add((await large()).status);
  t.same(statuses, new Set([400]), 'a closed connection gives its part back, and so does an answer');
});

t.test('at the limit of connections, idle ones make room', async (t) => {
  const server = await startServer(t);
  t.equal(server.app.http.server.maxConnections, 60_000);
  server.app.http.server.maxConnections = 1;
  const idle = await openSocket(t, server, 'GET /healthz HTTP/1.1\r\nhost: a\r\n\r\n');
  await once(idle, 'data');
  const dropped = await openSocket(t, server, '');
  await Promise.all([idle, dropped].map((socket) => once(socket.resume(), 'close')));
  t.equal((await fetch(`${server.url}/healthz`)).status, 200);
});

t.test('a batch that hangs in the database holds up no other seat', async (t) => {
  const { server, database, shop, laptop } = await licensedPair(t);
  const lease = await laptop.acquire();
  const other = await shop.sell();
  await database.sql(`
    create function hang() returns trigger language plpgsql set lock_timeout = 0
      as $$ begin perform pg_advisory_xact_lock(1); return new; end $$;
    create trigger hang before insert on bindings for each row execute function hang()`);
  const free = await database.hold('select pg_advisory_xact_lock(1)');
  const hung = device(other.customer, other.authorization_id).tryAcquire();
  await until(() => lockWaiters(database));
  t.has(await laptop.tryHeartbeat(lease), { status: 200 });
  t.equal(await lockWaiters(database), 1);
  await free();
  t.has(await hung, { status: 200 });
  t.match(await server.app.services.metrics.metrics(), /^leasehold_batch_stalls_total [1-9]/m);
});

t.test('a flood of passwords is hashed one at a time or refused, and a heartbeat does not wait for it', async (t) => {
  const { laptop } = await licensedPair(t);
  const lease = await laptop.acquire();
  let hashed = 0;
  const check = () => verifyPassword('a', 'scrypt$16384$8$1$salt', '192.0.2.1').then(() => hashed++);
  const checks = Promise.allSettled(Array.from({ length: 100 }, check));
  await laptop.heartbeat(lease);
  t.ok(hashed < 32, `${hashed} were hashed first`);
  t.equal((await checks).filter(({ reason }) => reason instanceof Overloaded).length, 100 - 33);
});
