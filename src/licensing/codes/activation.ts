import { isRefusal, type Outcome, refuse } from '../../basics/refusals.ts';
import { queryOne } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import type { Caller } from '../../http/caller.ts';
import { codeGuess, countWrongGuess, refuseIfLimited } from '../../identity/guesses.ts';
import { findUser } from '../../identity/users.ts';
import { createLeases } from '../../leases/rows.ts';
import { announce } from '../../webhooks/announce.ts';
import { type Entitlement, readEntitlement } from '../authorizations/entitlements.ts';
import { foldCode } from './format.ts';

interface LockedCode {
  readonly id: string;
  readonly product_id: string;
  readonly authorization_id: string | null;
  readonly voided: boolean;
}

/** Makes an authorization with a copy of the product's policy and, where it has a seat, that seat's lease row. */
export async function createAuthorization(
  tx: Transaction,
  userId: string,
  productId: string,
  { codeId, trial }: { codeId?: string; trial?: { id: string; days: number } },
): Promise<string> {
  const { id, auth_type } = await queryOne<{ id: string; auth_type: string }>(
    tx,
    `insert into authorizations (id, trial, user_id, application_id, product_id, auth_type, max_devices, starts_at, expires_at)
     select coalesce($3::text, new_id('auth')), $3 is not null, $1, application_id, id, auth_type, max_devices, now,
       licence_end((select ends_at from codes where id = $5), now, coalesce($4, duration_days))
     from products, leasehold_now() now where id = $2
     returning id, auth_type`,
    [userId, productId, trial?.id, trial?.days, codeId],
  );
  if (codeId) tx.send('update codes set authorization_id = $2 where id = $1', [codeId, id]);
  if (auth_type === 'device') createLeases(tx, [id]);
  return id;
}

/** A buyer who reinstalls types the code again, and gets what they already have, even if it has ended. */
async function restore(tx: Transaction, caller: Caller, authorizationId: string): Promise<Outcome<Entitlement>> {
  const own = await tx.query(`select from authorizations where id = $1 and user_id = $2 and auth_type = 'device'`, [
    authorizationId,
    caller.userId,
  ]);
  return own.length > 0 ? readEntitlement(tx, authorizationId) : refuse('code_already_used');
}

async function redeem(tx: Transaction, caller: Caller, code: LockedCode | undefined): Promise<Outcome<Entitlement>> {
  if (!code) return refuse('code_not_found');
  if (code.voided) return refuse('code_not_found', { reason: 'voided', detail: 'The order was refunded.' });
  if (code.authorization_id) return restore(tx, caller, code.authorization_id);

  const authorizationId = await createAuthorization(tx, caller.userId, code.product_id, { codeId: code.id });
  announce(tx, 'authorization.activated', [authorizationId]);
  return readEntitlement(tx, authorizationId);
}

export async function activate(
  tx: Transaction,
  caller: Caller,
  typed: string,
  address: string,
): Promise<Outcome<Entitlement>> {
  const guess = codeGuess(address, caller.userId);
  const [user, [code], limited] = await Promise.all([
    findUser(tx, caller.userId, { lock: true }),
    tx.query<LockedCode>(
      `select c.id, c.product_id, c.authorization_id, c.voided from codes c join products p on p.id = c.product_id
       where c.folded_code = $1 and p.application_id = $2 for update of c`,
      [foldCode(typed), caller.applicationId],
    ),
    refuseIfLimited(tx, guess),
  ]);
  if (isRefusal(user)) return refuse('invalid_token');
  if (limited) return limited;
  const outcome = await redeem(tx, caller, code);
  if (!isRefusal(outcome)) return outcome;
  return (await countWrongGuess(tx, guess)) ?? outcome;
}
