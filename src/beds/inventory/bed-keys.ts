/** The keys that stand for a bed. */
import type { Bed } from './bed.ts';

export const BED_SPACE = 'bed/';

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
