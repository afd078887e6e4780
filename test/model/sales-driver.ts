/** Turns the sales model's requests into HTTP calls on real servers, and their envelopes into the model's answers. */
import { createPublicKey, randomUUID, verify } from 'node:crypto';
import { apiAs } from '../support/api.ts';
import { openShop } from '../support/licensing.ts';
import { TRIAL_DAYS } from './sales-model.ts';

export const USERS = ['first', 'second', 'third'];
export const PRODUCTS = ['basic', 'pro'];
export const CODES = ['A', 'B', 'C', 'D', 'E', 'F'];

const byName = async (names, make) =>
  Object.fromEntries(await Promise.all(names.map(async (name) => [name, await make(name)])));
const nameIn = (values, value) => Object.keys(values).find((name) => values[name] === value);

const EVENTS = ['authorization.activated', 'authorization.revoked'];
const daysOf = ({ starts_at, expires_at }) =>
  expires_at && (Date.parse(expires_at) - Date.parse(starts_at)) / 86_400_000;

/** The oldest first. */
const readKeys = async (admin) => (await admin.get('/admin/proof-keys')).keys.reverse();

/** Its `key` is the number of the key that signed it, or 0 if none did. */
function readProof(proof, keys) {
  const [header, claims, signature] = proof.split('.');
  const [{ kid }, { authorization_id, nonce, features }] = [header, claims].map((part) =>
    JSON.parse(Buffer.from(part, 'base64url')),
  );
  const signed = ({ public_key: key }) =>
    key.kid === kid &&
    verify(
      null,
      Buffer.from(`${header}.${claims}`),
      createPublicKey({ key, format: 'jwk' }),
      Buffer.from(signature, 'base64url'),
    );
  return { id: authorization_id, nonce, features, key: keys.findIndex(signed) + 1 };
}

/** Resolves to a function that makes new products and codes, and gives `send(serverIndex, request)`. */
export async function salesMaker(servers) {
  const [{ admin }] = servers;
  const { application_id, newCustomer } = await openShop(admin);
  const users = await byName(USERS, newCustomer);
  const userIds = await byName(USERS, (name) => users[name].user_id);
  const policy = { application_id, auth_type: 'device', duration_days: 0, trial_days: TRIAL_DAYS };
  const newProduct = async () => (await admin.post('/admin/products', { ...policy, name: randomUUID() })).product_id;

  // No worker runs, so every event stays in the list of deliveries and none is sent.
  await admin.post('/admin/webhooks', { name: 'shop', url: admin.url, events: EVENTS });

  return async () => {
    const oldKeys = await readKeys(admin);
    const firstKid = oldKeys.pop().kid;
    for (const { kid } of oldKeys) await admin.delete(`/admin/proof-keys/${kid}`);
    const [products, texts] = await Promise.all([byName(PRODUCTS, newProduct), byName(CODES, () => randomUUID())]);

    async function importFile(url, { product, codes, spoiled, dryRun }) {
      const response = await fetch(
        `${url}/api/v1/admin/codes/import?product_id=${products[product]}&dry_run=${dryRun}`,
        {
          method: 'POST',
          headers: { authorization: `Bearer ${admin.token}`, 'content-type': 'text/csv' },
          body: ['code', ...codes.map((code) => texts[code]), spoiled ? '1.23E+15' : ''].join('\r\n'),
        },
      );
      const { error, data } = await response.json();
      return error ? { error } : { added: data.new_codes, known: data.already_imported };
    }

    async function ask(url, user, action, body) {
      const { error, data } = await apiAs(url, users[user].token).send('POST', `/authorizations/${action}`, body);
      if (error) return { error };
      const { authorization_id: id, product_id, trial, features } = data;
      return { id, product: nameIn(products, product_id), trial, days: daysOf(data), features };
    }

    async function extend(url, { id, days }) {
      const { error, data } = await apiAs(url, admin.token).send('POST', `/admin/authorizations/${id}/extend`, {
        days,
      });
      return error ? { error } : { days: daysOf(data) };
    }

    /** Always one instance, so each acquire but the first is a retry. */
    async function prove(url, { id, user, nonce, pinned }) {
      const program = { device_id: id.padEnd(16, '.'), instance_id: id.padEnd(32, '.') };
      const body = { ...program, authorization_id: id, nonce, proof_kids: pinned ? [firstKid] : [] };
      const { error, data } = await apiAs(url, users[user].token).send('POST', '/auth/leases/acquire', body);
      return error ? { error } : readProof(data.proof, await readKeys(admin));
    }

    const administer = (url, method, path, body) =>
      apiAs(url, admin.token)
        [method](`/admin/${path}`, body)
        .then(() => ({}));

    async function list() {
      const found = { codes: {}, authorizations: {} };
      for (const [product, id] of Object.entries(products)) {
        const read = async (table) => (await admin.get(`/admin/${table}?product_id=${id}`))[table];
        for (const { code, authorization_id } of await read('codes'))
          found.codes[nameIn(texts, code)] = { product, id: authorization_id };
        for (const { authorization_id, user_id, trial, status, ...dates } of await read('authorizations'))
          found.authorizations[authorization_id] = {
            user: nameIn(userIds, user_id),
            product,
            trial,
            status,
            days: daysOf(dates),
          };
      }
      const { deliveries } = await admin.get('/admin/deliveries?limit=1000');
      const events = deliveries.filter(({ data }) => nameIn(products, data.product_id));
      return { ...found, events: events.map(({ type, data }) => `${type} ${data.authorization_id}`).sort() };
    }

    const calls = {
      import: importFile,
      activate: (url, { user, code }) => ask(url, user, 'activate', { code: texts[code] }),
      trial: (url, { user, product, device }) =>
        ask(url, user, 'trial', { product_id: products[product], device_id: device }),
      extend,
      prove,
      cancel: (url, { id }) => administer(url, 'patch', `authorizations/${id}`, { status: 'cancelled' }),
      offer: (url, { product, features }) => administer(url, 'patch', `products/${products[product]}`, { features }),
      rotate: (url) => administer(url, 'post', 'proof-keys', {}),
      list,
    };
    return async (server, request) => ({ request, answer: await calls[request.kind](servers[server].url, request) });
  };
}
