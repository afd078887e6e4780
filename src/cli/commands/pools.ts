import type { Command } from 'commander';
import { callsApi, wholeNumber } from '../api-command.ts';
import { table } from '../output.ts';
import { addCall, addList, argument, option, required } from '../route-command.ts';

async function all<Row>(rows: AsyncIterable<Row>): Promise<Row[]> {
  const gathered: Row[] = [];
  for await (const row of rows) gathered.push(row);
  return gathered;
}

function addTeamCommands(pool: Command): void {
  const member = 'PATCH /auth/pools/:id/members/:user_id';
  addCall(pool, 'promote <pool> <user>', 'make a member a manager', member, { manager: () => true });
  addCall(pool, 'demote <pool> <user>', 'make a manager an ordinary member', member, { manager: () => false });
  addCall(pool, 'invite <pool>', 'make a link with which one person joins', 'POST /auth/pools/:id/invitations', {
    email: option('--email <address>', 'mail the link there'),
  });
  callsApi(
    pool.command('invitations <pool>').description('list the open invitations'),
    async ({ api, argument: id }) => ({
      invitations: await all(api.list('GET /auth/pools/:id/invitations', 'invitations', { params: { id } })),
    }),
    ({ invitations }) => table(invitations, ['invitation_id', 'email', 'expires_at']),
  );
  const invitation = 'DELETE /auth/pools/:id/invitations/:invitation_id';
  addCall(pool, 'withdraw <pool> <invitation-id>', 'withdraw an invitation', invitation);
  const key = pool.command('key').description("keys that only take a pool's seats");
  addCall(key, 'create <pool> <name>', 'make a key, which is shown only once', 'POST /auth/pools/:id/keys', {
    name: ({ args }) => args[1],
  });
  callsApi(
    key.command('list <pool>').description("list a pool's keys"),
    ({ api, argument: id }) => api.call('GET /auth/pools/:id/keys', { params: { id } }),
    ({ keys }) => table(keys, ['key_id', 'name', 'created_at']),
  );
  addCall(key, 'revoke <pool> <key-id>', 'end its sign-ins and leases', 'DELETE /auth/pools/:id/keys/:key_id');
}

export function addPoolCommands(pool: Command): void {
  addCall(pool, 'create <name>', 'make a pool', 'POST /admin/pools', {
    name: argument,
    product_id: required('--product <product>'),
    seats: required('--seats <count>', 'up to 10000', wholeNumber),
    member_ids: option('--members <users...>'),
  });
  addList(
    pool,
    'list',
    'list pools, the newest first',
    'GET /admin/pools',
    ['pool_id', 'name', 'status', 'seats', 'seats_in_use', 'members', 'expires_at'],
    { product_id: option('--product <product>'), user_id: option('--user <user>') },
  );
  addCall(pool, 'show <pool>', 'show one', 'GET /admin/pools/:id');
  addCall(pool, 'update <pool>', 'rename it or change its seats; open windows stay open', 'PATCH /admin/pools/:id', {
    name: option('--name <name>'),
    seats: option('--seats <count>', 'up to 10000', wholeNumber),
  });
  addCall(pool, 'extend <pool>', 'add days to a timed pool', 'POST /admin/pools/:id/extend', {
    days: required('--days <days>', 'how many', wholeNumber),
  });
  addCall(pool, 'delete <pool>', 'delete it, and revoke its leases', 'DELETE /admin/pools/:id');
  callsApi(
    pool.command('seats <pool>').description('list its seats, and who holds them'),
    async ({ api, argument: id }) => ({
      seats: await all(api.list('GET /admin/pools/:id/seats', 'seats', { params: { id } })),
    }),
    ({ seats }) =>
      table(seats, ['authorization_id', 'generation', 'user_name', 'device_name', 'held_until', 'recovery_until']),
  );
  callsApi(
    pool.command('members <pool>').description('list its members'),
    async ({ api, argument: id }) => ({
      members: await all(api.list('GET /admin/pools/:id/members', 'members', { params: { id } })),
    }),
    ({ members }) => table(members, ['user_id', 'user_name', 'manager']),
  );
  addCall(pool, 'add <pool> <users...>', 'add members', 'POST /admin/pools/:id/members', {
    member_ids: ({ args }) => args.slice(1),
  });
  addCall(
    pool,
    'remove <pool> <user>',
    'remove a member, and revoke their leases',
    'DELETE /admin/pools/:id/members/:user_id',
  );
  addTeamCommands(pool);
}
