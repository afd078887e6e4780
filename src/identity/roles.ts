import { SCOPES, type Scope } from '../http/caller.ts';

export const ROLES = ['customer', 'member', 'support', 'admin'] as const;
export type Role = (typeof ROLES)[number];

export const STAFF_ROLES: readonly Role[] = ['support', 'admin'];

export const LICENSE_SCOPES: readonly Scope[] = ['license:read', 'license:activate'];

export const SCOPE_MEANINGS: Readonly<Record<Scope, string>> = {
  'license:read': "Seeing one's own licences and devices",
  'license:activate': 'Activating codes and holding seats',
  reservations: 'Reserving keys and beds, and running jobs',
  locks: "Taking and watching one's own locks",
  'fence:check': 'Checking that a lease is held',
  orders: 'Placing, changing and reading orders',
  support: 'The admin calls that look up and help customers. Each names this scope in its reference',
  admin: 'Every call under `/admin/`',
};

/** A role caps the scopes of its user's tokens, on every request. */
export const ROLE_SCOPES: Readonly<Record<Role, readonly Scope[]>> = {
  customer: LICENSE_SCOPES,
  member: [...LICENSE_SCOPES, 'reservations', 'locks'],
  support: [...LICENSE_SCOPES, 'support'],
  admin: SCOPES,
};

export const ADMIN_ID = 'usr_admin';

/** What the admin token from the settings, and the one in the data directory, may do. */
export const ADMIN_TOKEN_SCOPES: readonly Scope[] = ['admin', 'orders', 'reservations', 'locks', 'fence:check'];
