/** The shape of keys and prefixes. They are compared byte for byte, so no character in them is special but `/`. */

export const MAX_KEY_LENGTH = 255;

/** Says what keeps this from being a key, as the end of a sentence. */
export function keyProblem(key: string): string | undefined {
  if ([...key].length > MAX_KEY_LENGTH) return `is longer than ${MAX_KEY_LENGTH} characters`;
  if (/\p{Cc}/u.test(key)) return 'has a control character';
  const segments = key.split('/');
  if (segments.includes('')) return 'has an empty segment';
  if (segments.some((segment) => segment !== segment.trim())) return 'has a space at one end of a segment';
  return undefined;
}

export function prefixProblem(prefix: string): string | undefined {
  if (!prefix.endsWith('/')) return 'does not end in /';
  return [...prefix].length >= MAX_KEY_LENGTH ? 'leaves no room for a key' : keyProblem(prefix.slice(0, -1));
}

/** Every prefix that contains the name, the shortest first, and then the name itself. */
export function pathTo(name: string): string[] {
  const path: string[] = [];
  for (let end = name.indexOf('/') + 1; end > 0 && end < name.length; end = name.indexOf('/', end) + 1) {
    path.push(name.slice(0, end));
  }
  path.push(name);
  return path;
}

export function pathsTo(names: readonly string[]): string[] {
  return [...new Set(names.flatMap(pathTo))];
}

/** The entry for the name, or for the shortest prefix that contains it. */
export function covering<Entry>(entries: ReadonlyMap<string, Entry>, name: string): Entry | undefined {
  if (entries.size === 0) return undefined;
  return entries.get(pathTo(name).find((prefix) => entries.has(prefix)) ?? name);
}

/** The names from `from` up to, but without, `to`: one index scan. */
export interface Range {
  readonly from: string;
  readonly to: string;
}

/** The first text that sorts after the name. No key is that text, since none has a control character. */
export function justAfter(name: string): string {
  return `${name}\u0001`;
}

export function exactly(name: string): Range {
  return { from: name, to: justAfter(name) };
}

export function under(prefix: string): Range {
  const to = prefix.endsWith('/') ? `${prefix.slice(0, -1)}0` : prefix + '\u{10FFFF}'.repeat(MAX_KEY_LENGTH + 1);
  return { from: prefix, to };
}

/** The database's order, which JavaScript's own comparison leaves above U+FFFF. */
export function compareNames(a: string, b: string): number {
  return Buffer.compare(Buffer.from(a), Buffer.from(b));
}
