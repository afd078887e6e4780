import { slug } from 'github-slugger';

export const code = (text: string): string => `\`${text}\``;
export const codes = (texts: readonly string[]): string => texts.map(code).join(', ');

/** A link to a heading of the same page. */
export const linkTo = (heading: string, text = heading): string => `[${text}](#${slug(heading)})`;

/** Leaves out whatever is absent or empty. */
export const paragraphs = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join('\n\n');

/** Keeps text from being read as HTML or emphasis. Code spans and links stay as they are. */
export const plain = (text: string): string => text.replace(/(`[^`]*`)|[<*]/g, (found, span) => span ?? `\\${found}`);

export function sentence(text: string): string {
  return plain(text)
    .replace(/^[a-z](?![\w-]*[_:/=])/, (first) => first.toUpperCase())
    .replace(/[^.?]$/, '$&.');
}

/** A table with no rows is no text at all, and a column with no text is left out. */
export function table(heading: string[], rows: string[][]): string {
  if (rows.length === 0) return '';
  const line = (cells: string[]): string =>
    `| ${cells
      .filter((_, column) => rows.some((row) => row[column]))
      .map((cell) => cell.replaceAll('|', '\\|').replace(/\s*\n\s*/g, ' '))
      .join(' | ')} |`;
  return [heading, heading.map(() => '---'), ...rows].map(line).join('\n');
}

export function groupBy<Item>(items: readonly Item[], keyOf: (item: Item) => string): [string, Item[]][] {
  return [...new Set(items.map(keyOf))].map((key) => [key, items.filter((item) => keyOf(item) === key)]);
}
