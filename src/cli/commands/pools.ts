import type { Command } from 'commander';
import { addCall, callsApi, listsApi, wholeNumber } from '../api-command.ts';
import { table } from '../output.ts';

async function all<Row>(rows: AsyncIterable<Row>): Promise<Row[]> {
  const gathered: Row[] = [];
  for await (const row of rows) gathered.push(row);
  return gathered;
}

export function addPoolCommands(pool: Command): void {
  callsApi(
    pool
      .command('create <name>')
      .description('make a pool')
      .requiredOption('--product <product>')
      .requiredOption('--seats <count>', 'up to 10000', wholeNumber)
      .option('--members <users...>'),
    ({ api, argument, options }) =>
      api.call('POST /admin/pools', {
        body: { product_id: options.product, name: argument, seats: options.seats, member_ids: options.members ?? [] },
      }),
  );
  listsApi(
    pool
      .command('list')
      .description('list pools, the newest first')
      .option('--product <product>')
      .option('--user <user>'),
    {
      pages: ({ api, options, limit }) =>
        api.pages('GET /admin/pools', { query: { product_id: options.product, user_id: options.user, limit } }),
      field: 'pools',
      columns: ['pool_id', 'name', 'status', 'seats', 'seats_in_use', 'members', 'expires_at'],
    },
  );
  addCall(pool, 'show <pool>', 'show one', 'GET /admin/pools/:id');
  callsApi(
    pool
      .command('update <pool>')
      .description('rename it or change its seats; open windows stay open')
      .option('--name <name>')
      .option('--seats <count>', 'up to 10000', wholeNumber),
    ({ api, params, options }) =>
      api.call('PATCH /admin/pools/:id', { params, body: { name: options.name, seats: options.seats } }),
  );
  callsApi(
    pool
      .command('extend <pool>')
      .description('add days to a timed pool')
      .requiredOption('--days <days>', 'how many', wholeNumber),
    ({ api, params, options }) => api.call('POST /admin/pools/:id/extend', { params, body: { days: options.days } }),
  );
  addCall(pool, 'delete <pool>', 'delete it, and revoke its leases', 'DELETE /admin/pools/:id');
  callsApi(
    pool.command('seats <pool>').description('list its seats, and who holds them'),
    async ({ api, params }) => ({ seats: await all(api.list('GET /admin/pools/:id/seats', 'seats', { params })) }),
    ({ seats }) =>
      table(seats, ['authorization_id', 'generation', 'user_name', 'device_name', 'held_until', 'recovery_until']),
  );
  callsApi(
    pool.command('members <pool>').description('list its members'),
    async ({ api, params }) => ({
      members: await all(api.list('GET /admin/pools/:id/members', 'members', { params })),
    }),
    ({ members }) => table(members, ['user_id', 'user_name']),
  );
  callsApi(pool.command('add <pool> <users...>').description('add members'), ({ api, params, args }) =>
    api.call('POST /admin/pools/:id/members', { params, body: { member_ids: args.slice(1) } }),
  );
  callsApi(
    pool.command('remove <pool> <user>').description('remove a member, and revoke their leases'),
    ({ api, args: [id = '', user_id = ''] }) =>
      api.call('DELETE /admin/pools/:id/members/:user_id', { params: { id, user_id } }),
  );
}
