import { exportJWK, generateKeyPair, type JWK } from 'jose';
import { newSecret } from '../../basics/secrets.ts';
import type { Database } from '../../db/database.ts';
import { queryOne } from '../../db/sql.ts';

export interface ServerKeys {
  readonly signingKey: JWK;
  readonly cookieKey: string;
}

const READ_KEYS = 'select signing_key as "signingKey", cookie_key as "cookieKey" from server_keys';

/** The keys are made once. When several servers make them at the same moment, all use the first that was stored. */
export async function loadKeys(db: Database): Promise<ServerKeys> {
  const [stored] = await db.query<ServerKeys>(READ_KEYS);
  if (stored) return stored;
  // The one algorithm that every OpenID client has (OpenID Connect Core, section 15.1).
  const { privateKey } = await generateKeyPair('RS256', { extractable: true });
  await db.query('insert into server_keys (signing_key, cookie_key) values ($1, $2) on conflict do nothing', [
    { ...(await exportJWK(privateKey)), alg: 'RS256', use: 'sig' },
    newSecret('lhk'),
  ]);
  return queryOne<ServerKeys>(db, READ_KEYS);
}
