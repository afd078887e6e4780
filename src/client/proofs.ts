/**
 * Reads a lease's signed proof. With `proofKeys` its signature must hold. Without, it is trusted like the rest of the
 * answer, because of the connection that it came over.
 */

import { createHash, createPublicKey, type KeyObject, randomBytes, verify } from 'node:crypto';
import { calculateJwkThumbprint, decodeJwt, decodeProtectedHeader } from 'jose';
import { LeaseholdError } from './errors.ts';
import type { AnswerOf, BodyOf, RowOf } from './routes.ts';

/** A `public_key` of `leasehold proof-key list`. */
export type ProofKey = Pick<RowOf<'GET /admin/proof-keys', 'keys'>['public_key'], 'kty' | 'crv' | 'x'>;
export type Challenge = Pick<BodyOf<`POST /auth/leases/${'acquire' | 'heartbeat'}`>, 'nonce' | 'proof_kids'>;
type LeaseAnswer = Required<AnswerOf<'POST /auth/leases/acquire'>>;

export interface ProvedLease
  extends Pick<LeaseAnswer, 'authorization_id' | 'lease_id' | 'generation' | 'server_time' | 'expires_at'> {
  readonly product_id: string;
  readonly features: readonly string[];
  /** These two are missing from a loan that Leasehold 0.1.0 stored. */
  readonly trial?: boolean;
  readonly updates_until?: string | null;
  /** This computer's clock when it asked. It travels in the nonce, so an edited store cannot move a loan's start. */
  readonly askedWallMs: number;
}

export interface Expected {
  readonly instance_id: string;
  readonly device_id: string;
  /** Unknown while a pool has yet to name the seat. */
  readonly authorization_id: string | undefined;
  /** Unknown for a stored proof. */
  readonly nonce: string | undefined;
}

const MAX_KEYS = 20;

const hash = (text: string): string => createHash('sha256').update(text).digest('base64url');

function importKey({ kty, crv, x }: ProofKey): KeyObject {
  if (kty !== 'OKP' || crv !== 'Ed25519') throw new TypeError('proofKeys must hold Ed25519 public keys, as JWKs');
  return createPublicKey({ key: { kty, crv, x }, format: 'jwk' });
}

export class Proofs {
  readonly #clientId: string;
  readonly #keys: readonly KeyObject[] | undefined;
  #byKid: Promise<Map<string, KeyObject>> | undefined;

  constructor(clientId: string, keys: readonly ProofKey[] | undefined) {
    if (keys !== undefined && !(keys.length >= 1 && keys.length <= MAX_KEYS)) {
      throw new TypeError(`proofKeys must be a list of 1 to ${MAX_KEYS} keys`);
    }
    this.#clientId = clientId;
    this.#keys = keys?.map(importKey);
  }

  get pinned(): boolean {
    return this.#keys !== undefined;
  }

  async challenge(wallMs: number): Promise<Challenge> {
    const nonce = `${Math.floor(wallMs)}.${randomBytes(16).toString('base64url')}`;
    return this.pinned ? { nonce, proof_kids: [...(await this.#keysByKid()).keys()] } : { nonce };
  }

  /** Throws `invalid_proof`. The proof's `exp` is not compared with this computer's clock, which may be wrong. */
  async read(proof: string, expected: Expected): Promise<ProvedLease> {
    try {
      if (this.pinned) await this.#verify(proof);
      const claims = decodeJwt<Omit<ProvedLease, 'askedWallMs'> & { nonce: string }>(proof);
      const wanted = {
        aud: this.#clientId,
        instance_hash: hash(expected.instance_id),
        device_hash: hash(expected.device_id),
        authorization_id: expected.authorization_id,
        nonce: expected.nonce,
      };
      for (const [name, value] of Object.entries(wanted)) {
        if (value !== undefined && claims[name] !== value) throw new Error(`its ${name} is another's`);
      }
      const { authorization_id, lease_id, generation, product_id, features, server_time, expires_at } = claims;
      const askedWallMs = Number.parseInt(claims.nonce, 10);
      const terms = { product_id, features, trial: claims.trial, updates_until: claims.updates_until };
      return { authorization_id, lease_id, generation, ...terms, server_time, expires_at, askedWallMs };
    } catch (cause) {
      const detail = `The lease's proof does not hold: ${cause instanceof Error ? cause.message : cause}.`;
      throw new LeaseholdError({ error: 'invalid_proof', detail }, undefined, { cause });
    }
  }

  /** RFC 7515, section 5.2. jose would use Web Crypto, whose Ed25519 prints a warning on Node 20. */
  async #verify(proof: string): Promise<void> {
    const { alg, typ, kid = '' } = decodeProtectedHeader(proof);
    const key = (await this.#keysByKid()).get(kid);
    if (!key) throw new Error('its key is not among proofKeys');
    if (alg !== 'EdDSA' || typ !== 'lease+jwt') throw new Error('it is another kind of token');
    const dot = proof.lastIndexOf('.');
    const signature = Buffer.from(proof.slice(dot + 1), 'base64url');
    if (!verify(null, Buffer.from(proof.slice(0, dot)), key, signature)) throw new Error('its signature is wrong');
  }

  #keysByKid(): Promise<Map<string, KeyObject>> {
    this.#byKid ??= Promise.all(
      (this.#keys ?? []).map(async (key) => [await calculateJwkThumbprint(key), key] as const),
    ).then((entries) => new Map(entries));
    return this.#byKid;
  }
}
