/** What a person types into the board's search box. Letter case is ignored. */
import { isRefusal } from '../../basics/refusals.ts';
import type { Bed } from '../inventory/bed.ts';
import { parseSelector, selects } from '../selectors.ts';

type Searched = Pick<Bed, 'name' | 'labels'>;

function lowered({ name, labels }: Searched): Searched {
  const entries = Object.entries(labels).map((entry) => entry.map((text) => text.toLowerCase()));
  return { name: name.toLowerCase(), labels: Object.fromEntries(entries) };
}

/** A term is a selector, or a part of a bed's name or of a label's value. */
function testFor(term: string): (bed: Searched) => boolean {
  const selector = parseSelector(term);
  return ({ name, labels }) =>
    [name, ...Object.values(labels)].some((text) => text.includes(term)) ||
    (!isRefusal(selector) && selects(selector, labels));
}

/** The names of the beds that fit the whole text as one term or, if none does, that fit each of its words. */
export function fitting(beds: readonly Searched[], text: string): string[] {
  const words = text.toLowerCase().match(/\S+/g) ?? [];
  if (words.length === 0) return beds.map(({ name }) => name);
  const searched = beds.map((bed) => ({ name: bed.name, bed: lowered(bed) }));
  const fitAll = (terms: readonly string[]): string[] => {
    const tests = [...new Set(terms)].map(testFor);
    return searched.filter(({ bed }) => tests.every((fits) => fits(bed))).map(({ name }) => name);
  };
  const whole = fitAll([words.join(' ')]);
  return whole.length > 0 ? whole : fitAll(words);
}
