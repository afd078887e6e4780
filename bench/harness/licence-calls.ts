/** What a vendor and its customers call besides heartbeats. */
import { randomInt } from 'node:crypto';
import { Api } from '../../src/client/api.ts';
import { oauthClient, REDIRECT_URI } from '../../test/support/form-browser.ts';
import { type Bench, check } from './bench.ts';
import { type Calls, command, type Figures, medians, openConsole } from './calls.ts';
import { orderCalls, type Shop } from './order-calls.ts';
import { seat } from './seats.ts';
import type { Leasehold } from './servers.ts';

const digits = (index: number): string => `${index}`.padStart(12, '0');

async function customerCalls({ url, admin }: Leasehold, shop: Shop, anySeat: () => number): Promise<Calls> {
  const customer = (index: number): Api => new Api({ url, token: seat(index).token });
  const { codes } = await admin.call('POST /admin/codes', {
    body: { product_id: shop.product_id, count: 100 },
  });
  const { client_id } = await admin.call('PATCH /admin/applications/:id', {
    params: { id: shop.application_id },
    body: { redirect_uris: [REDIRECT_URI] },
  });
  const oauth = oauthClient(url, client_id);
  let tokens = await oauth.signIn({ name: 'admin' });
  return {
    Activation: [
      100,
      (index) => customer(anySeat()).call('POST /authorizations/activate', { body: { code: codes[index] } }),
    ],
    Entitlements: [100, () => customer(anySeat()).call('GET /auth/entitlements')],
    'Fence check': [
      100,
      async () => {
        const body = { authorization_id: seat(anySeat()).authorization_id, generation: 1 };
        const answer = await admin.call('POST /fence/check', { body });
        check(answer.valid, answer);
      },
    ],
    'Token refresh': [
      100,
      async () => {
        tokens = await oauth.refresh(tokens);
        check(tokens.access_token, tokens);
      },
    ],
  };
}

function adminCalls({ admin }: Leasehold, { product_id }: Shop, anySeat: () => number): Calls {
  const list = (name: string, query: () => Record<string, string>): Calls[string] => [
    20,
    () => admin.call(`GET /admin/${name}`, { query: query() }),
  ];
  const lists = Object.entries({ users: 'usr', tokens: 'tok', codes: 'code', authorizations: 'auth' });
  return {
    'Issuing 1,000 codes': [5, () => admin.call('POST /admin/codes', { body: { product_id, count: 1000 } })],
    'Issuing 10,000 codes': [3, () => admin.call('POST /admin/codes', { body: { product_id, count: 10_000 } })],
    ...Object.fromEntries(
      lists.flatMap(([name, prefix]) => [
        [`List of ${name}, first page`, list(name, () => ({}))],
        [`List of ${name}, last page`, list(name, () => ({ cursor: `${prefix}_000000000000${digits(100)}` }))],
      ]),
    ),
    'A buyer by code': list('authorizations', () => ({ code: `code-${digits(anySeat())}` })),
    'A buyer by order': list('authorizations', () => ({ order_id: `order-${digits(anySeat())}` })),
    'Expired authorizations, of which there are none': list('authorizations', () => ({ status: 'expired' })),
    Refund: [
      20,
      () => admin.call('POST /admin/orders/:order_id/refund', { params: { order_id: `order-${digits(anySeat())}` } }),
    ],
  };
}

/** The median milliseconds of each call, on a server that `seedSeats` gave `seats` seats. */
export async function timeLicenceCalls(bench: Bench, server: Leasehold, shop: Shop, seats: number): Promise<Figures> {
  bench.progress(`other calls, with ${seats} seats`);
  const anySeat = (): number => randomInt(seats);
  const page = await openConsole(server);
  return medians(bench, {
    ...(await customerCalls(server, shop, anySeat)),
    ...adminCalls(server, shop, anySeat),
    'Console overview': page(''),
    'Console list of authorizations': page('authorizations'),
    'Console timeline': page(`authorizations/${seat(anySeat()).authorization_id}`),
    ...(await orderCalls(server, shop)),
    '`leasehold --help`': command(server, '--help'),
    '`leasehold authorization list`': command(server, 'authorization list'),
  });
}
