/** labgrid's places, as its coordinator saves them or sync-places reads them, and its exporters' resources. */
import type { Labels } from '../../beds/inventory/bed.ts';
import type { Item } from '../../beds/inventory/document.ts';
import { entriesOf, textOf } from '../../beds/inventory/items.ts';
import { readProperties } from '../../beds/inventory/parse.ts';
import { InventoryError } from '../../beds/inventory/syntax.ts';
import { filledEntries, isEmpty, itemsOf, type Note, noteOthers, textIn } from './reading.ts';

/** The first four are shell patterns. */
export interface Match {
  readonly exporter: string;
  readonly group: string;
  readonly cls: string;
  readonly name: string;
  readonly rename?: string;
}

export interface Place {
  readonly name: string;
  readonly tags: Labels;
  readonly matches: readonly Match[];
}

export interface Resource {
  readonly file: string;
  /** An exporter's own file does not say. */
  readonly exporter?: string;
  readonly group: string;
  readonly name: string;
  readonly cls: string;
  readonly properties: Record<string, unknown>;
}

type Mapping = ReadonlyMap<string, Item>;

const childrenOf = ({ content }: Item): Item[] => (content instanceof Map ? [...content.values()] : []);
const has = ({ content }: Item, name: string): boolean => content instanceof Map && content.has(name);

export function isPlaces(root: Mapping): boolean {
  return root.has('places') || [...root.values()].some((item) => has(item, 'matches') || has(item, 'tags'));
}

function parseMatch(pattern: string, line: number, rename?: string): Match {
  const [exporter, group, cls, name = '*', extra] = pattern.trim().split('/');
  if (exporter && group && cls && extra === undefined) return { exporter, group, cls, name, rename };
  throw new InventoryError(line, 'A match is written as exporter/group/cls or exporter/group/cls/name.');
}

function readMatch(item: Item): Match {
  if (typeof item.content === 'string') return parseMatch(item.content, item.line);
  const fields = filledEntries(item, 'A match');
  if (fields.has('group')) {
    const parts = ['exporter', 'group', 'cls', 'name'].map((name) => textIn(fields, name) ?? '*');
    return parseMatch(parts.join('/'), item.line, textIn(fields, 'rename'));
  }
  const [pattern = ''] = entriesOf(item, 'A match').keys();
  return parseMatch(pattern, item.line, textIn(fields, pattern));
}

export function readPlaces(root: Mapping, note: Note): Place[] {
  const places = root.has('places') ? entriesOf(root.get('places'), 'places') : root;
  return [...places].map(([name, item]) => {
    const fields = filledEntries(item, `The place "${name}"`);
    noteOthers(name, fields, ['tags', 'matches', 'created', 'changed', 'acquired_resources'], note);
    const tags = [...filledEntries(fields.get('tags'), 'tags')].map(([tag, value]) => [tag, textOf(value, 'A tag')]);
    return { name, tags: Object.fromEntries(tags), matches: itemsOf(fields.get('matches'), 'matches').map(readMatch) };
  });
}

function readGroups(groups: Mapping, origin: Pick<Resource, 'file' | 'exporter'>): Resource[] {
  return [...groups].flatMap(([group, item]) => {
    const resources = isEmpty(item) ? new Map<string, Item>() : entriesOf(item, `The group "${group}"`);
    const location = textIn(resources, 'location');
    // An exporter skips a resource that has no value, but not one that has `{}`.
    const exported = [...resources].filter(
      ([name, each]) => name !== 'location' && (each.content instanceof Map || !isEmpty(each)),
    );
    return exported.map(([name, resource]) => {
      const fields = filledEntries(resource, `The resource "${name}"`);
      const cls = textIn(fields, 'cls') ?? name;
      const properties = readProperties(origin.exporter ? filledEntries(fields.get('params'), 'params') : fields);
      return { ...origin, group, name, cls, properties: { cls, ...properties, ...(location && { location }) } };
    });
  });
}

/** From an exporter's file, or from the coordinator's resources.yaml, which has one more level for the exporters. */
export function readResources(root: Mapping, file: string): Resource[] {
  const isCoordinators = [...root.values()]
    .flatMap(childrenOf)
    .flatMap(childrenOf)
    .some((item) => has(item, 'params'));
  if (!isCoordinators) return readGroups(root, { file });
  return [...root].flatMap(([exporter, item]) => readGroups(filledEntries(item, 'An exporter'), { file, exporter }));
}
