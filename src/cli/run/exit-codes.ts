/** What was wanted was taken or closed, or the wait for it ended. This is EX_TEMPFAIL, so CI can be told to retry on it. */
export const NOT_ACQUIRED = 75;
export const LEASE_LOST = 76;
/** As from timeout(1). */
export const TIMED_OUT = 124;
