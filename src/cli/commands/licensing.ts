import { type Command, Option, type OptionValues } from 'commander';
import type { BodyOf } from '../../client/routes.ts';
import { addCall, callsApi, listsApi, wholeNumber, wordList } from '../api-command.ts';
import { addPoolCommands } from './pools.ts';
import { addProofKeyCommands } from './proof-keys.ts';

function withPolicyOptions(command: Command): Command {
  return command
    .option('--type <type>', 'device (one running seat, the default) or account (no seat)')
    .option('--days <days>', 'how long a licence lasts; 0, the default, is for good', wholeNumber)
    .option('--max-devices <count>', 'how many devices may be bound; the default is 1', wholeNumber)
    .option('--features <names>', 'separated by commas; "" for none', wordList)
    .option(
      '--max-borrow <seconds>',
      'how long a seat may be borrowed; 0, the default, allows no borrowing',
      wholeNumber,
    )
    .option('--trial-days <days>', 'how long a trial lasts; 0, the default, offers none', wholeNumber);
}

type Body = BodyOf<'POST /admin/products' | 'PATCH /admin/products/:id'>;
type Policy = Pick<Body, 'max_devices' | 'features' | 'max_borrow_seconds' | 'trial_days'>;

function optionalFields({ maxDevices, features, maxBorrow, trialDays }: OptionValues): Policy {
  return { max_devices: maxDevices, features, max_borrow_seconds: maxBorrow, trial_days: trialDays };
}

function addProductCommands(product: Command): void {
  callsApi(
    withPolicyOptions(
      product.command('create <name>').description('make a product').requiredOption('--application <application>'),
    ),
    ({ api, argument, options }) =>
      api.call('POST /admin/products', {
        body: {
          application_id: options.application,
          name: argument,
          auth_type: options.type ?? 'device',
          duration_days: options.days ?? 0,
          ...optionalFields(options),
        },
      }),
  );
  listsApi(
    product.command('list').description('list products, the newest first').option('--application <application>'),
    {
      pages: ({ api, options, limit }) =>
        api.pages('GET /admin/products', { query: { application_id: options.application, limit } }),
      field: 'products',
      columns: ['product_id', 'name', 'application_id', 'auth_type', 'duration_days', 'max_devices'],
    },
  );
  addCall(product, 'show <product>', 'show one', 'GET /admin/products/:id');
  callsApi(
    withPolicyOptions(
      product
        .command('update <product>')
        .description('change the policy for later activations, or features and borrowing for all')
        .option('--name <name>'),
    ),
    ({ api, params, options }) =>
      api.call('PATCH /admin/products/:id', {
        params,
        body: { name: options.name, auth_type: options.type, duration_days: options.days, ...optionalFields(options) },
      }),
  );
}

function addCodeCommands(code: Command): void {
  callsApi(
    code
      .command('issue')
      .description('issue codes, one to a line')
      .requiredOption('--product <product>')
      .option('--count <count>', 'up to 10000', wholeNumber, 1)
      .option('--order <order-id>', 'the same order gets the same codes again'),
    ({ api, options }) =>
      api.call('POST /admin/codes', {
        body: { product_id: options.product, count: options.count, order_id: options.order },
      }),
    ({ codes }) => codes.join('\n'),
  );
  listsApi(
    code
      .command('list')
      .description('list codes, the newest first')
      .option('--product <product>')
      .option('--order <order-id>')
      .option('--code <code>'),
    {
      pages: ({ api, options, limit }) =>
        api.pages('GET /admin/codes', {
          query: { product_id: options.product, order_id: options.order, code: options.code, limit },
        }),
      field: 'codes',
      columns: ['code', 'status', 'product_id', 'order_id', 'user_id'],
    },
  );
}

function addAuthorizationCommands(authorization: Command): void {
  listsApi(
    authorization
      .command('list')
      .description('list authorizations, or find a buyer')
      .option('--user <user>')
      .option('--product <product>')
      .option('--order <order-id>')
      .option('--code <code>')
      .option('--status <status>', 'active, disabled, cancelled, refunded or expired'),
    {
      pages: ({ api, options, limit }) =>
        api.pages('GET /admin/authorizations', {
          query: {
            user_id: options.user,
            product_id: options.product,
            order_id: options.order,
            code: options.code,
            status: options.status,
            limit,
          },
        }),
      field: 'authorizations',
      columns: ['authorization_id', 'user_name', 'status', 'expires_at', 'order_id', 'generation', 'held_until'],
    },
  );
  addCall(authorization, 'show <authorization-id>', 'show one', 'GET /admin/authorizations/:id');
  callsApi(
    authorization
      .command('extend <authorization-id>')
      .description('add days to a timed one or a trial')
      .requiredOption('--days <days>', 'counted from its end or, if that has passed, from now', wholeNumber),
    ({ api, params, options }) =>
      api.call('POST /admin/authorizations/:id/extend', { params, body: { days: options.days } }),
  );
  const status = new Option('--status <status>').choices(['disabled', 'cancelled', 'refunded']).default('disabled');
  for (const command of [
    authorization
      .command('revoke <authorization-id>')
      .description('stop its lease from being renewed')
      .addOption(status),
    authorization.command('restore <authorization-id>').description('make it active again'),
  ]) {
    callsApi(command, ({ api, params, options }) =>
      api.call('PATCH /admin/authorizations/:id', { params, body: { status: options.status ?? 'active' } }),
    );
  }
}

export function addLicensingCommands(program: Command): void {
  addProductCommands(program.command('product').description('what a code buys'));
  addCodeCommands(program.command('code').description('activation codes'));
  callsApi(
    program
      .command('order')
      .description("a shop's orders")
      .command('refund <order-id>')
      .description('void its codes and end its authorizations'),
    ({ api, argument }) => api.call('POST /admin/orders/:order_id/refund', { params: { order_id: argument } }),
  );
  addAuthorizationCommands(program.command('authorization').description('licences that have been activated'));
  addPoolCommands(program.command('pool').description('seats that a team shares'));
  addProofKeyCommands(program.command('proof-key').description('the keys that sign lease proofs'));
}
