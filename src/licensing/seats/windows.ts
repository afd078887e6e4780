/** How a seat's window stands, as SQL on its lease row `l`. A window with no holder is a recovery's. */
export const IS_HELD = 'not l.released and l.expires_at > (select leasehold_now())';
export const IS_IN_USE: string = `l.holder is not null and ${IS_HELD}`;
export const IS_RECOVERING: string = `l.holder is null and ${IS_HELD}`;

export const WINDOW_FIELDS: string = `
  case when ${IS_IN_USE} then l.expires_at end as held_until,
  case when ${IS_RECOVERING} then l.expires_at end as recovery_until`;
