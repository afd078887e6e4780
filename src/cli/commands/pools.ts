import type { Command } from 'commander';
import { type Api, path } from '../../client/api.ts';
import { callsApi, type Invocation, listsApi, wholeNumber } from '../api-command.ts';
import { idOf } from '../names.ts';
import { type Row, table } from '../output.ts';

async function poolPath({ api, subject }: Invocation): Promise<string> {
  return path`/admin/pools/${await idOf(api, 'pool', subject)}`;
}

async function userIds(api: Api, users: string[]): Promise<string[]> {
  const ids: string[] = [];
  for (const user of users) ids.push(await idOf(api, 'user', user));
  return ids;
}

/** Prints the whole of the pool's list that has the command's name. */
function listsWhole(command: Command, columns: string[]): void {
  const field = command.name();
  callsApi(
    command,
    async (call) => {
      const rows: Row[] = [];
      for await (const row of call.api.list<Row>(`${await poolPath(call)}/${field}`, field, { limit: 1000 }))
        rows.push(row);
      return { [field]: rows };
    },
    (data) => table(data[field] ?? [], columns),
  );
}

export function addPoolCommands(pool: Command): void {
  callsApi(
    pool
      .command('create <name>')
      .description('make a pool')
      .requiredOption('--product <product>')
      .requiredOption('--seats <count>', 'up to 10000', wholeNumber)
      .option('--members <users...>'),
    async ({ api, subject, options }) =>
      api.call('POST', '/admin/pools', {
        body: {
          product_id: await idOf(api, 'product', options.product),
          name: subject,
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
      route: '/admin/pools',
      field: 'pools',
      columns: ['pool_id', 'name', 'status', 'seats', 'seats_in_use', 'members', 'expires_at'],
      filter: async ({ api, options }) => ({
        product_id: await idOf(api, 'product', options.product),
        user_id: await idOf(api, 'user', options.user),
      }),
    },
  );
  callsApi(pool.command('show <pool>').description('show one'), async (call) =>
    call.api.call('GET', await poolPath(call)),
  );
  callsApi(
    pool
      .command('update <pool>')
      .description('rename it or change its seats; open windows stay open')
      .option('--name <name>')
      .option('--seats <count>', 'up to 10000', wholeNumber),
    async (call) =>
      call.api.call('PATCH', await poolPath(call), { body: { name: call.options.name, seats: call.options.seats } }),
  );
  callsApi(
    pool
      .command('extend <pool>')
      .description('add days to a timed pool')
      .requiredOption('--days <days>', 'how many', wholeNumber),
    async (call) => call.api.call('POST', `${await poolPath(call)}/extend`, { body: { days: call.options.days } }),
  );
  callsApi(pool.command('delete <pool>').description('delete it, and revoke its leases'), async (call) =>
    call.api.call('DELETE', await poolPath(call)),
  );
  listsWhole(pool.command('seats <pool>').description('list its seats, and who holds them'), [
    'authorization_id',
    'generation',
    'user_name',
    'device_name',
    'held_until',
    'recovery_until',
  ]);
  listsWhole(pool.command('members <pool>').description('list its members'), ['user_id', 'user_name']);
  callsApi(pool.command('add <pool> <users...>').description('add members'), async (call) =>
    call.api.call('POST', `${await poolPath(call)}/members`, {
      body: { member_ids: await userIds(call.api, call.args.slice(1)) },
    }),
  );
  callsApi(
    pool.command('remove <pool> <user>').description('remove a member, and revoke their leases'),
    async (call) => {
      const userId = await idOf(call.api, 'user', call.args[1] ?? '');
      return call.api.call('DELETE', (await poolPath(call)) + path`/members/${userId}`);
    },
  );
}
