/** What a customer may use. It is for display: only a seat unlocks the program. */
import type { Api } from './api.ts';
import type { AnswerOf, RowOf } from './routes.ts';

export type Entitlement = RowOf<'GET /auth/entitlements', 'authorizations'>;
/** Seats that the customer shares with others. */
export type Pool = RowOf<'GET /auth/entitlements', 'pools'>;
type Licences = Pick<AnswerOf<'GET /auth/entitlements'>, 'authorizations' | 'pools'>;

export async function readLicences(api: Api): Promise<Licences> {
  const all: Licences = { authorizations: [], pools: [] };
  for await (const { authorizations, pools } of api.pages('GET /auth/entitlements', { query: { limit: 1000 } })) {
    all.authorizations.push(...authorizations);
    all.pools.push(...pools);
  }
  return all;
}

/** A seat of one's own leaves the pool to others, and anything paid for comes before a trial. */
export function preferredLicence({ authorizations, pools }: Licences): Entitlement | Pool | undefined {
  const own = authorizations.filter(({ status, auth_type }) => status === 'active' && auth_type === 'device');
  return own.find(({ trial }) => !trial) ?? pools.find(({ status }) => status === 'active') ?? own[0];
}
