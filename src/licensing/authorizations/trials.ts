import Type, { type Static } from 'typebox';
import { isRefusal, type Outcome, refuse } from '../../basics/refusals.ts';
import type { Transaction } from '../../db/transaction.ts';
import type { Caller } from '../../http/caller.ts';
import { Id } from '../../http/schemas.ts';
import { isKeyUser, NEEDS_ACCOUNT } from '../../identity/key-users.ts';
import { findUser } from '../../identity/users.ts';
import { announce } from '../../webhooks/announce.ts';
import { createAuthorization } from '../codes/activation.ts';
import { findProduct } from '../products/products.ts';
import { hashId, Target } from '../seats/requests.ts';
import { type Entitlement, readEntitlement } from './entitlements.ts';

export const NewTrial = Type.Object({ product_id: Id, device_id: Target.properties.device_id });

/** The two unique keys of `trials` settle a race: the loser's insert waits for the winner, and then does nothing. */
export async function startTrial(
  tx: Transaction,
  { userId, applicationId }: Caller,
  { product_id, device_id }: Static<typeof NewTrial>,
): Promise<Outcome<Entitlement>> {
  if (await isKeyUser(tx, userId)) return NEEDS_ACCOUNT;
  const [user, product] = await Promise.all([findUser(tx, userId, { lock: true }), findProduct(tx, product_id)]);
  if (isRefusal(user)) return refuse('invalid_token');
  if (isRefusal(product) || product.application_id !== applicationId) return refuse('product_not_found');

  const offered = product.trial_days > 0;
  const [started, [own]] = await Promise.all([
    offered
      ? tx.query('insert into trials values ($1, $2, $3) on conflict do nothing returning true', [
          product_id,
          userId,
          hashId(device_id),
        ])
      : [],
    tx.query<{ id: string }>('select authorization_id as id from trials where product_id = $1 and user_id = $2', [
      product_id,
      userId,
    ]),
  ]);
  if (!own) return refuse(offered ? 'trial_already_used' : 'trial_not_offered');
  if (started.length > 0) {
    await createAuthorization(tx, userId, product_id, { trial: { id: own.id, days: product.trial_days } });
    announce(tx, 'authorization.activated', [own.id]);
  }
  return readEntitlement(tx, own.id);
}
