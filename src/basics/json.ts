/** JSON's objects, and what differs between its text and JavaScript's values: the order of fields, and large numbers. */

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

const mayBeRounded = (number: number): boolean => Math.abs(number) > Number.MAX_SAFE_INTEGER;

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Undefined for what is not a JSON object. */
export function parseObject(json: Buffer | string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(json.toString());
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** The same text for values that differ only in the order of their fields. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_, each) =>
    isObject(each) ? Object.fromEntries(Object.entries(each).sort(([a], [b]) => (a < b ? -1 : 1))) : each,
  );
}

export function hasLargeNumber(value: unknown): boolean {
  if (typeof value === 'number') return mayBeRounded(value);
  return typeof value === 'object' && value !== null && Object.values(value).some(hasLargeNumber);
}

/** Turns each number that parsing might round into a string of its digits. The text must be valid JSON. */
export function quoteLargeNumbers(json: string): string {
  return json.replace(STRING_OR_NUMBER, (token) => (mayBeRounded(Number(token)) ? `"${token}"` : token));
}
