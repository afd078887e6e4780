/** How a seat's window stands, as SQL on its lease row `l`. A window with no holder was left by release 0.1.0's recovery. */
export const IS_HELD = 'not l.released and l.expires_at > (select leasehold_now())';
export const IS_IN_USE: string = `l.holder is not null and ${IS_HELD}`;

/** Until when a recovery keeps the seat from everyone, or null. */
export const RECOVERY_UNTIL: string = `
  case when not (${IS_IN_USE}) then greatest(
    (select held_until from continuity where held_until > leasehold_now()), case when ${IS_HELD} then l.expires_at end) end`;

export const WINDOW_FIELDS: string = `
  case when ${IS_IN_USE} then l.expires_at end as held_until, ${RECOVERY_UNTIL} as recovery_until`;
