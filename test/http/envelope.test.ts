import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import t from 'tap';
import { apiAs } from '../support/api.ts';
import { licensedPair } from '../support/licensing.ts';

const { server, admin, customer, laptop, database, code, authorization_id } = await licensedPair(t);
t.teardown(server.stop);

async function raw(path, body, headers = {}, method = 'POST') {
  const response = await fetch(`${server.url}${path}`, {
    method,
    body,
    headers: { authorization: `Bearer ${admin.token}`, 'content-type': 'application/json', ...headers },
  });
  return { ...(await response.json()), status: response.status };
}
const refusal = (status, error) => ({ status, code: status * 100, message: error, error });
const INVALID = refusal(400, 'invalid_request');

t.test('success, unknown routes, bad JSON and oversized bodies all use the envelope', async (t) => {
  t.has(await admin.send('GET', '/admin/users/usr_admin'), { status: 200, code: 0, message: 'success' });
  for (const path of ['/api/v1/nowhere', '/nowhere']) t.has(await raw(path, '{}'), refusal(404, 'not_found'));
  for (const body of ['{"name":', '', 'null', '[]', '"text"', '{"__proto__":{}}', Buffer.from([0xff, 0xfe])]) {
    t.has(await raw('/api/v1/admin/users', body), INVALID, `${body}`);
  }
  t.has(await raw('/api/v1/admin/users/%zz', '{}'), INVALID);
  t.match(await raw('/api/v1/admin/users', 'a=b', { 'content-type': 'text/plain' }), { detail: /application\/json/ });
  t.has(await raw('/api/v1/admin/users', `"${'x'.repeat(70_000)}"`), refusal(413, 'payload_too_large'));
  t.has(await raw('/api/v1/admin/users', '\ufeff{"name":"saved with a BOM","role":"member"}'), { code: 0 });
  const socket = connect(Number(new URL(server.url).port), '127.0.0.1');
  t.match(await text(socket.end('NOT HTTP\r\n\r\n')), /^HTTP\/1.1 400 .*"error":"invalid_request"/s);
});

t.test('a missing Bearer is refused before anything else, and no cookie or query stands in for it', async (t) => {
  const UNAUTHORIZED = refusal(401, 'invalid_token');
  for (const authorization of ['', 'Bearer', `Basic ${admin.token}`, admin.token]) {
    t.has(await raw('/api/v1/admin/users', '{bad', { authorization }), UNAUTHORIZED);
  }
  const nobody = apiAs(server.url, undefined);
  t.has(await nobody.send('GET', '/nowhere'), { ...UNAUTHORIZED, headers: { 'www-authenticate': 'Bearer' } });
  const headers = { cookie: `access_token=${admin.token}` };
  t.has(await nobody.send('GET', `/admin/users?access_token=${admin.token}`, undefined, { headers }), UNAUTHORIZED);
});

t.test('a malformed request names its field, and types are not coerced', async (t) => {
  const claim = laptop.claim({ instance_id: 'i'.repeat(32), lease_id: 'x', generation: 1 });
  for (const wrong of [
    { generation: '1' },
    { generation: 1.5 },
    { generation: 1e300 },
    { lease_id: undefined },
    { authorization_id: 7 },
    { authorization_id: 'a\0b' },
    { device_id: 'd'.repeat(15) },
    { device_id: `${'d'.repeat(16)}\ud800` },
    { instance_id: 'i'.repeat(31) },
    { instance_id: 'i'.repeat(256) },
  ]) {
    const answer = await customer.send('POST', '/auth/leases/heartbeat', { ...claim, ...wrong });
    t.match(answer, { ...INVALID, detail: new RegExp(`^${Object.keys(wrong)[0]} `) });
  }
  t.has(await admin.send('PATCH', '/admin/users/usr_admin', { disable: true }), {
    detail: 'disable is not a known field',
  });
  for (const query of ['limit=0', 'limit=1001', 'limit=x', 'limit=Infinity', 'limit=1&limit=2', 'cursor=%00']) {
    t.has(await admin.send('GET', `/admin/users?${query}`), INVALID, query);
  }
});

t.test('odd text is stored as it came, or refused, and is never a fault', async (t) => {
  for (const device_name of [`'); --`, '{"a",NULL}\\', 'NULL', '😀'.repeat(255), '']) {
    await laptop.release(await laptop.acquire({ device_name }));
    t.hasStrict(await customer.get(`/auth/bindings?authorization_id=${authorization_id}`), {
      bindings: [{ device_name }],
    });
  }
  const deep = `${'['.repeat(30_000)}${']'.repeat(30_000)}`;
  t.has(await raw('/api/v1/admin/users', `{"name":${deep}}`), INVALID);
  t.has(await raw('/api/v1/admin/users/usr_admin/password-link', deep, { 'idempotency-key': 'k' }), INVALID);

  const faults = [];
  for (const { method, path } of server.app.operations.filter((each) => each.path.includes(':'))) {
    for (const id of ['%00', '%27%22%7B', 'x'.repeat(300)]) {
      const { status } = await admin.send(method, path.replace(/:\w+/g, id));
      if (status >= 500) faults.push(`${method} ${path} ${id}`);
    }
  }
  t.same(faults, []);
});

t.test('a database fault tells the caller nothing, and its log line holds no secret', async (t) => {
  const instance_id = 'an-instance-id-that-must-stay-out-of-logs';
  await database.sql(`
    alter table codes add constraint broken check (false) not valid;
    alter table tombstones add constraint broken check (false) not valid`);
  const { product_id } = (await admin.get('/admin/products')).products[0];
  for (const { headers: _, ...answer } of [
    await admin.send('POST', '/admin/codes', { product_id, count: 1 }),
    await customer.send('POST', `/auth/leases/acquire?code=${code}`, { ...laptop, instance_id }),
  ]) {
    t.strictSame(answer, refusal(500, 'server_error'));
  }
  const failures = server.logLines.map((line) => JSON.parse(line)).filter(({ msg }) => msg === 'A request failed');
  t.has(failures, [{ err: { code: '23514' } }, { req: { route: '/api/v1/auth/leases/acquire' } }]);
  const secrets = [instance_id, customer.token, admin.token, '([2-9B-Z]{5}-){3}'];
  t.notMatch(server.logLines.join(''), new RegExp(secrets.join('|')));
});
