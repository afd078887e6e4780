/** What a program sends about its seat. Unknown fields are ignored, so that it can send back the lease that it was given. */

import Type, { type Static } from 'typebox';
import { hashSecret } from '../../basics/secrets.ts';
import type { Access } from '../../http/caller.ts';
import { FencingToken, Id } from '../../http/schemas.ts';
import { MAX_PROOF_KEYS } from '../../identity/oauth/proof-keys.ts';
import { BuiltAt } from '../times.ts';

const device_id = Type.String({
  minLength: 16,
  maxLength: 255,
  description: 'A stable random id of the installation, of 16 to 255 characters',
});
const instance_id = Type.String({
  minLength: 32,
  maxLength: 255,
  description: '32 to 255 random characters, new for each attempt and reused only to retry it',
});

export const Target = Type.Object({ authorization_id: Id, device_id });
export const Transfer = Type.Object({ ...Target.properties, built_at: Type.Optional(BuiltAt) });
export const Device = Type.Object({
  ...Target.properties,
  device_name: Type.Optional(Type.String({ maxLength: 255 })),
});
export const Acquire = Type.Object({
  ...Device.properties,
  instance_id,
  built_at: Transfer.properties.built_at,
  borrow_seconds: Type.Optional(Type.Integer({ minimum: 1, description: 'Asks for one long window, to work offline' })),
});
export const Claim = Type.Object({ ...Target.properties, instance_id, lease_id: Id, generation: FencingToken });
export const Heartbeat = Type.Object({
  ...Claim.properties,
  borrow_seconds: Type.Optional(
    Type.Integer({ minimum: 1, description: "Renews a loan, as far as the product's limit allows" }),
  ),
});
export const Challenge = Type.Partial(
  Type.Object({
    nonce: Type.String({
      minLength: 1,
      maxLength: 255,
      description: 'Asks for a signed `proof`. Random, and new for each request',
    }),
    proof_kids: Type.Array(Id, { maxItems: MAX_PROOF_KEYS, description: 'The keys that the program trusts' }),
  }),
);

export type Acquire = Static<typeof Acquire>;
export type PoolAcquire = Omit<Acquire, 'authorization_id'> & { pool_id: string };
export type Challenge = Static<typeof Challenge>;
export type Device = Static<typeof Device>;
export type Claim = Static<typeof Claim>;

export type SeatAction =
  /** A waiting acquire has a `signal`, which is aborted once its caller has gone or the server stops. */
  | { readonly kind: 'acquire'; readonly body: Acquire; readonly signal?: AbortSignal }
  | { readonly kind: 'transfer'; readonly body: Static<typeof Transfer> }
  | { readonly kind: 'heartbeat'; readonly body: Static<typeof Heartbeat> }
  | { readonly kind: 'watch' | 'release'; readonly body: Claim };

export type SeatRequest = SeatAction & {
  readonly tokenHash: string;
  readonly access: Access;
  readonly deviceHash: string;
  /** Empty for a transfer. */
  readonly instanceHash: string;
};

/** 132 bits of SHA-256: short, since a tombstone keeps one for good. */
export function hashId(id: string): string {
  return hashSecret(id).slice(0, 22);
}

export function seatRequest(
  { tokenHash, access }: Pick<SeatRequest, 'tokenHash' | 'access'>,
  action: SeatAction,
): SeatRequest {
  const instanceHash = action.kind === 'transfer' ? '' : hashId(action.body.instance_id);
  return { tokenHash, access, deviceHash: hashId(action.body.device_id), instanceHash, ...action };
}
