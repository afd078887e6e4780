/** Turns the orders model's requests into HTTP calls on real servers, and their envelopes into the model's answers. */

import { randomUUID } from 'node:crypto';
import { apiAs } from '../support/api.ts';
import { oauthClient } from '../support/form-browser.ts';
import { openShop } from '../support/licensing.ts';
import { GRACE_DAYS } from './orders-model.ts';

export const USERS = ['first', 'second'];
export const PRODUCTS = ['basic', 'pro'];

const DAY_MS = 86_400_000;
const byName = async (names, make) =>
  Object.fromEntries(await Promise.all(names.map(async (name) => [name, await make(name)])));
const nameIn = (values, value) => Object.keys(values).find((name) => values[name] === value) ?? null;

/** Resolves to a function that begins a new order, and gives `send(serverIndex, request)`. */
export async function orderMaker(servers, clock) {
  const [{ admin, database }] = servers;
  const { application_id, client_id, newCustomer } = await openShop(admin);
  await admin.patch(`/admin/applications/${application_id}`, { allow_keys: true });
  const users = await byName(USERS, newCustomer);
  const userIds = await byName(USERS, (name) => users[name].user_id);
  const policy = { application_id, auth_type: 'device', duration_days: 0, grace_days: GRACE_DAYS };
  const products = await byName(
    PRODUCTS,
    async (name) => (await admin.post('/admin/products', { ...policy, name })).product_id,
  );

  return async () => {
    const [order, start] = [randomUUID(), Date.parse(await clock.now())];
    const timeOf = (days) =>
      days === null || days === undefined ? days : new Date(start + days * DAY_MS).toISOString();
    const daysOf = (time) => time && (new Date(time) - start) / DAY_MS;
    /** By item, as the latest `list` found them. */
    let codes = {};

    const itemOf = ({ item_id, version, product_id, quantity, status, ends_at, updates_until, codes }) => [
      item_id,
      {
        version,
        product: nameIn(products, product_id),
        quantity,
        status,
        end: daysOf(ends_at),
        updates: daysOf(updates_until),
        good: codes.length,
      },
    ];
    const termsOf = ({ product_id, expires_at }) => ({
      product: nameIn(products, product_id),
      end: daysOf(expires_at),
    });

    /** Each gives a token, a method, a path, a body, and how to read the answer's data. */
    const calls = {
      state({ version, items }) {
        const stated = items.map(({ id, product, end, updates, ...item }) => ({
          ...item,
          item_id: id,
          product_id: products[product],
          ends_at: timeOf(end),
          updates_until: timeOf(updates),
        }));
        return [
          admin,
          'PUT',
          `/admin/orders/${order}`,
          { version, items: stated },
          (data) => Object.fromEntries(data.items.map(itemOf)),
        ];
      },
      refund: ({ lift }) => [admin, lift ? 'DELETE' : 'POST', `/admin/orders/${order}/refund`, undefined, () => ({})],
      activate: ({ user }, { code }) => [users[user], 'POST', '/authorizations/activate', { code }, termsOf],
      change: ({ changes: { status, product, end, owner } }, { authorization_id }) => [
        admin,
        'PATCH',
        `/admin/authorizations/${authorization_id}`,
        { status, product_id: products[product], expires_at: timeOf(end), user_id: userIds[owner] },
        ({ status }) => ({ status: status === 'expired' ? 'active' : status }),
      ],
    };

    async function list() {
      const rows = await database.sql(
        `select i.item_id, c.code, c.voided, c.authorization_id, a.user_id, a.status,
           coalesce(a.product_id, c.product_id) as product_id, case when a.id is null then c.ends_at else a.expires_at end as expires_at
         from order_items i left join codes c using (order_id, item_id) left join authorizations a on a.id = c.authorization_id
         where order_id = $1 order by c.id`,
        [order],
      );
      codes = await byName(
        rows.map((row) => row.item_id),
        (id) => rows.filter((row) => row.item_id === id && row.code),
      );
      const view = (row) => ({
        status: row.status ?? (row.voided ? 'voided' : 'unused'),
        owner: row.user_id && (nameIn(userIds, row.user_id) ?? 'key'),
        ...termsOf(row),
      });
      return byName(Object.keys(codes), (id) => codes[id].map(view));
    }

    async function run(url, { user, built }, { authorization_id }) {
      const api = apiAs(url, users[user].token);
      const self = { authorization_id, device_id: 'the-only-device-0000', instance_id: randomUUID() };
      const { error, reason, data } = await api.send('POST', '/auth/leases/acquire', {
        ...self,
        built_at: timeOf(built),
      });
      if (error) return { error, ...(reason && { reason }) };
      await api.post('/auth/leases/release', { ...self, ...data });
      return {};
    }

    async function signInWithKey(url, { code: key }) {
      const { error } = await oauthClient(url, client_id).post('/oauth/token', {
        grant_type: 'urn:leasehold:licence-key',
        key,
      });
      return error ? { error } : {};
    }

    async function ask(server, request) {
      if (request.kind === 'key') return signInWithKey(servers[server].url, codes[request.item][request.code]);
      if (request.kind === 'wait') return clock.advance(DAY_MS / 1000).then(() => ({}));
      if (request.kind === 'run') return run(servers[server].url, request, codes[request.item][request.code]);
      if (request.kind === 'list') return list();
      const [{ token }, method, path, body, read] = calls[request.kind](request, codes[request.item]?.[request.code]);
      const { error, data } = await apiAs(servers[server].url, token).send(method, path, body);
      return error ? { error } : read(data);
    }
    return async (server, request) => ({ request, answer: await ask(server, request) });
  };
}
