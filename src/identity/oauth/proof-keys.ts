/** The keys that sign lease proofs. Nothing caches which of them exist, so a change reaches every server at once. */
import { generateKeyPair, type JsonWebKey } from 'node:crypto';
import { promisify } from 'node:util';
import { calculateJwkThumbprint } from 'jose';
import Type, { type Static } from 'typebox';
import { type Outcome, refuse } from '../../basics/refusals.ts';
import type { Database } from '../../db/database.ts';
import { lockName } from '../../db/locks.ts';
import { prepared, queryOne, type Sql } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import { Time } from '../../http/schemas.ts';

export const MAX_PROOF_KEYS = 20;

const Text = Type.String();
export const ProofKey = Type.Object({
  kid: Text,
  public_key: Type.Object({ kty: Text, crv: Text, x: Text, kid: Text, alg: Text, use: Text }),
  created_at: Time,
});
export type ProofKey = Static<typeof ProofKey>;

export interface PrivateProofKey {
  readonly kid: string;
  readonly jwk: JsonWebKey;
}

const PUBLIC_FIELDS = "kid, private_key - 'd' as public_key, created_at";
const READ_PRIVATE = prepared('select kid, private_key as jwk from proof_keys order by position desc');

function readPublicKeys(sql: Sql): Promise<ProofKey[]> {
  return sql.query<ProofKey>(`select ${PUBLIC_FIELDS} from proof_keys order by position desc`);
}

function lockKeys(tx: Transaction): Promise<ProofKey[]> {
  lockName(tx, 'proof keys');
  return readPublicKeys(tx);
}

async function addKey(tx: Transaction): Promise<ProofKey> {
  const jwk = (await promisify(generateKeyPair)('ed25519')).privateKey.export({ format: 'jwk' });
  const kid = await calculateJwkThumbprint(jwk);
  return queryOne(tx, `insert into proof_keys (kid, private_key) values ($1, $2) returning ${PUBLIC_FIELDS}`, [
    kid,
    { ...jwk, kid, alg: 'EdDSA', use: 'sig' },
  ]);
}

/** The newest first. The very first is made when it is first asked for. */
export async function listProofKeys(tx: Transaction): Promise<ProofKey[]> {
  const stored = await readPublicKeys(tx);
  const keys = stored.length > 0 ? stored : await lockKeys(tx);
  return keys.length > 0 ? keys : [await addKey(tx)];
}

/** The newest first, and never none. */
export async function loadPrivateProofKeys(db: Database): Promise<PrivateProofKey[]> {
  const keys = await db.query<PrivateProofKey>(READ_PRIVATE);
  if (keys.length > 0) return keys;
  await db.transaction(listProofKeys);
  return db.query<PrivateProofKey>(READ_PRIVATE);
}

export async function rotateProofKey(tx: Transaction): Promise<Outcome<ProofKey>> {
  if ((await lockKeys(tx)).length < MAX_PROOF_KEYS) return addKey(tx);
  return refuse('invalid_request', { detail: `There are ${MAX_PROOF_KEYS} keys already.`, fix: 'Retire one first.' });
}

export async function retireProofKey(tx: Transaction, kid: string): Promise<Outcome<object>> {
  const age = (await lockKeys(tx)).findIndex((key) => key.kid === kid);
  if (age === -1) return refuse('proof_key_not_found');
  if (age === 0) return refuse('proof_key_in_use', { fix: 'Rotate first.' });
  tx.send('delete from proof_keys where kid = $1', [kid]);
  return {};
}
