import { type Command, Option, type OptionValues } from 'commander';
import { path } from '../../client/api.ts';
import { callsApi, listsApi, wholeNumber, wordList } from '../api-command.ts';
import { idOf } from '../names.ts';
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

function optionalFields({ maxDevices, features, maxBorrow, trialDays }: OptionValues): object {
  return { max_devices: maxDevices, features, max_borrow_seconds: maxBorrow, trial_days: trialDays };
}

function addProductCommands(product: Command): void {
  callsApi(
    withPolicyOptions(
      product.command('create <name>').description('make a product').requiredOption('--application <application>'),
    ),
    async ({ api, subject, options }) =>
      api.call('POST', '/admin/products', {
        body: {
          application_id: await idOf(api, 'application', options.application),
          name: subject,
          auth_type: options.type ?? 'device',
          duration_days: options.days ?? 0,
          ...optionalFields(options),
        },
      }),
  );
  listsApi(
    product.command('list').description('list products, the newest first').option('--application <application>'),
    {
      route: '/admin/products',
      field: 'products',
      columns: ['product_id', 'name', 'application_id', 'auth_type', 'duration_days', 'max_devices'],
      filter: async ({ api, options }) => ({ application_id: await idOf(api, 'application', options.application) }),
    },
  );
  callsApi(product.command('show <product>').description('show one'), async ({ api, subject }) =>
    api.call('GET', path`/admin/products/${await idOf(api, 'product', subject)}`),
  );
  callsApi(
    withPolicyOptions(
      product
        .command('update <product>')
        .description('change the policy for later activations, or features and borrowing for all')
        .option('--name <name>'),
    ),
    async ({ api, subject, options }) =>
      api.call('PATCH', path`/admin/products/${await idOf(api, 'product', subject)}`, {
        body: {
          name: options.name,
          auth_type: options.type,
          duration_days: options.days,
          ...optionalFields(options),
        },
      }),
  );
}

function addCodeCommands(code: Command): void {
  callsApi<{ codes: string[] }>(
    code
      .command('issue')
      .description('issue codes, one to a line')
      .requiredOption('--product <product>')
      .option('--count <count>', 'up to 10000', wholeNumber, 1)
      .option('--order <order-id>', 'the same order gets the same codes again'),
    async ({ api, options }) =>
      api.call('POST', '/admin/codes', {
        body: {
          product_id: await idOf(api, 'product', options.product),
          count: options.count,
          order_id: options.order,
        },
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
      route: '/admin/codes',
      field: 'codes',
      columns: ['code', 'status', 'product_id', 'order_id', 'user_id'],
      filter: async ({ api, options }) => ({
        product_id: await idOf(api, 'product', options.product),
        order_id: options.order,
        code: options.code,
      }),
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
      route: '/admin/authorizations',
      field: 'authorizations',
      columns: ['authorization_id', 'user_name', 'status', 'expires_at', 'order_id', 'generation', 'held_until'],
      filter: async ({ api, options }) => ({
        user_id: await idOf(api, 'user', options.user),
        product_id: await idOf(api, 'product', options.product),
        order_id: options.order,
        code: options.code,
        status: options.status,
      }),
    },
  );
  callsApi(authorization.command('show <authorization-id>').description('show one'), ({ api, subject }) =>
    api.call('GET', path`/admin/authorizations/${subject}`),
  );
  callsApi(
    authorization
      .command('extend <authorization-id>')
      .description('add days to a timed one or a trial')
      .requiredOption('--days <days>', 'counted from its end or, if that has passed, from now', wholeNumber),
    ({ api, subject, options }) =>
      api.call('POST', path`/admin/authorizations/${subject}/extend`, { body: { days: options.days } }),
  );
  const status = new Option('--status <status>').choices(['disabled', 'cancelled', 'refunded']).default('disabled');
  for (const command of [
    authorization
      .command('revoke <authorization-id>')
      .description('stop its lease from being renewed')
      .addOption(status),
    authorization.command('restore <authorization-id>').description('make it active again'),
  ]) {
    callsApi(command, ({ api, subject, options }) =>
      api.call('PATCH', path`/admin/authorizations/${subject}`, { body: { status: options.status ?? 'active' } }),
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
    ({ api, subject }) => api.call('POST', path`/admin/orders/${subject}/refund`),
  );
  addAuthorizationCommands(program.command('authorization').description('licences that have been activated'));
  addPoolCommands(program.command('pool').description('seats that a team shares'));
  addProofKeyCommands(program.command('proof-key').description('the keys that sign lease proofs'));
}
