/** Times what users call besides heartbeats, through the client library, the console and the CLI. */
import { execFile } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { promisify } from 'node:util';
import { Api } from '../../src/client/api.ts';
import { formBrowser, oauthClient, PASSWORD, REDIRECT_URI } from '../../test/support/form-browser.ts';
import { type Bench, check, median, timeEach } from './bench.ts';
import { seat } from './seats.ts';
import { ADMIN_TOKEN, CLI, type Leasehold } from './servers.ts';

type Calls = Record<string, [times: number, call: (index: number) => Promise<unknown>]>;
type Shop = { application_id: string; product_id: string };

const digits = (index: number): string => `${index}`.padStart(12, '0');

async function customerCalls({ url, admin }: Leasehold, shop: Shop, anySeat: () => number): Promise<Calls> {
  const customer = (index: number): Api => new Api({ url, token: seat(index).token });
  const { codes } = await admin.call<{ codes: string[] }>('POST', '/admin/codes', {
    body: { product_id: shop.product_id, count: 100 },
  });
  const { client_id } = await admin.call<{ client_id: string }>('PATCH', `/admin/applications/${shop.application_id}`, {
    body: { redirect_uris: [REDIRECT_URI] },
  });
  const oauth = oauthClient(url, client_id);
  let tokens = await oauth.signIn({ name: 'admin' });
  return {
    Activation: [
      100,
      (index) => customer(anySeat()).call('POST', '/authorizations/activate', { body: { code: codes[index] } }),
    ],
    Entitlements: [100, () => customer(anySeat()).call('GET', '/auth/entitlements')],
    'Fence check': [
      100,
      async () => {
        const body = { authorization_id: seat(anySeat()).authorization_id, generation: 1 };
        const answer = await admin.call<{ valid: boolean }>('POST', '/fence/check', { body });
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
    () => admin.call('GET', `/admin/${name}`, { query: query() }),
  ];
  const lists = Object.entries({ users: 'usr', tokens: 'tok', codes: 'code', authorizations: 'auth' });
  return {
    'Issuing 1,000 codes': [5, () => admin.call('POST', '/admin/codes', { body: { product_id, count: 1000 } })],
    'Issuing 10,000 codes': [3, () => admin.call('POST', '/admin/codes', { body: { product_id, count: 10_000 } })],
    ...Object.fromEntries(
      lists.flatMap(([name, prefix]) => [
        [`List of ${name}, first page`, list(name, () => ({}))],
        [`List of ${name}, last page`, list(name, () => ({ cursor: `${prefix}_000000000000${digits(100)}` }))],
      ]),
    ),
    'A buyer by code': list('authorizations', () => ({ code: `code-${digits(anySeat())}` })),
    'A buyer by order': list('authorizations', () => ({ order_id: `order-${digits(anySeat())}` })),
    'Expired authorizations, of which there are none': list('authorizations', () => ({ status: 'expired' })),
    Refund: [20, () => admin.call('POST', `/admin/orders/order-${digits(anySeat())}/refund`)],
  };
}

async function consoleCalls({ url }: Leasehold, anySeat: () => number): Promise<Calls> {
  const browser = formBrowser(url);
  await (await browser.open('/console')).submit({ name: 'admin', password: PASSWORD });
  const page = (path: () => string): Calls[string] => [
    10,
    async () => {
      const { status, text } = await browser.open(path());
      check(status === 200, text);
    },
  ];
  return {
    'Console overview': page(() => '/console'),
    'Console list of authorizations': page(() => '/console/authorizations'),
    'Console timeline': page(() => `/console/authorizations/${seat(anySeat()).authorization_id}`),
  };
}

function cliCalls({ url }: Leasehold): Calls {
  const env = { LEASEHOLD_URL: url, LEASEHOLD_TOKEN: ADMIN_TOKEN };
  const commands = ['--help', 'authorization list'];
  return Object.fromEntries(
    commands.map((words) => [
      `\`leasehold ${words}\``,
      [5, () => promisify(execFile)(process.execPath, [CLI, ...words.split(' ')], { env })],
    ]),
  );
}

/** The median milliseconds of each call, on a server that `seedSeats` gave `seats` seats. */
export async function timeCalls(
  bench: Bench,
  server: Leasehold,
  shop: Shop,
  seats: number,
): Promise<Map<string, number>> {
  const anySeat = (): number => randomInt(seats);
  await server.admin.call('PATCH', '/admin/users/usr_admin', { body: { password: PASSWORD } });
  const calls = {
    ...(await customerCalls(server, shop, anySeat)),
    ...adminCalls(server, shop, anySeat),
    ...(await consoleCalls(server, anySeat)),
    ...cliCalls(server),
  };
  bench.progress(`other calls, with ${seats} seats`);
  const medians = new Map<string, number>();
  for (const [name, [times, call]] of Object.entries(calls))
    medians.set(name, median(await timeEach(bench.quick ? 1 : times, call)));
  return medians;
}
