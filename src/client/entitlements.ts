/** What a customer may use. It is for display: only a seat unlocks the program. */
import type { Api } from './api.ts';

interface Offer {
  readonly application_id: string;
  readonly product_id: string;
  readonly expires_at: string | null;
  readonly features: readonly string[];
  /** 0 if the seat cannot be borrowed. */
  readonly max_borrow_seconds: number;
}

export interface Entitlement extends Offer {
  readonly authorization_id: string;
  readonly auth_type: 'device' | 'account';
  readonly status: 'active' | 'disabled' | 'cancelled' | 'refunded' | 'expired';
  readonly starts_at: string;
  readonly perpetual: boolean;
  readonly all_future_updates: boolean;
  readonly trial: boolean;
}

/** Seats that the customer shares with others. */
export interface Pool extends Offer {
  readonly pool_id: string;
  readonly name: string;
  readonly seats: number;
  readonly status: 'active' | 'disabled' | 'expired';
}

export interface Holdings {
  readonly authorizations: Entitlement[];
  readonly pools: Pool[];
}

export async function readHoldings(api: Api): Promise<Holdings> {
  const all: Holdings = { authorizations: [], pools: [] };
  for await (const { authorizations, pools } of api.pages<Holdings>('/auth/entitlements')) {
    all.authorizations.push(...authorizations);
    all.pools.push(...pools);
  }
  return all;
}

/** A seat of one's own leaves the pool to others, and anything paid for comes before a trial. */
export function bestOf({ authorizations, pools }: Holdings): Entitlement | Pool | undefined {
  const own = authorizations.filter(({ status, auth_type }) => status === 'active' && auth_type === 'device');
  return own.find(({ trial }) => !trial) ?? pools.find(({ status }) => status === 'active') ?? own[0];
}
