import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { until } from '../support/until.ts';
import { DOCUMENTS, eventFor, fetchFeed, postEvents, startFeeds } from './feeds.ts';
import { answering, gatewayEnv, startGatewayHere, startLink } from './gateways.ts';

async function standby(t, settings = {}) {
  const server = await startFeeds(t);
  const link = await startLink(t, server.url);
  const env = gatewayEnv(t, link.url, settings);
  const gateway = await startGatewayHere(t, env);
  await gateway.hasSnapshot();
  const get = (options?) => fetchFeed(gateway.url, server.kiosk.key, options);
  return { ...server, link, env, gateway, get, state: (...names) => join(env.LEASEHOLD_GATEWAY_DIR, ...names) };
}

t.test("a live fetch is passed on with its client's address, and a long user agent is cut", async (t) => {
  const { gateway, get, kiosk, receipts } = await standby(t, { LEASEHOLD_TRUST_PROXY: '127.0.0.1' });
  const headers = { 'x-forwarded-for': '192.0.2.1, 192.0.2.9', 'user-agent': 'ÿ'.repeat(9000) };
  t.match(await get({ client: 'cat', headers }), { text: DOCUMENTS.cat, headers: { 'content-type': 'text/plain' } });
  t.match(await kiosk.records(), [{ client_ip: '192.0.2.9', user_agent: /^.{2048}$/ }]);
  t.match(await get({ method: 'HEAD' }), {
    status: 200,
    headers: { 'content-length': `${Buffer.byteLength(DOCUMENTS.v2)}` },
  });
  for (const key of ['unknown', '%zz', 'x'.repeat(500), '..%2F..%2Fhealthz']) {
    t.match(await fetchFeed(gateway.url, key), { status: 404, text: '"code":40400' });
  }
  t.equal((await receipts()).length, 1);
  t.match(await gateway.health(), { backlog: 0, set_aside: 0 });
});

t.test('on a 5xx the snapshot answers, a GET is saved before it does, and a HEAD is not', async (t) => {
  const { gateway, link, get, kiosk, state, receipts } = await standby(t);
  link.fault = (request, response) => response.writeHead(502).end(JSON.stringify({ error: request.url }));
  t.match(await get({ headers: { 'x-forwarded-for': '192.0.2.9' } }), {
    text: DOCUMENTS.v2,
    headers: { 'content-type': 'text/plain', 'x-content-type-options': 'nosniff' },
  });
  const [file] = readdirSync(state('backlog'));
  t.match(await get({ method: 'HEAD' }), { status: 200 });
  t.match(await get({ client: 'constructor' }), { status: 404 });
  t.match(await fetchFeed(gateway.url, 'unknown'), { status: 404 });
  t.match(await gateway.health(), { backlog: 1 });
  for (const path of [state('backlog', file), state('snapshot.json')]) {
    t.equal(statSync(path).mode & 0o777, 0o600);
    t.notMatch(readFileSync(path, 'utf8'), kiosk.key);
  }

  link.fault = undefined;
  await gateway.drained();
  t.same(await receipts(), [file.replace('.json', '')]);
  t.match(await kiosk.records(), [{ client_ip: '127.0.0.1' }], 'no proxy is trusted by default');
  t.same(readdirSync(state('backlog')), []);
  t.notMatch(gateway.logLines.join(), kiosk.key);
});

t.test('a fetch whose answer was lost counts once, and so does a batch', async (t) => {
  const { gateway, link, get, kiosk, receipts } = await standby(t);
  let lost = 0;
  link.fault = (_request, response, reachServer) => reachServer().then(() => response.destroy() && lost++);
  t.equal((await get()).text, DOCUMENTS.v2);
  t.equal((await receipts()).length, 1);
  await until(() => lost >= 2);
  link.fault = undefined;
  await gateway.drained();
  t.same([(await receipts()).length, (await kiosk.records()).length], [1, 1]);
});

t.test('a main server that hangs, even in mid-answer, is given up on', async (t) => {
  const { link, get } = await standby(t, { LEASEHOLD_GATEWAY_TIMEOUT_MS: '100' });
  for (const fault of [() => {}, (_request, response) => response.write('half a docu')]) {
    link.fault = fault;
    t.equal((await get()).text, DOCUMENTS.v2);
  }
});

t.test('a gateway that is told to stop finishes the fetch in flight', async (t) => {
  const { gateway, link, get, state } = await standby(t);
  const arrived = new Promise((resolve) => {
    link.fault = (_request, response) => resolve(response);
  });
  const answer = get();
  const upstreamResponse = await arrived;
  const stopped = gateway.stop();
  upstreamResponse.destroy();
  t.equal((await answer).text, DOCUMENTS.v2);
  await stopped;
  t.equal(readdirSync(state('backlog')).length, 1);
});

t.test('events wait out any answer that neither accepts nor rejects them', async (t) => {
  await Promise.all(
    [[403], [500], [404], [200, '<html>']].map(async ([status, body]) => {
      const { gateway, link, get, receipts } = await standby(t);
      let batches = 0;
      link.fault = (request, response) => {
        if (request.method === 'POST') batches++;
        response.writeHead(request.method === 'POST' ? status : 503).end(body);
      };
      await get();
      await until(() => batches >= 2);
      t.match(await gateway.health(), { backlog: 1, set_aside: 0 }, `${status}`);
      link.fault = undefined;
      await gateway.drained();
      t.equal((await receipts()).length, 1);
    }),
  );
});

t.test('refused, unacknowledged and damaged events are set aside, and a large backlog goes through', async (t) => {
  const { url, gateway, env, kiosk, state, receipts } = await standby(t);
  await gateway.stop();
  const taken = eventFor(kiosk.key);
  await postEvents(url, [taken]);
  const bad = [{ ...taken, userAgent: 'other' }, eventFor('never issued'), eventFor(kiosk.key, { occurredAt: 9e12 })];
  const good = Array.from({ length: 150 }, () => eventFor(kiosk.key, { userAgent: '€'.repeat(2048) }));
  for (const event of [...bad, ...good])
    writeFileSync(state('backlog', `${event.eventId}.json`), JSON.stringify(event));
  writeFileSync(state('backlog', '0.json'), '{"eventId');

  const restarted = await startGatewayHere(t, env);
  await restarted.drained();
  t.same(readdirSync(state('set-aside')).sort(), ['0.json', ...bad.map(({ eventId }) => `${eventId}.json`)].sort());
  t.same(await receipts(), [taken, ...good].map(({ eventId }) => eventId).sort());
  t.match(await restarted.health(), { set_aside: 4 });
});

t.test('with no snapshot it answers 503, and nothing else is taken for one', async (t) => {
  const link = await startLink(t, undefined);
  link.fault = answering(200, '{"subscriptions":[{"keyHash":"cut off');
  const env = gatewayEnv(t, link.url);
  writeFileSync(join(env.LEASEHOLD_GATEWAY_DIR, 'snapshot.json'), 'damaged');
  const gateway = await startGatewayHere(t, env);
  await gateway.healthIs(({ failing }) => failing.includes('snapshot'));
  link.fault = answering(500);
  t.match(await fetchFeed(gateway.url, 'any'), { status: 503, headers: { 'retry-after': '5' }, text: 'no snapshot' });
  t.equal((await fetch(`${gateway.url}/readyz`)).status, 503);
  t.match(await gateway.health(), { snapshot_age_seconds: null });
});

t.test('with no way to save the event it answers 503, until the disk is mended', async (t) => {
  const { gateway, link, get, state } = await standby(t);
  const ready = async () => (await fetch(`${gateway.url}/readyz`)).status;
  link.fault = answering(500);
  rmSync(state('backlog'), { recursive: true });
  t.match(await get(), { status: 503, text: 'cannot save' });
  t.same([await ready(), readdirSync(state('drafts'))], [503, []]);
  mkdirSync(state('backlog'));
  t.equal(await ready(), 200);
  t.match(await get(), { status: 200 });
});

t.test('a reset key is refused at once while the main server is up, and from the next snapshot on', async (t) => {
  const { admin, gateway, link, get, kiosk, state } = await standby(t, { LEASEHOLD_GATEWAY_SNAPSHOT_SECONDS: '1' });
  const { key } = await admin.post(`${kiosk.path}/reset`);
  t.match(await get(), { status: 404 });
  await until(() => readFileSync(state('snapshot.json'), 'utf8').includes(eventFor(key).keyHash));
  link.fault = answering(500);
  await until(async () => (await fetchFeed(gateway.url, key)).status === 200);
  t.match(await get(), { status: 404 });
});
