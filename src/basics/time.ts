// The answers of a batch, and the keys of a run, share their times. Formatting each again would be most of their cost.
const recent = new Map<number, string>();
const MAX_RECENT = 64;

/** Formats a time that was read from the database's clock. */
export function rfc3339(epochMs: number): string;
export function rfc3339(epochMs: number | null): string | null;
export function rfc3339(epochMs: number | null): string | null {
  if (epochMs === null) return null;
  let text = recent.get(epochMs);
  if (text === undefined) {
    if (recent.size === MAX_RECENT) recent.clear();
    text = new Date(epochMs).toISOString();
    recent.set(epochMs, text);
  }
  return text;
}
