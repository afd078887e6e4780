/** The actions that change nothing. */
import Type from 'typebox';
import { DEFAULT_PAGE_SIZE } from '../../db/pages.ts';
import { PAGING } from '../../http/schemas.ts';
import type { Run } from '../../reservations/runs.ts';
import { type Inventory, type Labels, matching, prefixOf } from '../inventory/bed.ts';
import { refuseUnknown, standings, withStatus } from '../standing.ts';
import { bedInWords, counted, labelsInWords, ON_RECORD } from '../wording.ts';
import { type BedAction, BedName, bedAction, type Given, invalid, Need, type Report } from './action.ts';
import { whyNothingMatches } from './no-match.ts';

interface Query {
  readonly need?: Labels;
  readonly limit?: number;
  readonly cursor?: string;
}

interface Found {
  readonly total: number;
  /** How many were on earlier pages. */
  readonly skipped: number;
  readonly names: string[];
}

/** The user's own beds come first, so that an owner finds them on the first page of a large lab. */
function find({ need = {}, limit = DEFAULT_PAGE_SIZE, cursor }: Query, { inventory, owned }: Given): Found {
  const all = [...new Set([...owned, ...matching(inventory, need).map(({ name }) => name)])];
  const skipped = cursor === undefined ? 0 : all.indexOf(cursor) + 1;
  return { total: all.length, skipped, names: all.slice(skipped, skipped + limit) };
}

function headline(need: Labels, { total, skipped, names }: Found, free: number): string {
  const labels = labelsInWords(need);
  const found = `Found ${counted(total, 'bed')}${labels && ` with ${labels}`}`;
  const shown = names.length < total ? `. These are numbers ${skipped + 1} to ${skipped + names.length}` : '';
  return `${found}${shown}, of which ${free} ${free === 1 ? 'is' : 'are'} free.`;
}

function survey(names: readonly string[], inventory: Inventory, { lease_context }: Run): Report {
  const standingOf = standings(lease_context);
  return {
    beds: names.map((name) => withStatus(name, inventory, standingOf(name))),
    conclusion: [...names.map((name) => bedInWords(name, inventory, standingOf(name))), ON_RECORD].join('\n'),
  };
}

export const search: BedAction = bedAction({
  summary: 'Find beds by their labels, and see who is on them',
  fields: { need: Type.Optional(Need), ...PAGING },
  refusals: [],
  wantsOwned: ({ need = {} }) => Object.keys(need).length === 0,
  script(query, given) {
    const { names, skipped } = find(query, given);
    if (query.cursor !== undefined && skipped === 0) return invalid('cursor is not among these beds. Search again.');
    return { prefixes: names.map(prefixOf), readOnly: true, intend: () => ({ requests: [] }) };
  },
  report(query, given, run) {
    const { need = {} } = query;
    const found = find(query, given);
    if (found.total === 0) return { beds: [], conclusion: whyNothingMatches(given.inventory, need), next_cursor: null };
    const { beds, conclusion } = survey(found.names, given.inventory, run);
    return {
      beds,
      conclusion: `${headline(need, found, beds.filter(({ state }) => state === 'free').length)}\n${conclusion}`,
      next_cursor: found.skipped + beds.length < found.total ? found.names.at(-1) : null,
    };
  },
});

export const facts: BedAction = bedAction({
  summary: "Show a bed's properties, its holders and whether it has an owner",
  fields: { bed: BedName },
  refusals: ['bed_not_found'],
  script: ({ bed }, { inventory }) => ({
    prefixes: [prefixOf(bed)],
    readOnly: true,
    intend: (context) => refuseUnknown(bed, inventory, standings(context)(bed)) ?? { requests: [] },
  }),
  report: ({ bed }, { inventory }, run) => survey([bed], inventory, run),
});
