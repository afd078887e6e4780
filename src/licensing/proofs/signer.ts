/**
 * Signs a lease for a program that trusts a key rather than an address.
 *
 * It happens after the lease's batch has committed, so no lock is held meanwhile and no other request pays for it.
 */
import { createPrivateKey, type KeyObject, sign } from 'node:crypto';
import { isRefusal, type Outcome } from '../../basics/refusals.ts';
import { hashSecret } from '../../basics/secrets.ts';
import { Batcher } from '../../db/batcher.ts';
import { prepared } from '../../db/sql.ts';
import { loadPrivateProofKeys, type PrivateProofKey } from '../../identity/oauth/proof-keys.ts';
import type { Services } from '../../runtime/services.ts';
import type { LeaseAnswer } from '../seats/answers.ts';
import type { Challenge } from '../seats/requests.ts';

interface Subject {
  readonly authorization_id: string;
  readonly aud: string;
  readonly product_id: string;
  readonly features: string[];
  readonly trial: boolean;
  readonly updates_until: string | null;
}

type ProofRequest = Challenge & { authorization_id?: string; device_id: string; instance_id: string };

const READ_SUBJECTS = prepared(`
  select subject.* from unnest($1::text[]) with ordinality asked (id, position), lateral (
    select id as authorization_id, product_id, trial, updates_until,
      (select features from products where id = a.product_id),
      (select client_id from applications where id = a.application_id) as aud
    from authorizations a where id = asked.id
  ) subject order by asked.position`);

const epochSeconds = (time: string): number => Math.floor(Date.parse(time) / 1000);

/** jose signs through Web Crypto, whose Ed25519 on Node 20 prints a warning among the log's JSON lines. */
function signJwt(kid: string, key: KeyObject, claims: object): string {
  const parts = [{ alg: 'EdDSA', typ: 'lease+jwt', kid }, claims];
  const signed = parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
  // Handing a signature to another thread costs more than making it.
  const signature = sign(null, Buffer.from(signed), key);
  return `${signed}.${signature.toString('base64url')}`;
}

export class ProofSigner {
  readonly #services: Services;
  readonly #reader: Batcher<string, { subject: Subject; keys: PrivateProofKey[] }>;
  readonly #imported = new Map<string, KeyObject>();

  constructor(services: Services) {
    const { db } = services;
    this.#services = services;
    this.#reader = new Batcher({
      async run(ids) {
        const [subjects, keys] = await Promise.all([db.query<Subject>(READ_SUBJECTS, [ids]), loadPrivateProofKeys(db)]);
        return subjects.map((subject) => ({ subject, keys }));
      },
    });
  }

  /** Adds `proof` to the lease of a request that has a nonce. */
  addProof(request: ProofRequest, deciding: Promise<Outcome<LeaseAnswer>>): Promise<Outcome<LeaseAnswer>> {
    if (request.nonce === undefined) return deciding;
    return deciding.then(async (lease) =>
      isRefusal(lease) ? lease : { proof: await this.#sign(request, lease), ...lease },
    );
  }

  async #sign(request: ProofRequest, lease: LeaseAnswer): Promise<string> {
    const { subject, keys } = await this.#reader.submit((lease.authorization_id ?? request.authorization_id) as string);
    const key = (keys.find(({ kid }) => request.proof_kids?.includes(kid)) ?? keys[0]) as PrivateProofKey;
    const { lease_id, generation, server_time, expires_at } = lease;
    return signJwt(key.kid, this.#import(key), {
      iss: this.#services.publicUrl(),
      iat: epochSeconds(server_time),
      exp: epochSeconds(expires_at),
      nonce: request.nonce,
      instance_hash: hashSecret(request.instance_id),
      device_hash: hashSecret(request.device_id),
      lease_id,
      generation,
      server_time,
      expires_at,
      ...subject,
    });
  }

  #import({ kid, jwk }: PrivateProofKey): KeyObject {
    const key = this.#imported.get(kid) ?? createPrivateKey({ key: jwk, format: 'jwk' });
    this.#imported.set(kid, key);
    return key;
  }
}
