/** What a customer may use. It is for display: only a seat unlocks the program. */

import type { Api, CallOptions } from './api.ts';
import { idOf } from './lease-calls.ts';
import type { AnswerOf, RowOf } from './routes.ts';
import { covers } from './updates.ts';

export type Entitlement = RowOf<'GET /auth/entitlements', 'authorizations'>;
/** Seats that the customer shares with others. */
export type Pool = RowOf<'GET /auth/entitlements', 'pools'>;
type Licences = Required<Pick<AnswerOf<'GET /auth/entitlements'>, 'authorizations' | 'pools' | 'availability'>>;

export interface LicenseFilter {
  /** Only a licence of this product will do. Without it, any of the application's will. */
  readonly productId?: string;
}

export function passes({ product_id }: Pick<Pool, 'product_id'>, { productId = product_id }: LicenseFilter): boolean {
  return product_id === productId;
}

export async function readLicences(api: Api, device_id?: string, options?: CallOptions): Promise<Licences> {
  const all: Licences = { authorizations: [], pools: [], availability: {} };
  for await (const page of api.pages('GET /auth/entitlements', { query: { limit: 1000, device_id }, ...options })) {
    all.authorizations.push(...page.authorizations);
    all.pools.push(...page.pools);
    Object.assign(all.availability, page.availability);
  }
  return all;
}

interface Needs extends LicenseFilter {
  readonly builtAt?: string;
  /** The ids of the licences of which this device has a loan. */
  readonly borrowed: readonly string[];
}

/** What makes one licence better than another, the most important first. */
function scores(licence: Entitlement | Pool, { availability }: Licences, { builtAt, borrowed }: Needs): number[] {
  const own = !('pool_id' in licence);
  const here = availability[idOf(licence)];
  return [
    covers(licence, builtAt),
    here !== 'taken',
    !(own && licence.trial),
    licence.features.length,
    borrowed.includes(idOf(licence)),
    own,
    here === 'bound',
  ].map(Number);
}

/** Of equals, the oldest, so that a purchase never displaces a licence that is as good. */
export function bestLicence(licences: Licences, needs: Needs): Entitlement | Pool | undefined {
  const seats = [...licences.authorizations.filter(({ auth_type }) => auth_type === 'device'), ...licences.pools];
  const ranked = seats
    .filter((licence) => licence.status === 'active' && passes(licence, needs))
    .map((licence) => ({ licence, scores: scores(licence, licences, needs) }))
    .sort((a, b) => a.scores.map((score, index) => score - (b.scores[index] ?? 0)).find(Boolean) ?? 0);
  return ranked.at(-1)?.licence;
}
