/** `leasehold bed import`: an inventory from other tools' files, each of which is known by its shape. */
import { stringify } from 'yaml';
import { isRefusal } from '../../basics/refusals.ts';
import { type Item, readDocument } from '../../beds/inventory/document.ts';
import { entriesOf } from '../../beds/inventory/items.ts';
import { parseInventory } from '../../beds/inventory/parse.ts';
import { messageOf } from '../run/notice.ts';
import { isJenkins, readJenkins } from './jenkins.ts';
import { labgridBeds } from './labgrid-beds.ts';
import { isPlaces, type Place, type Resource, readPlaces, readResources } from './labgrid-files.ts';
import type { ImportedBed, Note } from './reading.ts';
import { withoutSecrets } from './secrets.ts';
import { renderTemplate } from './template.ts';

interface Contents {
  readonly beds?: ImportedBed[];
  readonly places?: Place[];
  readonly resources?: Resource[];
}

/** labgrid's coordinator tags the resources of a place that is acquired. */
const rootOf = (text: string): Map<string, Item> =>
  entriesOf(readDocument(text.replaceAll('!!python/tuple', '')), 'The file');

/** A template need not be YAML until it has been rendered. */
function plainRootOf(text: string): Map<string, Item> {
  try {
    return rootOf(text);
  } catch (error) {
    if (/^(places|jenkins|unclassified):/m.test(text)) throw error;
    return new Map();
  }
}

function parseFile(file: string, text: string, note: Note): Contents {
  if (/^\s*</.test(text))
    throw new Error('This is XML. In Jenkins, export YAML from Manage Jenkins, Configuration as Code.');
  const root = plainRootOf(text);
  if (root.has('beds')) throw new Error('This is an inventory already. Publish it with "leasehold bed publish".');
  if (root.has('targets')) throw new Error("This is a test's labgrid environment. Give places and exporters' files.");
  if (isJenkins(root)) return { beds: readJenkins(root, note) };
  if (isPlaces(root)) return { places: readPlaces(root, note) };
  return { resources: readResources(rootOf(renderTemplate(text, (said) => note(`${file}: ${said}`))), file) };
}

function inventoryOf(beds: readonly ImportedBed[], note: Note): string {
  const named = new Map<string, object>();
  for (const { name: given, labels, devices } of beds) {
    const name = given.replaceAll('/', '-');
    if (name !== given) note(`${given} is now ${name}, since a bed's name has no "/".`);
    if (named.has(name))
      throw new Error(`The bed "${name}" comes twice. Give each place or resource in one file only.`);
    named.set(name, { ...(Object.keys(labels).length > 0 && { labels }), devices });
  }
  return stringify({ beds: named }, { lineWidth: 0, aliasDuplicateObjects: false });
}

/** `files` has the text of each, by its path. The result can be published as it is. */
export function importBeds(files: ReadonlyMap<string, string>, note: Note): string {
  const contents = [...files].map(([file, text]) => {
    try {
      const found = parseFile(file, text, note);
      if (Object.values(found).flat().length === 0) note(`${file} has no places, resources or lockable resources.`);
      return found;
    } catch (error) {
      throw new Error(`${file}: ${messageOf(error)}`);
    }
  });
  const places = contents.flatMap(({ places = [] }) => places);
  const resources = contents.flatMap(({ resources = [] }) => resources);
  const beds = [...labgridBeds(places, resources, note), ...contents.flatMap(({ beds = [] }) => beds)];
  if (beds.length === 0)
    throw new Error("No beds were found. Give labgrid's files, or Jenkins's configuration as code.");

  const inventory = inventoryOf(
    beds.map((bed) => withoutSecrets(bed, note)),
    note,
  );
  const parsed = parseInventory(inventory);
  if (isRefusal(parsed)) throw new Error(parsed.fields.detail?.replace(/^Line \d+: /, ''));
  return inventory;
}
