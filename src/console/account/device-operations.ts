/** What a customer does about one of their devices, across all their licences. */
import Type from 'typebox';
import { refuse } from '../../basics/refusals.ts';
import { queryColumn } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import { operation } from '../../http/operation.ts';
import { Id, Name, Nothing, Strict } from '../../http/schemas.ts';
import { accessRevoked } from '../../identity/revocation.ts';
import { findUser } from '../../identity/users.ts';
import { lockLeases } from '../../leases/rows.ts';
import { revokeSeats } from '../../licensing/seats/revoke.ts';
import { readSituations, Situation } from '../../licensing/seats/situation.ts';
import { IS_IN_USE } from '../../licensing/seats/windows.ts';
import type { Wakeups } from '../../wakeups/wakeups.ts';

const MOST_POOL_SEATS = 25;

/** `$2` is a binding or a sign-in of the user `$1`. */
const FIND_DEVICE = `
  select device_hash from bindings b join authorizations a on a.id = b.authorization_id where b.id = $2 and a.user_id = $1
  union all
  select device_hash from sign_ins where id = $2 and user_id = $1 and device_hash is not null`;

const SEATS_OF_DEVICE = `
  select id from authorizations a where user_id = $1 and (
    exists (select from bindings where authorization_id = a.id and device_hash = $2)
    or exists (select from leases l where key = a.id and origin = $2 and ${IS_IN_USE}))`;

// Nothing says which browsers and command lines are on the device, so only a program that ran elsewhere is spared.
const END_SIGN_INS = 'delete from sign_ins where user_id = $1 and coalesce(device_hash, $2) = $2 and id <> $3';

// Losing a device is no way round a limit on transfers.
const UNBIND = `
  delete from bindings where authorization_id = any($1) and device_hash = $2
    and transfers_blocked_until(authorization_id) is null`;

const RENAME = `
  update bindings set device_name = $3, renamed = true
  where authorization_id = any($1) and device_hash = $2`;

async function findDevice(tx: Transaction, userId: string, id: string) {
  await findUser(tx, userId, { lock: true });
  const [device] = await queryColumn(tx, FIND_DEVICE, [userId, id]);
  return device === undefined ? undefined : { device, seats: await queryColumn(tx, SEATS_OF_DEVICE, [userId, device]) };
}

export const deviceOperations = (wakeups: Wakeups) => [
  operation({
    route: 'POST /console/devices/:id/loss',
    summary: 'Sign a lost device out, unbind it and stop its leases',
    scopes: ['license:activate'],
    body: Strict({ keep_sign_in_id: Id }),
    answer: Type.Object({ seats: Type.Array(Situation), still_bound: Type.Boolean() }),
    handlesRepeats: true,
    async run(tx, { userId }, { params, body }) {
      const found = await findDevice(tx, userId, params.id);
      if (!found) return refuse('binding_not_found');
      const { device, seats } = found;
      tx.send(END_SIGN_INS, [userId, device, body.keep_sign_in_id]);
      accessRevoked(tx, wakeups, userId);
      const leases = await lockLeases(tx, seats);
      tx.send(UNBIND, [seats, device]);
      revokeSeats(tx, wakeups, [...leases.values()], device);
      const left = await tx.query('select from bindings where authorization_id = any($1) and device_hash = $2', [
        seats,
        device,
      ]);
      return { seats: await readSituations(tx, seats), still_bound: left.length > 0 };
    },
  }),
  operation({
    route: 'PATCH /console/devices/:id',
    summary: 'Rename a device',
    scopes: ['license:activate'],
    body: Strict({ device_name: Name }),
    answer: Nothing,
    async run(tx, { userId }, { params, body }) {
      const found = await findDevice(tx, userId, params.id);
      if (!found) return refuse('binding_not_found');
      await lockLeases(tx, found.seats);
      tx.send(RENAME, [found.seats, found.device, body.device_name]);
      return {};
    },
  }),
  operation({
    route: 'GET /console/own-pool-seats',
    summary: "List the pools' seats that your devices have",
    scopes: ['license:read'],
    answer: Type.Array(Situation),
    async run(tx, { userId }) {
      const held = `select a.id from authorizations a join leases l on l.key = a.id
        where a.user_id = $1 and a.pool_id is not null and ${IS_IN_USE} limit ${MOST_POOL_SEATS}`;
      return readSituations(tx, await queryColumn(tx, held, [userId]));
    },
  }),
];
