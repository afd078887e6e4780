/** Turns an inventory file into beds, or names the line of its first mistake. */

import { invalid, type Outcome } from '../../basics/refusals.ts';
import type { Bed, Labels } from './bed.ts';
import { countKeys } from './bed-keys.ts';
import { type Item, readDocument } from './document.ts';
import { BED_FIELDS, MAX_KEYS_IN_BED, MAX_LABEL_LENGTH, MAX_LABELS, MAX_NAME_LENGTH } from './fields.ts';
import { entriesOf, fieldsOf, textOf } from './items.ts';
import { readCare } from './parse-care.ts';
import { InventoryError } from './syntax.ts';

export const MAX_INVENTORY_BYTES: number = 4 * 1024 * 1024;
const MAX_BEDS = 10_000;
const OF_OTHER_TOOLS = ['places', 'jenkins', 'unclassified'];

function checkName(name: string, line: number, what: string, forbidden: string): void {
  const problems: [found: boolean, problem: string][] = [
    [name === '', 'is empty'],
    [[...name].length > MAX_NAME_LENGTH, `is longer than ${MAX_NAME_LENGTH} characters`],
    [/\p{Cc}/u.test(name), 'holds a control character'],
    [/(^|\/)\s|\s($|\/)/.test(name), 'has a space at one end'],
    [name.includes(forbidden), `must not hold "${forbidden}"`],
    [/^\/|\/$/.test(name), 'has a "/" at one end'],
    [name === '__proto__', 'is reserved'],
  ];
  const problem = problems.find(([found]) => found)?.[1];
  if (problem)
    throw new InventoryError(line, `The ${what} ${JSON.stringify(name.slice(0, MAX_NAME_LENGTH))} ${problem}.`);
}

function readLabels(item: Item | undefined): Labels {
  const labels = [...entriesOf(item, 'labels')].map(([name, value], index) => {
    if (index === MAX_LABELS) throw new InventoryError(value.line, `A bed has at most ${MAX_LABELS} labels.`);
    checkName(name, value.line, 'label name', '=');
    const text = textOf(value, `The label "${name}"`);
    if (text.length <= MAX_LABEL_LENGTH) return [name, text];
    throw new InventoryError(value.line, `The label "${name}" is longer than ${MAX_LABEL_LENGTH} characters.`);
  });
  return Object.fromEntries(labels);
}

export function readProperties(entries: Map<string, Item>): Record<string, unknown> {
  const plain = ({ content }: Item): unknown => {
    if (typeof content === 'string') return content;
    return Array.isArray(content) ? content.map(plain) : readProperties(content);
  };
  return Object.fromEntries([...entries].map(([name, item]) => [name, plain(item)]));
}

function readDevices(item: Item | undefined): Bed['devices'] {
  const devices = [...entriesOf(item, 'devices')].map(([name, device]) => {
    checkName(name, device.line, 'device name', '/');
    return [name, readProperties(entriesOf(device, `The device "${name}"`))];
  });
  return Object.fromEntries(devices);
}

function readAddresses(item: Item | undefined): string[] {
  if (item === undefined || item.content === '') return [];
  if (!Array.isArray(item.content))
    throw new InventoryError(item.line, 'addresses must be a list, such as [192.0.2.20].');
  const addresses = new Set<string>();
  for (const each of item.content) {
    const address = textOf(each, 'An address');
    checkName(address, each.line, 'address', '//');
    if (addresses.has(address)) throw new InventoryError(each.line, `The address "${address}" is given twice.`);
    addresses.add(address);
  }
  return [...addresses];
}

function readBed([name, item]: [string, Item], index: number): Bed {
  if (index === MAX_BEDS) throw new InventoryError(item.line, `An inventory has at most ${MAX_BEDS} beds.`);
  checkName(name, item.line, 'bed name', '/');
  const fields = fieldsOf(item, `The bed "${name}"`, Object.keys(BED_FIELDS));
  const labels = readLabels(fields.get('labels'));
  const devices = readDevices(fields.get('devices'));
  const addresses = readAddresses(fields.get('addresses'));
  const keyCount = countKeys({ devices, addresses });
  if (keyCount > 0 && keyCount <= MAX_KEYS_IN_BED) return { name, labels, devices, addresses, ...readCare(fields) };
  throw new InventoryError(
    item.line,
    `The bed "${name}" must have 1 to ${MAX_KEYS_IN_BED} devices and addresses in all.`,
  );
}

export function parseInventory(text: string): Outcome<Bed[]> {
  try {
    const root = readDocument(text);
    if (OF_OTHER_TOOLS.some((name) => entriesOf(root, 'The inventory').has(name)))
      throw new InventoryError(
        root.line,
        'This is a file of labgrid or Jenkins. Convert it with "leasehold bed import".',
      );
    // A field that begins with `x-` or `.` is a place to keep anchors, as in Compose and GitLab files.
    const beds = fieldsOf(root, 'The inventory', ['beds'], /^(x-|\.)/).get('beds');
    // A file that was cut short must not remove every bed.
    if (!beds?.content)
      throw new InventoryError(beds?.line ?? root.line, 'No beds are listed. To have none, write "beds: {}".');
    return [...entriesOf(beds, 'beds')].map(readBed);
  } catch (error) {
    if (error instanceof InventoryError) return invalid(error.message);
    throw error;
  }
}
