import Type from 'typebox';
import { invalid, isRefusal, type Outcome } from '../basics/refusals.ts';
import { queryColumn } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { type Call, listOperation, operation } from '../http/operation.ts';
import { Name, Nothing, Paged, Strict, Time } from '../http/schemas.ts';
import { Address } from '../mail/schemas.ts';
import type { Services } from '../runtime/services.ts';
import { createPasswordLink } from './password-links.ts';
import { hashNewPassword, Password } from './passwords.ts';
import { refuseUnlessCustomer, visibleRole } from './support.ts';
import { listTokens, Token } from './tokens.ts';
import { createUser, deleteUser, findUser, listUsers, User, updateUser } from './users.ts';

const NewUser = Strict({ name: Name, role: User.properties.role, password: Type.Optional(Password) });
const UserChanges = Strict({ ...Type.Partial(NewUser).properties, disabled: Type.Optional(Type.Boolean()) });
const ChangedUser = Type.Object({
  ...User.properties,
  tokens_made_for_others: Type.Optional(
    Type.Array(Token, { description: 'When the call disables the user: the newest 100 of those that still work' }),
  ),
});

const DISABLED = invalid('This user is disabled, so a link would not work. An admin must enable them first.');

/** Hashing is slow, so it happens before the transaction, and only for a caller who has been checked. */
async function withPasswordHash<Result>(
  call: Call<string, { name?: string; password?: string }>,
  work: (tx: Transaction, passwordHash?: string) => Promise<Outcome<Result>>,
): Promise<Outcome<Result>> {
  if (call.body.password === undefined) return call.transact((tx) => work(tx));
  const caller = await call.authenticate();
  if (isRefusal(caller)) return caller;
  const passwordHash = await hashNewPassword(call.body.password, call.address, call.body.name);
  if (isRefusal(passwordHash)) return passwordHash;
  return call.transact((tx) => work(tx, passwordHash));
}

export const userOperations = ({ wakeups, publicUrl }: Services) => [
  operation({
    route: 'POST /admin/users',
    summary: 'Make a user',
    description:
      'A name is unique whatever its letter case or invisible characters, and may not have the form of a user id.',
    body: NewUser,
    answer: User,
    refusals: ['name_taken'],
    serve: (call) => withPasswordHash(call, (tx, passwordHash) => createUser(tx, { ...call.body, passwordHash })),
  }),
  listOperation({
    route: 'GET /admin/users',
    orScope: 'support',
    summary: 'List users, or find one by name or address',
    query: Paged({ name: Name, email: Address }),
    rows: { users: User },
    read: (tx, query, caller) => listUsers(tx, { ...query, role: visibleRole(caller) }),
  }),
  operation({
    route: 'GET /admin/users/:id',
    orScope: 'support',
    summary: 'Show a user',
    answer: User,
    refusals: ['user_not_found'],
    run: async (tx, caller, { params: { id } }) => (await refuseUnlessCustomer(tx, caller, id)) ?? findUser(tx, id),
  }),
  operation({
    route: 'PATCH /admin/users/:id',
    summary: 'Rename, disable or restore a user, or change their role or password',
    description:
      'A new password ends the user’s sign-ins and consents, and leaves their named tokens and links to providers. A new role ends their password link. The user `admin` cannot be disabled, demoted or deleted.',
    body: UserChanges,
    answer: ChangedUser,
    refusals: ['user_not_found', 'name_taken', 'admin_protected'],
    serve: (call) =>
      withPasswordHash(call, async (tx, passwordHash) => {
        const user = await updateUser(tx, wakeups, call.params.id, { ...call.body, passwordHash });
        if (isRefusal(user) || !call.body.disabled) return user;
        const { rows } = await listTokens(tx, { made_for_others_by: user.user_id });
        return { ...user, tokens_made_for_others: rows };
      }),
  }),
  operation({
    route: 'DELETE /admin/users/:id',
    summary: 'Delete a user, with their tokens, devices and addresses',
    description: 'The record of their mails is erased too, and the audit log keeps only their id.',
    answer: Nothing,
    refusals: ['user_not_found', 'admin_protected'],
    run: (tx, _, { params }) => deleteUser(tx, wakeups, params.id),
  }),
  operation({
    route: 'POST /admin/users/:id/password-link',
    orScope: 'support',
    summary: 'Make a one-time link with which a user sets their password',
    description:
      'It lasts three days, and a newer link ends it. It asks for the user’s second factor, if they have one.',
    answer: Type.Object({ url: Type.String(), expires_at: Time }),
    refusals: ['user_not_found'],
    async run(tx, caller, { params: { id } }) {
      // A change of role waits for this, and then ends the link.
      const [disabled] = await queryColumn<boolean>(tx, 'select disabled from users where id = $1 for share', [id]);
      const forbidden = await refuseUnlessCustomer(tx, caller, id);
      if (forbidden) return forbidden;
      return disabled ? DISABLED : createPasswordLink(tx, publicUrl(), id);
    },
  }),
];
