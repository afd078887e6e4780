import { spawn } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import t from 'tap';
import { temporaryDirectory } from '../../support/cli.ts';
import { startHttpsProxy } from '../../support/https-proxy.ts';
import { openKeyShop } from '../../support/licensing.ts';
import { freePort } from '../../support/ports.ts';
import { buildExecutable, startHelper } from '../../support/seat-helper.ts';
import { startServer } from '../../support/server.ts';

const PATH = await buildExecutable(t);

/** One computer of a customer who has signed in with a key. */
async function customer(t, policy = {}) {
  const server = await startServer(t);
  const shop = await openKeyShop(server.admin, policy);
  const env = { PATH, HOME: temporaryDirectory(t) };
  const flags = ['--url', server.url, '--client-id', shop.client_id];
  const start = (...more) => startHelper(t, env, [...flags, ...more]);
  const first = start();
  t.has(await first.ask('sign_in_with_key', { key: 'mistyped' }), { error: 'invalid_grant' });
  t.same(await first.ask('sign_in_with_key', { key: await shop.issueCode() }), {});
  async function holding(fields = {}, ...more) {
    const helper = start(...more);
    await helper.ask('hold', fields);
    await helper.reaches('held');
    return helper;
  }
  return { server, env, flags, first, start, holding };
}

t.test('with no Node on the PATH it holds a seat under a pinned key, and prints no warning', async (t) => {
  const { server, start, holding } = await customer(t, { features: ['raw'] });
  const foreign = generateKeyPairSync('ed25519').publicKey.export({ format: 'jwk' }).x;
  const [{ public_key }] = (await server.admin.get('/admin/proof-keys')).keys;
  const helper = await holding({}, '--proof-key', public_key.x, '--proof-key', foreign);
  t.has(await helper.ask('may_work', { id: 7 }), { id: 7, work_ms: 1000, features: ['raw'] });
  await helper.ask('stopped');
  helper.child.stdin.end();
  t.same(await helper.exited, { code: 0, stderr: '' });

  const deceived = start('--proof-key', foreign);
  await deceived.ask('hold');
  t.match((await deceived.reaches('ended')).problem, { error: /proof/ });
});

t.test('it reaches an HTTPS server through HTTPS_PROXY, and trusts NODE_EXTRA_CA_CERTS', async (t) => {
  const port = await freePort();
  const { cert, securePort, proxy, seen } = await startHttpsProxy(t, `http://127.0.0.1:${port}`);
  const url = `https://localhost:${securePort}`;
  const { admin } = await startServer(t, { env: { PORT: `${port}`, LEASEHOLD_PUBLIC_URL: url } });
  const shop = await openKeyShop(admin);
  const env = { PATH, HOME: temporaryDirectory(t), HTTPS_PROXY: proxy, NODE_EXTRA_CA_CERTS: cert };
  const helper = startHelper(t, env, ['--url', url, '--client-id', shop.client_id]);
  t.same(await helper.ask('sign_in_with_key', { key: await shop.issueCode() }), {});
  await helper.ask('hold');
  await helper.reaches('held');
  helper.child.stdin.end();
  t.same(await helper.exited, { code: 0, stderr: '' });
  t.ok(seen.tunnels > 0);
  t.equal(seen.secureConnections, seen.tunnels);
});

t.test('a build that is later than the updates gets no seat', async (t) => {
  const { server, first, start, holding } = await customer(t);
  const [{ authorization_id }] = (await first.ask('licenses')).entitlements;
  await server.admin.patch(`/admin/authorizations/${authorization_id}`, { updates_until: '2020-06-01T00:00:00Z' });
  const later = start('--built-at', '2020-07-01');
  await later.ask('hold');
  t.has(await later.reaches('ended'), { problem: { error: 'version_not_covered' } });
  await holding({}, '--built-at', '2020-05-01');
});

t.test('a loan can be returned, and offline seconds let it start without the server', async (t) => {
  const { server, holding } = await customer(t, { max_borrow_seconds: 86_400 });
  const borrower = await holding({ borrow_seconds: 3600 });
  t.ok(Date.parse((await borrower.ask('status')).borrowed_until) > Date.now() + 3_000_000);
  t.same(await borrower.ask('return_seat'), { state: 'ended' });
  await (await holding({ offline_seconds: 3600 })).ask('release');
  await server.stop();
  const offline = await holding();
  t.same(await offline.ask('sign_in'), {});
  t.has(await offline.ask('may_work'), { work_ms: 1000, generation: 2 });
});

t.test('Ctrl-C leaves the seat alone, and SIGTERM frees it only after the permit', async (t) => {
  const { first, holding } = await customer(t);
  const helper = await holding();
  await first.ask('hold');
  await first.reaches('waiting');
  helper.child.kill('SIGINT');
  await helper.ask('status');
  const asked = performance.now();
  t.has(await helper.ask('may_work'), { work_ms: 1000 });
  helper.child.kill('SIGTERM');
  await first.reaches('held');
  t.ok(performance.now() - asked >= 3000);
  t.same(await helper.exited, { code: 0, stderr: '' });
});

t.test('the seat is freed when the parent dies, even if another process keeps the pipe open', async (t) => {
  const { env, flags, first } = await customer(t);
  // Descriptor 3 stays open here when the shell dies, which its standard input would not.
  const stdio = ['ignore', 'pipe', 'inherit', 'pipe'];
  const parent = spawn('/bin/sh', ['-c', 'leasehold-client seat "$@" <&3 & wait', 'sh', ...flags], { env, stdio });
  t.teardown(() => parent.stdio[3].destroy());
  parent.stdio[3].write('{"do": "hold"}\n');
  for (let answer = ''; !answer.includes('"held"'); parent.stdio[3].write('{"do": "status"}\n')) {
    answer = `${await once(parent.stdout, 'data')}`;
  }
  await first.ask('hold');
  await first.reaches('waiting');
  parent.kill('SIGKILL');
  await once(parent.stdout.resume(), 'end');
  t.has(await first.reaches('held'), { generation: 2 });
});

t.test('a wrong option is named, and nothing is written to standard output', async (t) => {
  const valid = ['--url', 'https://licences.example.com', '--client-id', 'app'];
  for (const [flags, stderr] of [
    [[], /required option '--url/],
    [[...valid, '--url', 'http://licences.example.com'], /^error: url must be an https address.*\n$/],
    [[...valid, '--built-at', 'yesterday'], /must be a date, not yesterday\n$/],
    [[...valid, '--proof-key', 'short'], /--proof-key.*43 characters/],
  ]) {
    const { child, exited } = startHelper(t, { PATH }, flags);
    child.stdout.on('data', (text) => t.fail(`it wrote ${text}`));
    t.match(await exited, { code: 1, stderr });
  }
});
