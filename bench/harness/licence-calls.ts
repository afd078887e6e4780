/** What a vendor and its customers call besides heartbeats. */
import { randomInt } from 'node:crypto';
import { Api } from '../../src/client/api.ts';
import { oauthClient, REDIRECT_URI } from '../../test/support/form-browser.ts';
import { type Bench, check } from './bench.ts';
import { type Calls, command, type Figures, medians, openConsole, type Timed } from './calls.ts';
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
    'Activating a code, or reading entitlements': {
      slowestOf: [
        [100, (index) => customer(anySeat()).call('POST /authorizations/activate', { body: { code: codes[index] } })],
        [100, () => customer(anySeat()).call('GET /auth/entitlements')],
      ],
    },
    'A fence check': [
      100,
      async () => {
        const body = { authorization_id: seat(anySeat()).authorization_id, generation: 1 };
        const answer = await admin.call('POST /fence/check', { body });
        check(answer.valid, answer);
      },
    ],
    'Refreshing a token': [
      100,
      async () => {
        tokens = await oauth.refresh(tokens);
        check(tokens.access_token, tokens);
      },
    ],
  };
}

function adminCalls({ admin }: Leasehold, { product_id }: Shop, anySeat: () => number): Calls {
  const list = (name: string, query: () => Record<string, string>): Timed => [
    20,
    () => admin.call(`GET /admin/${name}`, { query: query() }),
  ];
  const lists = Object.entries({ users: 'usr', tokens: 'tok', codes: 'code', authorizations: 'auth' });
  return {
    'Issuing 10,000 codes': [3, () => admin.call('POST /admin/codes', { body: { product_id, count: 10_000 } })],
    'The first or last page of a list': {
      slowestOf: lists.flatMap(([name, prefix]) => [
        list(name, () => ({})),
        list(name, () => ({ cursor: `${prefix}_000000000000${digits(100)}` })),
      ]),
    },
    'Finding a buyer by code or order': {
      slowestOf: [
        list('authorizations', () => ({ code: `code-${digits(anySeat())}` })),
        list('authorizations', () => ({ order_id: `order-${digits(anySeat())}` })),
      ],
    },
    'A refund': [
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
    "The console's overview, a list or a timeline": {
      slowestOf: ['', 'authorizations', `authorizations/${seat(anySeat()).authorization_id}`].map(page),
    },
    'A call about an order, a key or a team': { slowestOf: await orderCalls(server, shop) },
    '`leasehold authorization list`': command(server, 'authorization list'),
  });
}
