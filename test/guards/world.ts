/** A server that has one of everything, and remembers the real values that it has shown, by field name. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { ROLE_SCOPES } from '../../src/identity/roles.ts';
import { INVENTORY } from '../beds/bed-lab.ts';
import { subscribe } from '../subscriptions/feeds.ts';
import { newUser } from '../support/api.ts';
import { oauthClient, PASSWORD, REDIRECT_URI } from '../support/form-browser.ts';
import { reserver } from '../support/lab.ts';
import { device, openShop } from '../support/licensing.ts';
import { openSite } from './site.ts';

const VALUES_KEPT = 3;
/** Fields that take what an answer gave under another name. */
const SAME_AS = {
  keys: 'key',
  predecessor: 'run_id',
  expected_run: 'run_id',
  owner_id: 'user_id',
  cursor: 'next_cursor',
  beds: 'bed',
  token: 'refresh_token',
};

/** Stands for every executor, webhook receiver and sign-in provider. Its one answer is a provider's description of itself. */
async function startMock(t) {
  const server = createServer((_request, response) => {
    const description = { issuer: url, authorization_endpoint: url, token_endpoint: url, jwks_uri: url };
    response.setHeader('content-type', 'application/json').end(JSON.stringify(description));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  return url;
}

export async function openWorld(t) {
  const site = await openSite(t);
  const { admin } = site;
  const mockUrl = await startMock(t);
  const values = new Map();
  function remember(value, name = '') {
    if (Array.isArray(value)) for (const each of value) remember(each, name);
    else if (typeof value === 'object') for (const [field, each] of Object.entries(value ?? {})) remember(each, field);
    else if (['string', 'number'].includes(typeof value) && !URL.canParse(value)) {
      values.set(name, [...new Set([...(values.get(name) ?? []), value])].slice(0, VALUES_KEPT));
    }
    return value;
  }

  const shop = await openShop(admin);
  const { application_id, client_id, product_id } = shop;
  const user = reserver(await newUser(admin, 'everything', 'admin', ROLE_SCOPES.admin, application_id));
  const { authorization_id } = await user.post('/authorizations/activate', { code: await shop.issueCode('order-1') });
  const laptop = device(user, authorization_id);
  remember(laptop.claim(await laptop.acquire()));
  remember(await user.get(`/auth/bindings?authorization_id=${authorization_id}`));
  remember({ application_id, client_id, product_id, order_id: 'order-1', code: await shop.issueCode() });

  await admin.post('/admin/spaces', { prefix: 'lab/' });
  await site.send({
    method: 'PUT',
    path: '/api/v1/admin/inventory',
    headers: { authorization: `Bearer ${admin.token}` },
    body: INVENTORY,
  });
  const executor = await admin.post('/admin/executors', { name: 'flasher', url: mockUrl, prefix: 'lab/' });
  remember(await admin.post('/admin/providers', { name: 'staff', issuer: mockUrl, client_id }));
  remember({ provider: 'staff' });
  const { run_id } = await user.acquire('lab/dut');
  const { job_id } = await user.post('/jobs', { executor: executor.name, run_id, keys: ['lab/dut'], payload: {} });
  remember({
    run_id,
    job_id,
    executor: executor.name,
    executor_id: executor.executor_id,
    key: ['lab/dut', 'lab/free'],
  });
  remember({ prefix: ['lab/', 'lab/own/', 'bed/rack-1/'], bed: ['rack-1', 'rack-2'], client: 'v2' });

  // The user whom admin calls may change and delete.
  const { user_id, token_id } = await shop.newCustomer('designer');
  await admin.patch(`/admin/users/${user_id}`, { password: PASSWORD });
  const { refresh_token } = await oauthClient(site.url, client_id).signIn({ name: 'designer' });
  const { subscription_id, key } = await subscribe(admin, { user_id });
  remember({ user_id, token_id, refresh_token, subscription_id, feed_key: key });

  // Whatever could be taken for an address to call is the mock's.
  const addresses = (name) => (name.startsWith('redirect_uri') ? [REDIRECT_URI] : [mockUrl]);
  const known = (name) =>
    /url|uri|issuer|endpoint/.test(name) ? addresses(name) : (values.get(SAME_AS[name] ?? name) ?? []);
  return { ...site, user, known, remember };
}
