/** What the readers of other tools' files have in common. */
import type { Bed } from '../../beds/inventory/bed.ts';
import type { Item } from '../../beds/inventory/document.ts';
import { entriesOf, textOf } from '../../beds/inventory/items.ts';
import { InventoryError } from '../../beds/inventory/syntax.ts';

export type ImportedBed = Pick<Bed, 'name' | 'labels' | 'devices'>;
/** Tells the user of something that was not carried over. It must hold no value, which could be a secret. */
export type Note = (text: string) => void;

/** The device of a bed whose source has no name for one. */
export const ONLY_DEVICE = 'dut';

const EMPTY = ['', '~', 'null', 'Null', 'NULL'];

/** These tools read YAML's nulls, which an inventory takes as text. */
export function isEmpty({ content }: Item): boolean {
  return typeof content === 'string' ? EMPTY.includes(content) : [...content].length === 0;
}

/** A mapping's entries, without those that are empty. */
export function filledEntries(item: Item | undefined, what: string): Map<string, Item> {
  return new Map(item && !isEmpty(item) ? [...entriesOf(item, what)].filter(([, value]) => !isEmpty(value)) : []);
}

export function itemsOf(item: Item | undefined, what: string): Item[] {
  if (!item) return [];
  if (Array.isArray(item.content)) return item.content;
  throw new InventoryError(item.line, `${what} must be a list.`);
}

export function textIn(fields: ReadonlyMap<string, Item>, name: string): string | undefined {
  const item = fields.get(name);
  return item && textOf(item, name);
}

export function noteOthers(bed: string, fields: ReadonlyMap<string, Item>, known: readonly string[], note: Note): void {
  for (const name of fields.keys()) if (!known.includes(name)) note(`${bed}: "${name}" is not carried over.`);
}
