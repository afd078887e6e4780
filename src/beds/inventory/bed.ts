/** A bed as the inventory describes it, and the keys that stand for it. */

import Type, { type Static } from 'typebox';

export const BED_SPACE = 'bed/';

export const Labels = Type.Record(Type.String(), Type.String());
export type Labels = Static<typeof Labels>;

const CareJob = Type.Object({ executor: Type.String(), timeout_seconds: Type.Integer() });
export type CareJob = Static<typeof CareJob>;

const Care = Type.Object({
  cleanup: Type.Optional(CareJob),
  check: Type.Optional(Type.Object({ ...CareJob.properties, every_seconds: Type.Integer() })),
  reclaim_after_seconds: Type.Optional(Type.Integer()),
});
/** `access` is shown to admins alone: members do not learn each other's names. */
export type Care = Static<typeof Care> & { readonly access?: string[] };

export const Bed = Type.Object({
  name: Type.String(),
  labels: Labels,
  devices: Type.Record(Type.String(), Type.Record(Type.String(), Type.Unknown()), {
    description: 'The properties of each device: text, or lists and mappings of text',
  }),
  addresses: Type.Array(Type.String()),
  ...Care.properties,
});
export type Bed = Static<typeof Bed> & Care;

export interface Inventory {
  /** 0 until one is published. */
  readonly version: number;
  /** By name, in the file's order. */
  readonly beds: ReadonlyMap<string, Bed>;
}

export function inventoryOf(version: number, beds: readonly Bed[]): Inventory {
  return { version, beds: new Map(beds.map((bed) => [bed.name, bed])) };
}

export const prefixOf = (bed: string): string => `${BED_SPACE}${bed}/`;
export const deviceKey = (bed: string, device: string): string => `${prefixOf(bed)}device/${device}`;
export const addressKey = (bed: string, address: string): string => `${prefixOf(bed)}address/${address}`;

export function keysOfBed({ name, devices, addresses }: Bed): string[] {
  return [
    ...Object.keys(devices).map((device) => deviceKey(name, device)),
    ...addresses.map((address) => addressKey(name, address)),
  ];
}

export function countKeys({ devices, addresses }: Pick<Bed, 'devices' | 'addresses'>): number {
  return Object.keys(devices).length + addresses.length;
}

/** The bed under which a key or a prefix lies, if any. */
export function bedOf(key: string): string | undefined {
  const end = key.indexOf('/', BED_SPACE.length);
  return key.startsWith(BED_SPACE) && end > 0 ? key.slice(BED_SPACE.length, end) : undefined;
}

/** The beds under which these keys lie, each once. */
export function bedsOf(keys: Iterable<string>): string[] {
  return [...new Set([...keys].flatMap((key) => bedOf(key) ?? []))];
}

/** The device or the address that a bed's key stands for. */
export function partOf(key: string): string {
  return key.replace(/^bed\/[^/]+\/((device|address)\/)?/, '');
}
