/** The actions that change nothing. */
import Type from 'typebox';
import { invalid, isRefusal, type Outcome } from '../../basics/refusals.ts';
import { DEFAULT_PAGE_SIZE } from '../../db/pages.ts';
import { PAGING } from '../../http/schemas.ts';
import { readContext } from '../../reservations/context/context.ts';
import type { Run } from '../../reservations/runs.ts';
import type { Inventory, Labels } from '../inventory/bed.ts';
import { prefixOf } from '../inventory/bed-keys.ts';
import { matching, parseSelectors, type Selector, selectorInWords, selectorOf } from '../selectors.ts';
import { contextByBed, refuseUnknown, withStatus } from '../status.ts';
import { bedInWords, counted, ON_RECORD } from '../wording.ts';
import { type ActionInput, BedName, type BedReport, bedAction, loadBed, Need, SelectorText } from './action.ts';
import { whyNothingMatches } from './no-match.ts';

interface Query {
  readonly need?: Labels;
  readonly match?: string[];
  readonly limit?: number;
  readonly cursor?: string;
}

interface Found {
  readonly selectors: readonly Selector[];
  readonly total: number;
  /** How many were on earlier pages. */
  readonly skipped: number;
  readonly names: string[];
}

/** The beds that an acquire with the same fields would choose among. */
function selectorsIn({ need, match }: Query): Outcome<Selector[]> {
  const selectors = parseSelectors(match ?? []);
  return isRefusal(selectors) || (match && !need) ? selectors : [selectorOf(need ?? {}), ...selectors];
}

/** The user's own beds come first, so that an owner finds them on the first page of a large lab. */
function find({ parameters, inventory, owned }: ActionInput<Query>): Found {
  const { limit = DEFAULT_PAGE_SIZE, cursor } = parameters;
  const parsed = selectorsIn(parameters);
  const selectors = isRefusal(parsed) ? [] : parsed;
  const all = [...new Set([...owned, ...matching(inventory, ...selectors).map(({ name }) => name)])];
  const skipped = cursor === undefined ? 0 : all.indexOf(cursor) + 1;
  return { selectors, total: all.length, skipped, names: all.slice(skipped, skipped + limit) };
}

function headline({ selectors, total, skipped, names }: Found, free: number): string {
  const labels = selectors.map(selectorInWords).join(' or with ');
  const found = `Found ${counted(total, 'bed')}${labels && ` with ${labels}`}`;
  const shown = names.length < total ? `. These are numbers ${skipped + 1} to ${skipped + names.length}` : '';
  return `${found}${shown}, of which ${free} ${free === 1 ? 'is' : 'are'} free.`;
}

function describeBeds(names: readonly string[], inventory: Inventory, { lease_context }: Run): BedReport {
  const contextOf = contextByBed(lease_context);
  return {
    beds: names.map((name) => withStatus(name, inventory, contextOf(name))),
    conclusion: [...names.map((name) => bedInWords(name, inventory, contextOf(name))), ON_RECORD].join('\n'),
  };
}

export const search = bedAction({
  summary: 'Find beds by their labels, and see who is on them',
  fields: {
    need: Type.Optional(Need),
    match: Type.Optional(Type.Array(SelectorText, { minItems: 1, maxItems: 100, description: 'A bed must fit one' })),
    ...PAGING,
  },
  refusals: [],
  readOnly: true,
  needsOwned: ({ need = {}, match }) => Object.keys(need).length === 0 && !match,
  load(input, sql, actor) {
    const selectors = selectorsIn(input.parameters);
    if (isRefusal(selectors)) return selectors;
    const { names, skipped } = find(input);
    const isUnknownCursor = input.parameters.cursor !== undefined && skipped === 0;
    if (isUnknownCursor) return invalid('cursor is not among these beds. Search again.');
    return readContext(sql, actor, { prefixes: names.map(prefixOf) });
  },
  requests: () => [],
  report(input, run) {
    const found = find(input);
    if (found.total === 0) {
      const causes = found.selectors.map((selector) => whyNothingMatches(input.inventory, selector));
      return { beds: [], conclusion: [...new Set(causes)].join('\n'), next_cursor: null };
    }
    const { beds, conclusion } = describeBeds(found.names, input.inventory, run);
    return {
      beds,
      conclusion: `${headline(found, beds.filter(({ state }) => state === 'free').length)}\n${conclusion}`,
      next_cursor: found.skipped + beds.length < found.total ? found.names.at(-1) : null,
    };
  },
});

export const facts = bedAction({
  summary: "Show a bed's properties, its holders and whether it has an owner",
  fields: { bed: BedName },
  refusals: ['bed_not_found'],
  readOnly: true,
  load: loadBed,
  requests: ({ parameters: { bed }, inventory }, context) => refuseUnknown(bed, inventory, context) ?? [],
  report: ({ parameters: { bed }, inventory }, run) => describeBeds([bed], inventory, run),
});
