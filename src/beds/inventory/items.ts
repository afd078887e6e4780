/** Takes a document's items as the shapes that are expected, or names the line of one that is not. */
import type { Item } from './document.ts';
import { InventoryError } from './syntax.ts';

const COLON_ADVICE = '. Look for a missing or no-break space after a colon, or a full-width colon';

export function entriesOf(item: Item | undefined, what: string): Map<string, Item> {
  if (item === undefined || item.content === '') return new Map();
  if (item.content instanceof Map) return item.content;
  const found = Array.isArray(item.content) ? 'a list' : `text${/:[^ ]|：/.test(item.content) ? COLON_ADVICE : ''}`;
  throw new InventoryError(item.line, `${what} must be a mapping, written as "name: value", but this is ${found}.`);
}

export function fieldsOf(item: Item, what: string, known: readonly string[], ignored?: RegExp): Map<string, Item> {
  const fields = entriesOf(item, what);
  for (const [name, { line }] of fields) {
    if (known.includes(name) || ignored?.test(name)) continue;
    throw new InventoryError(
      line,
      `${what} has no field "${name}", only ${known.join(', ')}. Check spelling and indentation.`,
    );
  }
  return fields;
}

export function textOf({ line, content }: Item, what: string): string {
  if (typeof content === 'string') return content;
  throw new InventoryError(
    line,
    `${what} must be one piece of text. Put quotes round it if it holds brackets or ": ".`,
  );
}
