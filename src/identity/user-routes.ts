import Type from 'typebox';
import { isRefusal, type Outcome } from '../basics/refusals.ts';
import type { Transaction } from '../db/transaction.ts';
import { type Call, listOperation, operation } from '../http/operation.ts';
import { Name, Nothing, Paged, Strict, Time } from '../http/schemas.ts';
import { Address } from '../mail/schemas.ts';
import type { Services } from '../runtime/services.ts';
import { createPasswordLink } from './password-links.ts';
import { hashNewPassword, Password } from './passwords.ts';
import { createUser, deleteUser, findUser, listUsers, User, updateUser } from './users.ts';

const NewUser = Strict({ name: Name, role: User.properties.role, password: Type.Optional(Password) });
const UserChanges = Strict({ ...Type.Partial(NewUser).properties, disabled: Type.Optional(Type.Boolean()) });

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
    body: NewUser,
    answer: User,
    refusals: ['name_taken'],
    serve: (call) => withPasswordHash(call, (tx, passwordHash) => createUser(tx, { ...call.body, passwordHash })),
  }),
  listOperation({
    route: 'GET /admin/users',
    summary: 'List users, or find one by name or address',
    query: Paged({ name: Name, email: Address }),
    rows: { users: User },
    read: listUsers,
  }),
  operation({
    route: 'GET /admin/users/:id',
    summary: 'Show a user',
    answer: User,
    refusals: ['user_not_found'],
    run: (tx, _, { params }) => findUser(tx, params.id),
  }),
  operation({
    route: 'PATCH /admin/users/:id',
    summary: 'Rename, disable or restore a user, or change their role or password',
    body: UserChanges,
    answer: User,
    refusals: ['user_not_found', 'name_taken', 'admin_protected'],
    serve: (call) =>
      withPasswordHash(call, (tx, passwordHash) =>
        updateUser(tx, wakeups, call.params.id, { ...call.body, passwordHash }),
      ),
  }),
  operation({
    route: 'DELETE /admin/users/:id',
    summary: 'Delete a user, with their tokens, devices and addresses',
    answer: Nothing,
    refusals: ['user_not_found', 'admin_protected'],
    run: (tx, _, { params }) => deleteUser(tx, wakeups, params.id),
  }),
  operation({
    route: 'POST /admin/users/:id/password-link',
    summary: 'Make a one-time link with which a user sets their password',
    answer: Type.Object({ url: Type.String(), expires_at: Time }),
    refusals: ['user_not_found'],
    run: (tx, _, { params }) => createPasswordLink(tx, publicUrl(), params.id),
  }),
];
