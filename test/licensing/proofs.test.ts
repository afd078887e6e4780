import { createHash } from 'node:crypto';
import { calculateJwkThumbprint, createLocalJWKSet, jwtVerify } from 'jose';
import t from 'tap';
import { apiAs } from '../support/api.ts';
import { device, licensedPair } from '../support/licensing.ts';
import { team } from '../support/pools.ts';
import { startServer } from '../support/server.ts';

const nonce = 'a-nonce-of-the-program';
const sha256 = (text) => createHash('sha256').update(text).digest('base64url');
const publishedKeys = async ({ url }) => (await (await fetch(`${url}/oauth/jwks`)).json()).keys;
const verify = ({ proof, server_time }, keys) =>
  jwtVerify(proof, createLocalJWKSet({ keys }), {
    typ: 'lease+jwt',
    algorithms: ['EdDSA'],
    currentDate: new Date(server_time),
  });

t.test('with a nonce, acquire and heartbeat add a proof that the JWKS verifies', async (t) => {
  const { server, admin, shop, customer, laptop, desktop, clock, authorization_id } = await licensedPair(t, {
    features: ['raw'],
  });
  const lease = await laptop.acquire({ nonce });
  const { lease_id, server_time, expires_at } = lease;
  const keys = await publishedKeys(server);
  t.strictSame((await verify(lease, keys)).payload, {
    ...{ iss: server.url, aud: shop.client_id, nonce, product_id: shop.product_id, features: ['raw'] },
    ...{ instance_hash: sha256(lease.instance_id), device_hash: sha256(laptop.device_id) },
    ...{ authorization_id, lease_id, generation: 1, server_time, expires_at, trial: false, updates_until: null },
    ...{ iat: Math.floor(Date.parse(server_time) / 1000), exp: Math.floor(Date.parse(expires_at) / 1000) },
  });
  t.same(
    keys.map(({ kty, d }) => [kty, d]),
    [
      ['RSA', undefined],
      ['OKP', undefined],
    ],
  );
  t.equal(keys[1].kid, await calculateJwkThumbprint(keys[1]));

  await clock.advance(30);
  await admin.patch(`/admin/products/${shop.product_id}`, { features: ['raw', 'hdr'] });
  const renewed = await customer.post('/auth/leases/heartbeat', { ...laptop.claim(lease), nonce: 'another' });
  t.has((await verify(renewed, keys)).payload, {
    nonce: 'another',
    features: ['raw', 'hdr'],
    expires_at: renewed.expires_at,
  });
  t.notOk('proof' in (await laptop.heartbeat(lease)));
  t.notOk(JSON.stringify(await desktop.tryAcquire({ nonce })).includes('proof'));
});

t.test("a pool's proofs each name their own seat", async (t) => {
  const { admin, alice } = await team(t, 5);
  const leases = await Promise.all(Array.from({ length: 5 }, () => alice.acquire({ nonce, wait_seconds: 1 })));
  const [{ public_key }] = (await admin.get('/admin/proof-keys')).keys;
  for (const lease of leases)
    t.has((await verify(lease, [public_key])).payload, {
      authorization_id: lease.authorization_id,
      lease_id: lease.lease_id,
    });
});

t.test('a pinned program survives a rotation on every server, until its key is retired', async (t) => {
  const { admin, database, customer, authorization_id } = await licensedPair(t);
  const other = await startServer(t, { database });
  const firstKeys = await Promise.all([admin, other.admin].map((api) => api.get('/admin/proof-keys')));
  t.same(firstKeys[0], firstKeys[1]);
  const [old] = firstKeys[0].keys;
  const api = apiAs(other.url, customer.token);
  const laptop = device(api, authorization_id);
  const claim = laptop.claim(await laptop.acquire({ nonce }));
  async function signer(proof_kids?) {
    const answer = await api.post('/auth/leases/heartbeat', { ...claim, nonce, proof_kids });
    return (await verify(answer, await publishedKeys(other))).protectedHeader.kid;
  }

  const { kid } = await admin.post('/admin/proof-keys');
  t.same([await signer(), await signer([old.kid]), await signer([old.kid, kid])], [kid, old.kid, kid]);
  t.has(await admin.send('DELETE', `/admin/proof-keys/${kid}`), { error: 'proof_key_in_use' });
  await admin.delete(`/admin/proof-keys/${old.kid}`);
  t.equal(await signer([old.kid]), kid);
  t.notOk((await publishedKeys(other)).some((key) => key.kid === old.kid));
  t.has(await admin.send('DELETE', `/admin/proof-keys/${old.kid}`), { error: 'proof_key_not_found' });
});
