/** src/locks/requests.ts has the same. */
export const DEFAULT_TTL_SECONDS = 15;
export const MAX_TTL_SECONDS = 120;
