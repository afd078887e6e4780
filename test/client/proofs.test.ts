import { createHash, generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { calculateJwkThumbprint, SignJWT } from 'jose';
import t from 'tap';
import { LicenseClient } from '../../src/client/index.ts';
import { until } from '../support/until.ts';
import { customerWithSeat, DAY_MS, holding, manualClock, memoryStore } from './world.ts';

const [vendor, forger] = [1, 2].map(() => generateKeyPairSync('ed25519'));
const pinned = vendor.publicKey.export({ format: 'jwk' });
const kid = await calculateJwkThumbprint(pinned);
const hash = (text) => createHash('sha256').update(text).digest('base64url');
const time = (ms) => new Date(ms).toISOString();
const LEASE = { lease_id: 'lease_1', generation: 1, server_time: time(0), expires_at: time(120_000) };

function sign({ nonce, instance_id, device_id }, { claims = {}, header = {}, key = vendor.privateKey } = {}) {
  const holder = { instance_hash: hash(instance_id), device_hash: hash(device_id) };
  return new SignJWT({
    aud: 'app',
    authorization_id: 'auth_1',
    features: ['raw'],
    nonce,
    ...holder,
    ...LEASE,
    ...claims,
  })
    .setProtectedHeader({ alg: 'EdDSA', typ: 'lease+jwt', kid, ...header })
    .sign(key);
}

/** A program whose every request goes to a fake server, which grants whatever `answer` gives. */
function againstFake(t, answer) {
  const clock = manualClock();
  async function fetch(url, { body, signal }) {
    const action = url.split('/').pop();
    if (action === 'watch') await once(signal, 'abort');
    const fields = action === 'release' ? {} : await answer(JSON.parse(body), action);
    return Response.json({
      code: 0,
      message: 'success',
      data: { ...LEASE, heartbeat_after_seconds: 30, lease_ttl_seconds: 120, ...fields },
    });
  }
  const store = memoryStore({ access_token: 'token' });
  const client = new LicenseClient({
    url: 'https://192.0.2.1',
    clientId: 'app',
    proofKeys: [pinned],
    store,
    clock,
    fetch,
  });
  const starts = [];
  const work = (signal, lease) => starts.push(lease) && once(signal, 'abort');
  const seat = client.holdSeat({ authorization_id: 'auth_1' }, { work });
  t.teardown(() => seat.close());
  return { seat, clock, starts };
}

const FORGERIES = {
  'no proof': () => undefined,
  "a forger's signature": (body) => sign(body, { key: forger.privateKey }),
  'an unknown key': (body) => sign(body, { key: forger.privateKey, header: { kid: 'other' } }),
  'the public key as a shared secret': (body) =>
    sign(body, { key: Buffer.from(pinned.x, 'base64url'), header: { alg: 'HS256' } }),
  'another kind of token': (body) => sign(body, { header: { typ: 'JWT' } }),
  ...Object.fromEntries(
    ['aud', 'nonce', 'instance_hash', 'device_hash', 'authorization_id'].map((claim) => [
      `another's ${claim}`,
      (body) => sign(body, { claims: { [claim]: 'other' } }),
    ]),
  ),
};

for (const [name, forge] of Object.entries(FORGERIES)) {
  t.test(`an answer with ${name} unlocks nothing`, async (t) => {
    const { seat, starts } = againstFake(t, async (body) => ({ proof: await forge(body) }));
    t.match(await seat.ended, { code: 'invalid_proof' });
    t.same(starts, []);
  });
}

t.test('the deadline, the generation and the features are those of the proof', async (t) => {
  const { seat, clock, starts } = againstFake(t, async (body, action) => {
    if (action === 'heartbeat') throw new TypeError('fetch failed');
    return { proof: await sign(body), expires_at: time(DAY_MS), generation: 9, features: ['everything'] };
  });
  await until(() => starts.length);
  t.same([starts, seat.features], [[{ authorization_id: 'auth_1', generation: 1 }], ['raw']]);
  clock.run(118_000);
  t.same([seat.check(), seat.features], [false, []]);
});

t.test('a replayed proof renews nothing', async (t) => {
  let recorded;
  const { seat, clock, starts } = againstFake(t, async (body) => {
    recorded ??= await sign(body);
    return { proof: recorded };
  });
  await until(() => starts.length);
  clock.run(30_000);
  t.match(await seat.ended, { code: 'invalid_proof', message: /nonce/ });
});

t.test('keys that would check nothing are refused at once', async (t) => {
  for (const proofKeys of [[], pinned, [{ kty: 'oct', k: 'abc' }], ['text']]) {
    t.throws(() => new LicenseClient({ url: 'https://192.0.2.1', clientId: 'app', proofKeys }), /proofKeys/);
  }
});

t.test('a released program outlives a rotation and hears of new features, until its key is retired', async (t) => {
  const { world, laptop } = await customerWithSeat(t);
  const [old] = (await world.admin.get('/admin/proof-keys')).keys;
  const { seat } = await holding(world.program(laptop.store, { proofKeys: [old.public_key] }));
  await world.admin.post('/admin/proof-keys');
  await world.admin.patch(`/admin/products/${world.shop.product_id}`, { features: ['raw'] });
  await world.pass(30);
  await until(() => seat.features.includes('raw'));
  await world.admin.send('DELETE', `/admin/proof-keys/${old.kid}`);
  await world.pass(31);
  t.match(await seat.ended, { code: 'invalid_proof', message: /not among proofKeys/ });
});

t.test('a program that trusts none of the keys gives back the seat that it cannot use', async (t) => {
  const { world, laptop } = await customerWithSeat(t);
  const { seat } = world.program(laptop.store, { proofKeys: [pinned] }).hold();
  t.match(await seat.ended, { code: 'invalid_proof' });
  t.has(await world.admin.get(`/admin/authorizations/${world.license.authorization_id}`), {
    generation: 1,
    held_until: null,
  });
});
