export const SCOPES = [
  'license:read',
  'license:activate',
  'reservations',
  'locks',
  'fence:check',
  'orders',
  'support',
  'admin',
] as const;
export type Scope = (typeof SCOPES)[number];

/** Who is calling, as the database had it when the call was decided. */
export interface Caller {
  readonly userId: string;
  /** Null for `LEASEHOLD_ADMIN_TOKEN`, which has no row. */
  readonly tokenId: string | null;
  readonly applicationId: string | null;
  /** The sign-in to which the token belongs, if it has one. */
  readonly signInId?: string | null;
  /** The token's scopes, less any that its user's role does not allow now. */
  readonly scopes: readonly Scope[];
}

/** A token needs all of `scopes`, or else any one of `orScope`. */
export interface Access {
  readonly scopes: readonly Scope[];
  readonly orScope?: Scope | readonly Scope[];
}

export function isAdmin(caller: Caller): boolean {
  return caller.scopes.includes('admin');
}
