export const MAX_FILE_BYTES = 16 * 2 ** 20;
export const FILE_TOO_LARGE: string = `A file can be ${MAX_FILE_BYTES / 2 ** 20} MiB at most. Split it, or remove its other columns.`;
/** An import is one transaction, and a revocation is answered only when the transactions before it have ended. */
export const MAX_CODES = 50_000;
export const MAX_LINES = 4 * MAX_CODES;
export const MAX_LINE_LENGTH = 32_768;
