/** A key's tokens, tried on someone else's things through every route that lets a customer in. */
import { randomUUID } from 'node:crypto';
import t from 'tap';
import { whoMayCall } from '../guards/access-table.ts';
import { fillPath, isApi, openSite } from '../guards/site.ts';
import { apiAs } from '../support/api.ts';
import { oauthClient } from '../support/form-browser.ts';
import { device, openShop } from '../support/licensing.ts';
import { member } from '../support/pools.ts';
import { openStream } from '../support/stream.ts';

const site = await openSite(t);
const { admin, url } = site;
const shop = await openShop(admin, { trial_days: 7 });
const { application_id, product_id } = shop;
await admin.patch(`/admin/applications/${application_id}`, { allow_keys: true });

// One person has a running licence from the same order as the key, a job, and a seat in the pool that they manage.
const items = [
  { item_id: 'a', product_id, quantity: 3 },
  { item_id: 'b', product_id, seats: 2 },
];
const [{ codes }, team] = (await admin.put('/admin/orders/1001', { version: 1, items })).items;
const { pool_id } = team;
const person = await shop.newCustomer();
const { authorization_id } = await person.post('/authorizations/activate', { code: codes[0] });
await person.post('/authorizations/activate', { code: team.codes[0] });
const laptop = device(person, authorization_id);
const seat = laptop.claim(await laptop.acquire());
const poolSeat = await member(person, pool_id).acquire();
const { name: executor } = await admin.post('/admin/executors', { name: 'render', url, application_id });
const { job_id } = await person.post('/jobs', { executor, seat });
const [{ binding_id }] = (await person.get(`/auth/bindings?authorization_id=${authorization_id}`)).bindings;
const { invitation_id, url: link } = await person.post(`/auth/pools/${pool_id}/invitations`, {});
const { key_id, key: poolKey } = await person.post(`/auth/pools/${pool_id}/keys`, { name: 'Farm' });

const IDS = { pools: pool_id, jobs: job_id, members: person.user_id, bindings: binding_id, invitations: invitation_id };
const pathOf = (route) =>
  fillPath(route.url, (_, before) => ({ ...IDS, keys: key_id })[before]).slice('/api/v1'.length);
const ON_SEATS = [seat, poolSeat];
/** A route that is not named takes no body. */
const BODIES = {
  'POST /auth/leases/acquire': ON_SEATS,
  'POST /auth/leases/heartbeat': ON_SEATS,
  'POST /auth/leases/watch': ON_SEATS,
  'POST /auth/leases/release': ON_SEATS,
  'POST /auth/leases/transfer': ON_SEATS,
  'POST /auth/bindings': ON_SEATS,
  'POST /authorizations/activate': [codes[0], codes[2], team.codes[0]].map((code) => ({ code })),
  'POST /authorizations/trial': [{ product_id, device_id: randomUUID() }],
  'POST /auth/pools/join': [{ invitation: link.split('=')[1] }],
  'PATCH /auth/pools/:id/members/:user_id': [{ manager: true }],
  'POST /auth/pools/:id/invitations': [{}],
  'POST /auth/pools/:id/keys': [{ name: 'Another' }],
  'POST /jobs': [{ executor, seat }],
};
/** These answer with the caller's own. */
const OWN = ['GET /account', 'GET /auth/entitlements', 'GET /jobs', 'GET /stream'];
const SHUT_OUT = /_not_found$|^insufficient_scope$|^lease_stale$/;

for (const [kind, key] of Object.entries({ "a licence's key": codes[1], "a pool's key": poolKey })) {
  const grant = { grant_type: 'urn:leasehold:licence-key', key };
  const tokens = await oauthClient(url, shop.client_id).post('/oauth/token', grant);
  const api = apiAs(url, tokens.access_token);

  t.test(`${kind} reaches nothing of anyone's, over HTTP or the stream`, async (t) => {
    t.has(await api.get('/account'), { role: 'customer', scopes: ['license:read', 'license:activate'] });
    const stream = await openStream(t, api);
    for (const route of site.routes.filter((each) => isApi(each) && whoMayCall(each).callers?.includes('customer'))) {
      const name = route.name.replace('/api/v1', '');
      if (route.method === 'HEAD' || OWN.includes(name)) continue;
      const path = pathOf(route) + (name === 'GET /auth/bindings' ? `?authorization_id=${authorization_id}` : '');
      for (const body of BODIES[name] ?? [undefined]) {
        t.match((await api.send(route.method, path, body)).error, SHUT_OUT, name);
        if (path.startsWith('/auth/leases/'))
          t.match((await stream.call(path, body)).error, SHUT_OUT, `${name}, streamed`);
      }
    }
    const { authorizations, pools } = await api.get('/auth/entitlements');
    t.same([authorizations.length + pools.length, (await api.get('/jobs')).jobs], [1, []]);
    t.has(
      [await laptop.tryHeartbeat(seat), await member(person, pool_id).tryHeartbeat(poolSeat)],
      [{ code: 0 }, { code: 0 }],
    );
  });

  t.test(`${kind} opens no page`, async (t) => {
    for (const token of [tokens.access_token, tokens.refresh_token.split('~')[0]]) {
      const headers = { authorization: `Bearer ${token}`, cookie: `leasehold_sign_in=${token}` };
      for (const path of ['/account', `/account/pools/${pool_id}`, '/password', '/device', link.slice(url.length)]) {
        t.match((await site.send({ method: 'GET', path, headers })).headers.location, /^\/sign-in\?/, path);
      }
    }
  });
}
