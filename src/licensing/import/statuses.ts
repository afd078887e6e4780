import { foldWords } from './headings.ts';

/** Any other status may mean that the buyer has lost the licence, and those are too many to list. */
const GOOD =
  /^(|new|unused|used|active|activated|redeemed|valid|enabled|available|issued|sold|paid|complete|completed|delivered)$/;
const COMMONLY_BAD =
  /refund|revoke|cancel|void|expire|disable|suspend|block|banned|chargeback|dispute|fraud|inactive|invalid|deactivate|pending|failed|deleted/;

export const isGoodStatus = (cell: string): boolean => GOOD.test(foldWords(cell));

/** A column headed "State" is part of an address, unless a cell shows otherwise. */
export function holdsStatuses(heading: string, cells: readonly string[]): boolean {
  const isStatus = (word: string): boolean => word !== '' && (GOOD.test(word) || word.search(COMMONLY_BAD) === 0);
  return foldWords(heading) !== 'state' || cells.map(foldWords).some(isStatus);
}
