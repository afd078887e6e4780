/**
 * Who gets past the guard of each route. A new route needs one row, unless a row that ends in `*` covers it.
 *
 * A row is a path, or a method and a path, and the first that matches decides. Give `*` only to a prefix where the
 * mistake would be a route that is shut, or where everything is guarded alike.
 */
const ADMINS = ['admin'];
const MEMBERS = ['member', ...ADMINS];
const STAFF = ['support', ...ADMINS];
const USERS = ['customer', 'member', ...STAFF];
/** `shop` is an admin's token that has the scope `orders` alone. */
const SELLERS = ['shop', ...ADMINS];
const ANY_TOKEN = ['shop', ...USERS];
/** `nobody` sends no credential, and `forger` sends made-up ones. */
export const EVERYONE = ['nobody', 'forger', ...ANY_TOKEN];
/** The route takes a credential of its own kind: no user's token or cookie opens it. */
const NO_USER = [];

export const ACCESS = {
  'GET /api/v1/admin/authorizations': STAFF,
  'GET /api/v1/admin/authorizations/:id': STAFF,
  'GET /api/v1/admin/authorizations/:id/bindings': STAFF,
  'GET /api/v1/admin/authorizations/:id/refusals': STAFF,
  'GET /api/v1/admin/authorizations/:id/seat': STAFF,
  'GET /api/v1/admin/authorizations/:id/timeline': STAFF,
  'GET /api/v1/admin/codes': STAFF,
  'GET /api/v1/admin/pools': STAFF,
  'GET /api/v1/admin/pools/:id': STAFF,
  'GET /api/v1/admin/pools/:id/members': STAFF,
  'GET /api/v1/admin/pools/:id/refusals': STAFF,
  'GET /api/v1/admin/pools/:id/seats': STAFF,
  'GET /api/v1/admin/sign-ins': STAFF,
  'GET /api/v1/admin/users': STAFF,
  'GET /api/v1/admin/users/:id': STAFF,
  'GET /api/v1/admin/orders/:order_id': ['shop', ...STAFF],
  'DELETE /api/v1/admin/bindings/:id': STAFF,
  'DELETE /api/v1/admin/sign-ins/:id': STAFF,
  'POST /api/v1/admin/authorizations/:id/write-off': STAFF,
  'POST /api/v1/admin/users/:id/password-link': STAFF,
  'POST /api/v1/admin/codes': SELLERS,
  'POST /api/v1/admin/orders/:order_id/refund': SELLERS,
  '/api/v1/admin/orders/:order_id': SELLERS,
  '/api/v1/admin/*': ADMINS,
  '/api/v1/fence/check': ADMINS,
  '/api/v1/account': ANY_TOKEN,
  '/api/v1/stream': ANY_TOKEN,
  // These take a token from `leasehold login` too, which none of these callers has.
  '/api/v1/account/*': ADMINS,
  '/api/v1/auth/*': USERS,
  '/api/v1/authorizations/*': USERS,
  '/api/v1/jobs/:id/report': NO_USER,
  '/api/v1/jobs/:id/dispose': MEMBERS,
  '/api/v1/jobs*': USERS,
  '/api/v1/runs*': MEMBERS,
  '/api/v1/leases*': MEMBERS,
  '/api/v1/locks*': MEMBERS,
  '/api/v1/spaces': MEMBERS,
  '/api/v1/beds*': MEMBERS,

  '/metrics': ADMINS,
  '/healthz': EVERYONE,
  '/readyz': EVERYONE,
  '/openapi.json': EVERYONE,
  '/docs*': EVERYONE,
  '/assets/*': EVERYONE,

  '/sub/:client/:key': NO_USER,
  '/internal/*': NO_USER,

  '/.well-known/*': EVERYONE,
  '/oauth/authorize': EVERYONE,
  '/oauth/authorize/:uid': EVERYONE,
  '/oauth/consent/:uid': EVERYONE,
  '/oauth/device': EVERYONE,
  '/oauth/jwks': EVERYONE,
  '/oauth/revoke': EVERYONE,
  '/oauth/token': EVERYONE,
  'OPTIONS /oauth/userinfo': EVERYONE,
  '/oauth/userinfo': NO_USER,

  '/': EVERYONE,
  '/sign-in': EVERYONE,
  '/sign-up': EVERYONE,
  '/join': EVERYONE,
  '/sign-up/finish': EVERYONE,
  '/forgot-password': EVERYONE,
  '/lost-codes': EVERYONE,
  '/email*': USERS,
  '/sign-out': EVERYONE,
  '/sign-in/:provider': EVERYONE,
  '/sign-in/:provider/callback': EVERYONE,
  '/second-step': EVERYONE,
  '/second-factor*': USERS,
  '/password': USERS,
  '/linked-accounts*': USERS,
  '/device': USERS,
  '/account*': USERS,

  '/console': USERS,
  '/console/': USERS,
  // The page that says "not found".
  'GET /console/*': USERS,
  '/console/bed': MEMBERS,
  '/console/beds': MEMBERS,
  '/console/queue': MEMBERS,
  '/console/jobs': MEMBERS,
  '/console/jobs/:id': MEMBERS,
  '/console/locks': MEMBERS,
  '/console/search': STAFF,
  '/console/authorizations*': STAFF,
  '/console/codes': STAFF,
  '/console/orders/:id': STAFF,
  '/console/pools*': STAFF,
  '/console/users*': STAFF,
  '/console/*': ADMINS,
};

const SEAT = {
  authorization_id: 'none',
  device_id: 'd'.repeat(16),
  instance_id: 'i'.repeat(32),
  lease_id: 'none',
  generation: 1,
};

/** For a route that refuses what its schema alone suggests, before it looks at the token. */
export const BODIES = {
  'POST /api/v1/auth/leases/acquire': () => SEAT,
  // Requiring one would sign these callers out.
  'PUT /api/v1/admin/sign-in-policy': () => ({ staff_need_second_factor: false }),
  'POST /api/v1/runs': () => ({ requests: [{ op: 'acquire', keys: ['lab/a'] }] }),
  'POST /api/v1/jobs': (caller) => ({
    executor: 'none',
    payload: {},
    ...(['customer', 'support'].includes(caller) ? { seat: SEAT } : { run_id: 'none', keys: ['lab/a'] }),
  }),
};

/** A row with a method is never a prefix. */
export function whoMayCall({ name, url }) {
  const covers = (row) => row === name || row === url || (row.endsWith('*') && url.startsWith(row.slice(0, -1)));
  const row = Object.keys(ACCESS).find(covers);
  return { row, callers: ACCESS[row] };
}
