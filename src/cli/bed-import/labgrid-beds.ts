/** Makes a bed of each labgrid place, with a device for each resource that it matches. */
import { resolve, sep } from 'node:path';
import { listed } from '../../beds/wording.ts';
import type { Match, Place, Resource } from './labgrid-files.ts';
import { type ImportedBed, type Note, ONLY_DEVICE } from './reading.ts';

const isLiteral = (pattern: string): boolean => !/[*?[]/.test(pattern);

/** As Python's fnmatchcase. */
function glob(pattern: string): (text: string) => boolean {
  if (isLiteral(pattern)) return (text) => text === pattern;
  const source = pattern.replace(/\[(!?)(\]?[^\]]*)\]|[^\w]/g, (piece, not, set) => {
    if (set) return `[${not && '^'}${set.replace(/[\\\]^]/g, '\\$&')}]`;
    return { '*': '.*', '?': '.' }[piece] ?? piece.replace(/./gs, '\\$&');
  });
  const expression = new RegExp(`^${source}$`, 's');
  return (text) => expression.test(text);
}

/** A place sees a local resource under the class that its exporter gives it on the network. */
function classesOf({ cls }: Resource): string[] {
  return [cls, `Network${cls}`, `Remote${cls}`, ...(cls.endsWith('SerialPort') ? ['NetworkSerialPort'] : [])];
}

/** A file is taken to be an exporter's if it, or its directory, has that exporter's name. */
function withExporters(resources: readonly Resource[], places: readonly Place[]): Resource[] {
  const named = new Set(places.flatMap(({ matches }) => matches.map(({ exporter }) => exporter)));
  const exporterOf = (file: string): string | undefined =>
    resolve(file)
      .replace(/\.ya?ml$/i, '')
      .split(sep)
      .slice(-2)
      .findLast((name) => named.has(name));
  return resources.map((resource) => ({ ...resource, exporter: resource.exporter ?? exporterOf(resource.file) }));
}

function resourcesFor(match: Match, resources: readonly Resource[]): Resource[] {
  const [exporter, group, cls, name] = [glob(match.exporter), glob(match.group), glob(match.cls), glob(match.name)];
  const found = resources.filter((each) => group(each.group) && name(each.name) && classesOf(each).some(cls));
  const certain = found.filter((each) => each.exporter !== undefined && exporter(each.exporter));
  const possible = found.filter((each) => each.exporter === undefined);
  if (match.exporter === '*') return [...certain, ...possible];
  const files = [...new Set(possible.map(({ file }) => file))];
  if (certain.length > 0 || files.length <= 1) return certain.length > 0 ? certain : possible;
  throw new Error(
    `The group "${match.group}" is in ${listed(files)}, and a place wants that of "${match.exporter}". ` +
      'Name each file after its exporter, as in host-1.yaml.',
  );
}

interface Device {
  readonly resource: Resource;
  readonly match: Match;
}

/** Of several matches for a resource, the first counts. */
function devicesOf({ name, matches }: Place, resources: readonly Resource[], note: Note): Device[] {
  const devices = new Map<Resource, Device>();
  for (const match of matches) {
    const found = resourcesFor(match, resources);
    if (found.length === 0) note(`${name}: no file has a resource for ${match.exporter}/${match.group}/${match.cls}.`);
    for (const resource of found) if (!devices.has(resource)) devices.set(resource, { resource, match });
  }
  return [...devices.values()];
}

function bedOf({ name, tags }: Place, devices: readonly Device[]): ImportedBed {
  const named = new Map<string, Record<string, unknown>>();
  for (const { resource, match } of devices) {
    const wanted = (match.rename ?? resource.name).replaceAll('/', '-');
    let free = wanted;
    for (let number = 2; named.has(free); number++) free = `${wanted}-${number}`;
    const exporter = resource.exporter ?? (isLiteral(match.exporter) ? match.exporter : undefined);
    named.set(free, { ...resource.properties, ...(exporter && { exporter }) });
  }
  return { name, labels: tags, devices: named.size > 0 ? Object.fromEntries(named) : { [ONLY_DEVICE]: {} } };
}

export function labgridBeds(given: readonly Place[], exported: readonly Resource[], note: Note): ImportedBed[] {
  const resources = withExporters(exported, given);
  const groups = given.length > 0 ? [] : [...new Set(resources.map(({ group }) => group))];
  if (groups.length > 0) note('No places were given, so each group of resources is a bed.');
  const forGroup = (group: string): Place => ({
    name: group,
    tags: {},
    matches: [{ exporter: '*', group, cls: '*', name: '*' }],
  });

  const users = new Map<Resource, string[]>(resources.map((resource) => [resource, []]));
  const beds = [...given, ...groups.map(forGroup)].map((place) => {
    const devices = devicesOf(place, resources, note);
    for (const { resource } of devices) users.get(resource)?.push(place.name);
    return bedOf(place, devices);
  });
  for (const [{ file, group, name }, places] of users) {
    if (places.length === 0) note(`${file}: ${group}/${name} is left out, since no place matches it.`);
    if (places.length > 1)
      note(`${listed(places)} share ${group}/${name}, but as beds they can be held at the same time.`);
  }
  return beds;
}
