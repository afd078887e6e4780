/** Turns the sales model's requests into HTTP calls on real servers, and their envelopes into the model's answers. */
import { randomUUID } from 'node:crypto';
import { apiAs } from '../support/api.ts';
import { openShop } from '../support/licensing.ts';

export const USERS = ['first', 'second', 'third'];
export const PRODUCTS = ['basic', 'pro'];
export const CODES = ['A', 'B', 'C', 'D', 'E', 'F'];

const byName = async (names, make) =>
  Object.fromEntries(await Promise.all(names.map(async (name) => [name, await make(name)])));
const nameIn = (values, value) => Object.keys(values).find((name) => values[name] === value);

/** Resolves to a function that makes new products and codes, and gives `send(serverIndex, request)`. */
export async function salesMaker(servers) {
  const [{ admin }] = servers;
  const { application_id, newCustomer } = await openShop(admin);
  const users = await byName(USERS, newCustomer);
  const userIds = await byName(USERS, (name) => users[name].user_id);
  const policy = { application_id, auth_type: 'device', duration_days: 0, trial_days: 14 };
  const newProduct = async () => (await admin.post('/admin/products', { ...policy, name: randomUUID() })).product_id;

  return async () => {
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
      return { id: data.authorization_id, product: nameIn(products, data.product_id), trial: data.trial };
    }

    async function list() {
      const found = { codes: {}, authorizations: {} };
      for (const [product, id] of Object.entries(products)) {
        const read = async (table) => (await admin.get(`/admin/${table}?product_id=${id}`))[table];
        for (const { code, authorization_id } of await read('codes'))
          found.codes[nameIn(texts, code)] = { product, id: authorization_id };
        for (const { authorization_id, user_id, trial } of await read('authorizations'))
          found.authorizations[authorization_id] = { user: nameIn(userIds, user_id), product, trial };
      }
      return found;
    }

    const calls = {
      import: importFile,
      activate: (url, { user, code }) => ask(url, user, 'activate', { code: texts[code] }),
      trial: (url, { user, product, device }) =>
        ask(url, user, 'trial', { product_id: products[product], device_id: device }),
      list,
    };
    return async (server, request) => ({ request, answer: await calls[request.kind](servers[server].url, request) });
  };
}
