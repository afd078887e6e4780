/** Lockable resources, in Jenkins's configuration as code. */
import type { Labels } from '../../beds/inventory/bed.ts';
import type { Item } from '../../beds/inventory/document.ts';
import { textOf } from '../../beds/inventory/items.ts';
import { InventoryError } from '../../beds/inventory/syntax.ts';
import { filledEntries, type ImportedBed, itemsOf, type Note, noteOthers, ONLY_DEVICE, textIn } from './reading.ts';

const MANAGER = 'lockableResourcesManager';
const LISTS = ['declaredResources', 'resources'];
const CARRIED = ['name', 'labels', 'labelsAsList', 'properties', 'description'];
/** Jenkins fills these in from its secrets and its environment, unless a `^` comes first. */
const VARIABLE = /(?<!\^)\$\{/;

export const isJenkins = (root: ReadonlyMap<string, Item>): boolean =>
  ['jenkins', 'unclassified', MANAGER].some((name) => root.has(name));

/** A label is a word, so it gets the value `true`. One that reads `k=v` keeps that meaning. */
function labelsOf(bed: string, words: readonly string[], note: Note): Labels {
  const labels = new Map<string, string>();
  for (const word of words) {
    const [, name = word, value = 'true'] = /^([^=]+)=(.*)$/.exec(word) ?? [];
    if ((labels.get(name) ?? value) === value) labels.set(name, value);
    else note(`${bed}: the label "${name}" keeps only its first value.`);
  }
  return Object.fromEntries(labels);
}

function readResource(item: Item, note: Note): ImportedBed[] {
  const fields = filledEntries(item, 'A resource');
  const name = textIn(fields, 'name')?.trim();
  if (!name) throw new InventoryError(item.line, 'This resource has no name.');
  const literal = (text: string, what: string): string[] => {
    if (!VARIABLE.test(text)) return [text.replaceAll('^${', '${')];
    note(`${name}: ${what} is left out, since Jenkins fills it in from a variable.`);
    return [];
  };
  if (literal(name, 'the whole resource').length === 0) return [];
  noteOthers(name, fields, CARRIED, note);

  const words = ['labels', 'labelsAsList']
    .flatMap((field) => fields.get(field) ?? [])
    .flatMap((each) => (Array.isArray(each.content) ? each.content : each))
    .flatMap((each) => textOf(each, 'A label').match(/\S+/g) ?? [])
    .flatMap((word) => literal(word, 'a label'));
  const properties = itemsOf(fields.get('properties'), 'properties').map((each): [string, string] => {
    const property = filledEntries(each, 'A property');
    const key = textIn(property, 'name');
    if (key) return [key, textIn(property, 'value') ?? ''];
    throw new InventoryError(each.line, 'This property has no name.');
  });
  const description = textIn(fields, 'description');
  if (description) properties.unshift(['description', description]);
  const kept = properties.flatMap(([key, text]) => literal(text, `"${key}"`).map((value) => [key, value]));
  return [{ name, labels: labelsOf(name, words, note), devices: { [ONLY_DEVICE]: Object.fromEntries(kept) } }];
}

export function readJenkins(root: ReadonlyMap<string, Item>, note: Note): ImportedBed[] {
  const found = filledEntries(root.get('unclassified'), 'unclassified').get(MANAGER) ?? root.get(MANAGER);
  const manager = filledEntries(found, MANAGER);
  noteOthers(MANAGER, manager, LISTS, note);
  return LISTS.flatMap((list) => itemsOf(manager.get(list), list)).flatMap((item) => readResource(item, note));
}
