/** Links that each let one person join a pool. Changes need the pool's lock. */
import Type, { type Static } from 'typebox';
import { invalid, isRefusal, type Outcome, refuse } from '../../basics/refusals.ts';
import { hashSecret, newSecret } from '../../basics/secrets.ts';
import { type Page, type PageRequest, readPage } from '../../db/pages.ts';
import { queryOne, type Sql } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import type { Caller } from '../../http/caller.ts';
import { Id, Nullable, Time } from '../../http/schemas.ts';
import { NEEDS_ACCOUNT } from '../../identity/key-users.ts';
import { lockPerson } from '../../identity/users.ts';
import { requestMail } from '../../mail/outbox.ts';
import type { Services } from '../../runtime/services.ts';
import { findPoolEntitlement, lockPool, type PoolEntitlement } from '../pools/pools.ts';

export const JOIN_PATH = '/join';
const INVITATION_DAYS = 7;
const MAX_OPEN = 1000;

export const Invitation = Type.Object({
  invitation_id: Id,
  email: Nullable(Type.String({ description: 'Where it was mailed to' })),
  expires_at: Time,
});
type Invitation = Static<typeof Invitation>;

const FIELDS = 'id as invitation_id, (select address from mails where id = mail_id) as email, expires_at';

export function newInvitationLink(publicUrl: string): { secret: string; url: string } {
  const secret = newSecret('lhi');
  return { secret, url: `${publicUrl}${JOIN_PATH}?invitation=${secret}` };
}

/** With an address, the link goes there alone. */
export async function invite(
  tx: Transaction,
  { publicUrl, settings }: Pick<Services, 'publicUrl' | 'settings'>,
  { userId }: Caller,
  poolId: string,
  address?: string,
): Promise<Outcome<Invitation & { url: string | null }>> {
  tx.send('delete from pool_invitations where pool_id = $1 and expires_at <= leasehold_now()', [poolId]);
  const open = await tx.query('select from pool_invitations where pool_id = $1', [poolId]);
  if (open.length >= MAX_OPEN) return invalid(`A pool can have ${MAX_OPEN} open invitations.`);
  const mailId = address && (await requestMail(tx, settings, { kind: 'invitation', address }, userId));
  if (isRefusal(mailId)) return mailId;
  const { secret, url } = newInvitationLink(publicUrl());
  const made = await queryOne<Invitation>(
    tx,
    `insert into pool_invitations (pool_id, invited_by, hash, mail_id, expires_at)
     values ($1, (select user_id from pool_members where pool_id = $1::id and user_id = $2 and manager), $3, $4,
       leasehold_now() + make_interval(days => ${INVITATION_DAYS})) returning ${FIELDS}`,
    [poolId, userId, hashSecret(secret), mailId],
  );
  return { ...made, url: mailId ? null : url };
}

export function listInvitations(sql: Sql, poolId: string, page: PageRequest): Promise<Page<Invitation>> {
  const where = { 'pool_id = ? and expires_at > (select leasehold_now())': poolId };
  return readPage<Invitation>(sql, { select: `select ${FIELDS} from pool_invitations`, where, orderBy: 'id' }, page);
}

export async function withdrawInvitation(sql: Sql, poolId: string, id: string): Promise<Outcome<object>> {
  const deleted = await sql.query('delete from pool_invitations where pool_id = $1 and id = $2 returning id', [
    poolId,
    id,
  ]);
  return deleted.length > 0 ? {} : refuse('invitation_not_found');
}

/** Looking does not use the link up, since mail scanners open links too. */
export async function findInvitedPool(sql: Sql, secret: string): Promise<Outcome<PoolEntitlement>> {
  const [found] = await sql.query<{ pool_id: string }>(
    'select pool_id from pool_invitations where hash = $1 and expires_at > leasehold_now()',
    [hashSecret(secret)],
  );
  const pool = found && (await findPoolEntitlement(sql, found.pool_id));
  return !pool || isRefusal(pool) ? refuse('invitation_not_found') : pool;
}

/** A member who opens an invitation leaves it for someone else. */
export async function join(
  tx: Transaction,
  { userId, applicationId }: Pick<Caller, 'userId' | 'applicationId'>,
  secret: string,
): Promise<Outcome<PoolEntitlement>> {
  const [person, seen] = await Promise.all([lockPerson(tx, userId), findInvitedPool(tx, secret)]);
  if (isRefusal(person)) return NEEDS_ACCOUNT;
  if (isRefusal(seen) || seen.application_id !== (applicationId ?? seen.application_id))
    return refuse('invitation_not_found');
  const [, pool] = await Promise.all([lockPool(tx, seen.pool_id), findInvitedPool(tx, secret)]);
  if (isRefusal(pool)) return pool;
  tx.send(
    `with joined as (insert into pool_members (pool_id, user_id) values ($1, $2) on conflict do nothing returning true)
     delete from pool_invitations where hash = $3 and exists (select from joined)`,
    [pool.pool_id, userId, hashSecret(secret)],
  );
  return pool;
}
