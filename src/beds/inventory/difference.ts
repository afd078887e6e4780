import { isDeepStrictEqual } from 'node:util';
import Type, { type Static } from 'typebox';
import type { Bed, Inventory } from './bed.ts';

export const Difference = Type.Object({
  added: Type.Array(Type.String()),
  removed: Type.Array(Type.String()),
  changed: Type.Array(Type.Object({ name: Type.String(), changes: Type.Array(Type.String()) })),
});
export type Difference = Static<typeof Difference>;

/** Each fact about a bed, under the words that name it. Null is a fact that has no value. */
function factsOf({ name: _, labels, devices, addresses, ...care }: Bed): Map<string, unknown> {
  const facts = new Map<string, unknown>(Object.entries(care));
  for (const [name, value] of Object.entries(labels)) facts.set(`label ${name}`, value);
  for (const [device, properties] of Object.entries(devices)) {
    facts.set(`device ${device}`, null);
    for (const [name, value] of Object.entries(properties)) facts.set(`${name} of device ${device}`, value);
  }
  for (const address of addresses) facts.set(`address ${address}`, null);
  return facts;
}

function changesBetween(oldBed: Bed, newBed: Bed): string[] {
  const before = factsOf(oldBed);
  const after = factsOf(newBed);
  return [...new Set([...before.keys(), ...after.keys()])].flatMap((fact) => {
    const [was, is] = [before.get(fact), after.get(fact)];
    if (isDeepStrictEqual(was, is)) return [];
    if (is === undefined) return [`${fact} removed`];
    if (was === undefined) return [is === null ? `${fact} added` : `${fact} added: ${JSON.stringify(is)}`];
    return [`${fact}: ${JSON.stringify(was)} -> ${JSON.stringify(is)}`];
  });
}

export function differenceBetween(before: Inventory, after: Inventory): Difference {
  const changed = [...after.beds.values()].flatMap((bed) => {
    const old = before.beds.get(bed.name);
    const changes = old ? changesBetween(old, bed) : [];
    return changes.length > 0 ? [{ name: bed.name, changes }] : [];
  });
  return {
    added: [...after.beds.keys()].filter((name) => !before.beds.has(name)),
    removed: [...before.beds.keys()].filter((name) => !after.beds.has(name)),
    changed,
  };
}
