/** How a seat's window stands, as SQL on its lease row `l`. A window with no holder was left by release 0.1.0's recovery. */
import Type, { type Static, type TObject } from 'typebox';
import { Nullable, Time } from '../../http/schemas.ts';

export const IS_HELD = 'not l.released and l.expires_at > (select leasehold_now())';
export const IS_IN_USE: string = `l.holder is not null and ${IS_HELD}`;

/** Until when a recovery keeps the seat from everyone, or null. */
export const RECOVERY_UNTIL: string = `
  case when not (${IS_IN_USE}) then greatest(
    (select held_until from continuity where held_until > leasehold_now()), case when ${IS_HELD} then l.expires_at end) end`;

/** No ordinary lease reaches this far. In its last moments a loan is like any other lease. */
const IS_BORROWED = `${IS_IN_USE}
  and l.expires_at > (select leasehold_now() + make_interval(secs => longest_ttl_seconds) from continuity)`;
export const IS_STOPPED: string = `${IS_IN_USE} and l.state <> 'leased'`;

export const WINDOW = {
  held_until: Nullable(Time),
  borrowed: Type.Boolean({ description: 'It is held by a loan' }),
  stopped: Type.Boolean({ description: 'It is held by a lease that can no longer be renewed' }),
  recovery_until: Nullable(Type.String({ ...Time, description: 'Until when a recovery keeps the seat from everyone' })),
};
export type Window = Static<TObject<typeof WINDOW>>;

export const WINDOW_FIELDS: string = `
  case when ${IS_IN_USE} then l.expires_at end as held_until, (${IS_BORROWED}) is true as borrowed,
  (${IS_STOPPED}) is true as stopped, ${RECOVERY_UNTIL} as recovery_until`;
