/** What a shop, a key and a team's manager call. */
import { Api } from '../../src/client/api.ts';
import { KEY_GRANT_TYPE } from '../../src/identity/oauth/protocol.ts';
import { oauthClient } from '../../test/support/form-browser.ts';
import { check } from './bench.ts';
import type { Timed } from './calls.ts';
import { seat } from './seats.ts';
import type { Leasehold } from './servers.ts';

export type Shop = { application_id: string; product_id: string };

const TIMES = 20;

/** Each call works on what the calls before it made, so they run in this order. */
export async function orderCalls({ url, admin }: Leasehold, { application_id, product_id }: Shop): Promise<Timed[]> {
  const { client_id } = await admin.call('PATCH /admin/applications/:id', {
    params: { id: application_id },
    body: { allow_keys: true },
  });
  const customer = (index: number): Api => new Api({ url, token: seat(index).token });
  const email = (index: number): string => `buyer-${index}@example.com`;
  const state = (index: number, version: number, fields: { ends_at?: string; seats?: number }) =>
    admin.call('PUT /admin/orders/:order_id', {
      params: { order_id: `shop-${index}` },
      body: { version, email: email(index), items: [{ item_id: 'a', product_id, ...fields }] },
    });
  async function signIn(key = ''): Promise<void> {
    const tokens = await oauthClient(url, client_id).post('/oauth/token', { grant_type: KEY_GRANT_TYPE, key });
    check(tokens.access_token, tokens);
  }

  const [team] = (await state(TIMES, 1, { seats: 100 })).items;
  const [manager, params] = [customer(TIMES), { id: team?.pool_id ?? '' }];
  await manager.call('POST /authorizations/activate', { body: { code: team?.codes[0] ?? '' } });
  const members: { id: string; user_id: string }[] = [];
  for (let index = 0; index < TIMES; index++) {
    members.push({ ...params, user_id: (await customer(index).call('GET /account')).user_id });
  }
  const member = (index: number) => members[index] ?? { ...params, user_id: '' };
  const [codes, invitations, keyIds]: [string[], string[], string[]] = [[], [], []];

  const calls: Record<string, (index: number) => Promise<unknown>> = {
    'Stating an order': async (index) => codes.push((await state(index, 1, {})).items[0]?.codes[0] ?? ''),
    "A key's first sign-in": (index) => signIn(codes[index]),
    "A key's next sign-in": (index) => signIn(codes[index]),
    'Renewing an order': (index) => state(index, 2, { ends_at: '2099-01-01' }),
    'Reading an order': (index) => admin.call('GET /admin/orders/:order_id', { params: { order_id: `shop-${index}` } }),
    'A buyer by address': (index) => admin.call('GET /admin/authorizations', { query: { email: email(index) } }),
    async 'Finding and replacing a key'(index) {
      const [found] = (await admin.call('GET /admin/codes', { query: { code: codes[index] } })).codes;
      codes[index] = (await admin.call('POST /admin/codes/:id/replace', { params: { id: found?.code_id ?? '' } })).code;
    },
    'Claiming a key': (index) =>
      customer(index).call('POST /authorizations/activate', { body: { code: codes[index] ?? '' } }),
    'Entitlements for a device': (index) =>
      customer(index).call('GET /auth/entitlements', { query: { device_id: seat(index).device_id } }),
    "Changing a licence's owner and end": (index) =>
      admin.call('PATCH /admin/authorizations/:id', {
        params: { id: seat(TIMES + index).authorization_id },
        body: { user_id: member(index).user_id, expires_at: '2099-01-01' },
      }),
    async Inviting() {
      const made = await manager.call('POST /auth/pools/:id/invitations', { params, body: {} });
      invitations.push(new URL(made.url).searchParams.get('invitation') ?? '');
    },
    Joining: (index) =>
      customer(index).call('POST /auth/pools/join', { body: { invitation: invitations[index] ?? '' } }),
    "A team's 100 seats": () => manager.call('GET /auth/pools/:id/seats', { params }),
    "A team's members": () => manager.call('GET /auth/pools/:id/members', { params }),
    'Naming a manager': (index) =>
      manager.call('PATCH /auth/pools/:id/members/:user_id', { params: member(index), body: { manager: true } }),
    'Removing a member': (index) => manager.call('DELETE /auth/pools/:id/members/:user_id', { params: member(index) }),
    async "Making a pool's key and signing in"() {
      const { key, key_id } = await manager.call('POST /auth/pools/:id/keys', { params, body: { name: 'Farm' } });
      keyIds.push(key_id);
      await signIn(key);
    },
    "Revoking a pool's key": (index) =>
      manager.call('DELETE /auth/pools/:id/keys/:key_id', { params: { ...params, key_id: keyIds[index] ?? '' } }),
    'Deleting a user': (index) => admin.call('DELETE /admin/users/:id', { params: { id: member(index).user_id } }),
  };
  return Object.values(calls).map((call) => [TIMES, call]);
}
