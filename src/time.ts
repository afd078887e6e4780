/** Formats a time that was read from the database's clock. */
export function rfc3339(epochMs: number): string;
export function rfc3339(epochMs: number | null): string | null;
export function rfc3339(epochMs: number | null): string | null {
  return epochMs === null ? null : new Date(epochMs).toISOString();
}
