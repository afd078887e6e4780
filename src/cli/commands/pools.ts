import type { Command } from 'commander';
import type { Api } from '../../client/api.ts';
import { callsApi, listsApi, wholeNumber } from '../api-command.ts';
import { byName, idOf } from '../names.ts';
import { table } from '../output.ts';

async function userIds(api: Api, users: string[]): Promise<string[]> {
  const ids: string[] = [];
  for (const user of users) ids.push(await idOf(api, 'user', user));
  return ids;
}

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
    async ({ api, argument, options }) =>
      api.call('POST /admin/pools', {
        body: {
          product_id: await idOf(api, 'product', options.product),
          name: argument,
          seats: options.seats,
          member_ids: await userIds(api, options.members ?? []),
        },
      }),
  );
  listsApi(
    pool
      .command('list')
      .description('list pools, the newest first')
      .option('--product <product>')
      .option('--user <user>'),
    {
      pages: async ({ api, options, limit }) =>
        api.pages('GET /admin/pools', {
          query: {
            product_id: await idOf(api, 'product', options.product),
            user_id: await idOf(api, 'user', options.user),
            limit,
          },
        }),
      field: 'pools',
      columns: ['pool_id', 'name', 'status', 'seats', 'seats_in_use', 'members', 'expires_at'],
    },
  );
  callsApi(pool.command('show <pool>').description('show one'), async (call) =>
    call.api.call('GET /admin/pools/:id', { params: await byName('pool', call) }),
  );
  callsApi(
    pool
      .command('update <pool>')
      .description('rename it or change its seats; open windows stay open')
      .option('--name <name>')
      .option('--seats <count>', 'up to 10000', wholeNumber),
    async (call) =>
      call.api.call('PATCH /admin/pools/:id', {
        params: await byName('pool', call),
        body: { name: call.options.name, seats: call.options.seats },
      }),
  );
  callsApi(
    pool
      .command('extend <pool>')
      .description('add days to a timed pool')
      .requiredOption('--days <days>', 'how many', wholeNumber),
    async (call) =>
      call.api.call('POST /admin/pools/:id/extend', {
        params: await byName('pool', call),
        body: { days: call.options.days },
      }),
  );
  callsApi(pool.command('delete <pool>').description('delete it, and revoke its leases'), async (call) =>
    call.api.call('DELETE /admin/pools/:id', { params: await byName('pool', call) }),
  );
  callsApi(
    pool.command('seats <pool>').description('list its seats, and who holds them'),
    async (call) => ({
      seats: await all(call.api.list('GET /admin/pools/:id/seats', 'seats', { params: await byName('pool', call) })),
    }),
    ({ seats }) =>
      table(seats, ['authorization_id', 'generation', 'user_name', 'device_name', 'held_until', 'recovery_until']),
  );
  callsApi(
    pool.command('members <pool>').description('list its members'),
    async (call) => ({
      members: await all(
        call.api.list('GET /admin/pools/:id/members', 'members', { params: await byName('pool', call) }),
      ),
    }),
    ({ members }) => table(members, ['user_id', 'user_name']),
  );
  callsApi(pool.command('add <pool> <users...>').description('add members'), async (call) =>
    call.api.call('POST /admin/pools/:id/members', {
      params: await byName('pool', call),
      body: { member_ids: await userIds(call.api, call.args.slice(1)) },
    }),
  );
  callsApi(
    pool.command('remove <pool> <user>').description('remove a member, and revoke their leases'),
    async (call) => {
      const user_id = await idOf(call.api, 'user', call.args[1] ?? '');
      return call.api.call('DELETE /admin/pools/:id/members/:user_id', {
        params: { ...(await byName('pool', call)), user_id },
      });
    },
  );
}
