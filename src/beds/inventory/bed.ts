/** A bed as the inventory describes it. */

import Type, { type Static } from 'typebox';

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
