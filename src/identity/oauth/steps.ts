/** The short-lived steps of a sign-in. A step's id is a credential, so only its hash is stored. */
import type { Adapter, AdapterPayload } from 'oidc-provider';
import { hashSecret } from '../../basics/secrets.ts';
import type { Database } from '../../db/database.ts';
import type { Sql } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import { purgeExpired } from '../expiry.ts';

/** People type a code in any case, with or without its dash. */
export function normalizeUserCode(typed: string): string {
  return typed
    .normalize('NFKC')
    .toUpperCase()
    .replace(/[^A-Z0-9]/g, '');
}

export function stepStore(db: Database, kind: string, alreadyUsed: () => Error): Partial<Adapter> {
  return {
    async upsert(id, { jti: _, userCode, ...payload }, seconds) {
      await purgeExpired(db, 'oauth_steps');
      await db.query(
        `insert into oauth_steps (id, kind, payload, user_code_hash, expires_at)
         values ($1, $2, $3, $4, leasehold_now() + make_interval(secs => $5))
         on conflict (id) do update set payload = excluded.payload`,
        [hashSecret(id), kind, payload, userCode && hashSecret(userCode), seconds],
      );
    },
    async find(id) {
      const [step] = await db.query<{ payload: AdapterPayload; consumed: boolean; seconds: number }>(
        `select payload, consumed, ceil(extract(epoch from expires_at - leasehold_now()))::bigint as seconds
         from oauth_steps where id = $1 and kind = $2`,
        [hashSecret(id), kind],
      );
      if (!step) return undefined;
      // The provider compares `exp` with this process's clock, so it is given the time that the database says is left.
      return { ...step.payload, jti: id, consumed: step.consumed, exp: Math.floor(Date.now() / 1000) + step.seconds };
    },
    async consume(id) {
      const won = await db.query('update oauth_steps set consumed = true where id = $1 and not consumed returning id', [
        hashSecret(id),
      ]);
      if (won.length === 0) throw alreadyUsed();
    },
    async destroy(id) {
      await db.query('delete from oauth_steps where id = $1', [hashSecret(id)]);
    },
  };
}

/** Says whether a time is at most `seconds` before the step began. */
export async function isRecentFor(sql: Sql, stepId: string, time: string, seconds: number): Promise<boolean> {
  const found = await sql.query(
    'select from oauth_steps where id = $1 and extract(epoch from created_at - $2::timestamptz) <= $3',
    [hashSecret(stepId), time, seconds],
  );
  return found.length > 0;
}

export interface DeviceRequest {
  readonly id: string;
  readonly payload: AdapterPayload;
}

/** The device request that waits for a decision under this code. It is locked, so that only one is made. */
export async function lockDeviceRequest(tx: Transaction, userCode: string): Promise<DeviceRequest | undefined> {
  const [request] = await tx.query<DeviceRequest>(
    'select id, payload from oauth_steps where user_code_hash = $1 and expires_at > leasehold_now() for update',
    [hashSecret(userCode)],
  );
  return request;
}

export function decideDeviceRequest(tx: Transaction, { id, payload }: DeviceRequest, decision: AdapterPayload): void {
  tx.send('update oauth_steps set payload = $2, user_code_hash = null where id = $1', [
    id,
    { ...payload, ...decision },
  ]);
}
