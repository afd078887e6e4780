import type { Command } from 'commander';
import type { BodyOf, QueryOf } from '../../client/routes.ts';
import { callsApi, wholeNumber, wordList } from '../api-command.ts';
import { table } from '../output.ts';
import { addCall, addList, argument, option, required, type Sources } from '../route-command.ts';
import { addOrderCommands } from './orders.ts';
import { addPoolCommands } from './pools.ts';

const POLICY = {
  auth_type: option('--type <type>', 'device (one running seat, the default) or account (no seat)'),
  duration_days: option('--days <days>', 'how long a licence lasts; 0, the default, is for good', wholeNumber),
  max_devices: option('--max-devices <count>', 'how many devices may be bound; the default is 1', wholeNumber),
  features: option('--features <names>', 'separated by commas; "" for none', wordList),
  max_borrow_seconds: option(
    '--max-borrow <seconds>',
    'how long a seat may be borrowed; 0, the default, allows no borrowing',
    wholeNumber,
  ),
  trial_days: option('--trial-days <days>', 'how long a trial lasts; 0, the default, offers none', wholeNumber),
  grace_days: option('--grace-days <days>', 'how long a licence runs on past its end; the default is 0', wholeNumber),
  max_transfers: [
    option('--max-transfers <count>', 'to new devices in 30 days; the default is unlimited', (text) =>
      text === 'unlimited' ? text : wholeNumber(text),
    ),
    ({ options }) => (options.maxTransfers === 'unlimited' ? null : options.maxTransfers),
  ],
} satisfies Partial<Sources<BodyOf<'POST /admin/products' | 'PATCH /admin/products/:id'>>>;

const CODE_FILTERS = {
  product_id: option('--product <product>'),
  order_id: option('--order <order-id>'),
  code: option('--code <code>'),
  email: option('--email <address>', "the buyer's"),
} satisfies Sources<QueryOf<'GET /admin/codes' | 'GET /admin/authorizations'>>;

function addProductCommands(product: Command): void {
  addCall(product, 'create <name>', 'make a product', 'POST /admin/products', {
    name: argument,
    application_id: required('--application <application>'),
    ...POLICY,
    auth_type: [POLICY.auth_type, ({ options }) => options.type ?? 'device'],
    duration_days: [POLICY.duration_days, ({ options }) => options.days ?? 0],
  });
  addList(
    product,
    'list',
    'list products, the newest first',
    'GET /admin/products',
    ['product_id', 'name', 'application_id', 'auth_type', 'duration_days', 'max_devices'],
    { application_id: option('--application <application>') },
  );
  addCall(product, 'show <product>', 'show one', 'GET /admin/products/:id');
  addCall(
    product,
    'update <product>',
    'change the policy for later activations, or the options for all',
    'PATCH /admin/products/:id',
    { name: option('--name <name>'), ...POLICY },
  );
}

function addCodeCommands(code: Command): void {
  addCall(
    code,
    'issue',
    'issue codes, one to a line',
    'POST /admin/codes',
    {
      product_id: required('--product <product>'),
      count: option('--count <count>', 'up to 10000', wholeNumber).default(1),
      order_id: option('--order <order-id>', 'the same order gets the same codes again'),
    },
    ({ codes }) => codes.join('\n'),
  );
  callsApi(
    code.command('replace <code>').description('replace a leaked key or unused code, and sign out whoever has it'),
    async ({ api, argument: typed }) => {
      const [found] = (await api.call('GET /admin/codes', { query: { code: typed } })).codes;
      if (!found) throw new Error('There is no such code.');
      return api.call('POST /admin/codes/:id/replace', { params: { id: found.code_id } });
    },
    (replaced) => replaced.code,
  );
  addList(
    code,
    'list',
    'list codes, the newest first',
    'GET /admin/codes',
    ['code', 'status', 'product_id', 'order_id', 'email', 'user_id'],
    CODE_FILTERS,
  );
}

function addAuthorizationCommands(parent: Command): void {
  addList(
    parent,
    'list',
    'list authorizations, or find a buyer',
    'GET /admin/authorizations',
    ['authorization_id', 'user_name', 'status', 'expires_at', 'order_id', 'generation', 'held_until'],
    {
      user_id: option('--user <user>'),
      ...CODE_FILTERS,
      status: option('--status <status>', 'active, disabled, cancelled, refunded or expired'),
    },
  );
  addCall(parent, 'show <authorization-id>', 'show one', 'GET /admin/authorizations/:id');
  addCall(
    parent,
    'extend <authorization-id>',
    'add days to a timed one or a trial',
    'POST /admin/authorizations/:id/extend',
    { days: required('--days <days>', 'counted from its end or, if that has passed, from now', wholeNumber) },
  );
  callsApi(
    parent.command('bindings <authorization-id>').description('list its bound devices'),
    ({ api, argument: id }) =>
      api.call('GET /admin/authorizations/:id/bindings', { params: { id }, query: { limit: 1000 } }),
    ({ bindings }) => table(bindings, ['binding_id', 'device_name', 'running', 'last_used_at']),
  );
  addCall(parent, 'unbind <binding-id>', 'unbind a device, and revoke its lease', 'DELETE /admin/bindings/:id');
  callsApi(
    parent.command('refusals <authorization-id>').description("list its seat's latest refusals"),
    ({ api, argument: id }) => api.call('GET /admin/authorizations/:id/refusals', { params: { id } }),
    ({ refusals }) => table(refusals, ['last_at', 'device_name', 'call', 'error', 'times']),
  );
  addCall(
    parent,
    'write-off <authorization-id>',
    'end a loan on a lost device. A borrower that is offline may run on',
    'POST /admin/authorizations/:id/write-off',
    { reason: required('--reason <text>', 'kept on the timeline') },
  );
  addCall(parent, 'update <authorization-id>', 'change its product, owner or end', 'PATCH /admin/authorizations/:id', {
    product_id: option('--product <product>'),
    user_id: option('--user <user>', 'its new owner'),
    expires_at: [
      option('--ends <time>', 'a day, an RFC 3339 time, or never'),
      ({ options }) => (options.ends === 'never' ? null : options.ends),
    ],
    updates_until: [
      option('--updates-until <time>', 'the latest build that it covers, or always'),
      ({ options }) => (options.updatesUntil === 'always' ? null : options.updatesUntil),
    ],
  });
  addCall(
    parent,
    'reset-transfers <authorization-id>',
    'let it move to new devices again',
    'DELETE /admin/authorizations/:id/transfers',
  );
  addCall(parent, 'revoke <authorization-id>', 'stop its lease from being renewed', 'PATCH /admin/authorizations/:id', {
    status: option('--status <status>').choices(['disabled', 'cancelled', 'refunded']).default('disabled'),
  });
  addCall(parent, 'restore <authorization-id>', 'lift the status that staff set', 'PATCH /admin/authorizations/:id', {
    status: () => 'active',
  });
}

function addProofKeyCommands(proofKey: Command): void {
  callsApi(
    proofKey.command('list').description('list the public keys, the newest first'),
    ({ api }) => api.call('GET /admin/proof-keys'),
    ({ keys }) => table(keys, ['kid', 'created_at', 'public_key']),
  );
  addCall(
    proofKey,
    'rotate',
    'make a new key; older ones still sign for programs that name them',
    'POST /admin/proof-keys',
  );
  // A kid is base64url, and so may begin with a dash.
  addCall(
    proofKey,
    'retire <kid>',
    'destroy a key, which locks out the programs that trust no other',
    'DELETE /admin/proof-keys/:kid',
  ).allowUnknownOption();
}

export function addLicensingCommands(program: Command): void {
  addProductCommands(program.command('product').description('what a code buys'));
  addCodeCommands(program.command('code').description('activation codes'));
  addOrderCommands(program.command('order').description("a shop's orders"));
  addAuthorizationCommands(program.command('authorization').description('licences that have been activated'));
  addPoolCommands(program.command('pool').description('seats that a team shares'));
  addProofKeyCommands(program.command('proof-key').description('the keys that sign lease proofs'));
}
