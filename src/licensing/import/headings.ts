/** Finds the row of headings, its separator, and the columns that an import reads. */
import { parse } from 'csv-parse/sync';
import type { Outcome } from '../../basics/refusals.ts';
import { refuseFile } from './problems.ts';

/** A title and notes may stand above the headings. */
const LINES_TO_HEADINGS = 20;
const DELIMITERS = [',', ';', '\t', '|'];
export const LENIENT = { relax_quotes: true, relax_column_count: true, ltrim: true, record_delimiter: '\n' };

/** Each column's usual headings, under the option that chooses another. */
const USUAL_HEADINGS = {
  code_column: /^((activation|licen[cs]e|product(?=key))?(code|key)s?|serial(number|key)?s?)$/,
  order_column: /^order(id|no|nr|number|ref|reference)?$/,
  end_column:
    /^(licen[cs]e|subscription|key|date)?(expir(es|y|ation)|ends?|valid(until|till|to|through|thru))(at|on|date)?(utc)?$/,
  email_column: /^(customer|buyer|purchaser|owner|user|billing|licensee)?e?mail(address)?$/,
};
/** Less usual headings, under which dates may be ends. */
export const HINT_OF_ENDS = /expir|valid(?!from|at)|until|renew|^end|end(s|at|date)?$/;
const STATUS_HEADING = /status$|^(licen[cs]e|code|key|order)?state$/;

export type Column = keyof typeof USUAL_HEADINGS;
export const COLUMNS = Object.keys(USUAL_HEADINGS) as Column[];
export type ColumnChoice = Readonly<Partial<Record<Column, string>>>;

export const byColumn = <Value>(value: (column: Column) => Value): Record<Column, Value> =>
  Object.fromEntries(COLUMNS.map((column) => [column, value(column)])) as Record<Column, Value>;

export interface Headings {
  readonly line: number;
  readonly delimiter: string;
  readonly names: string[];
  /** The places at which each column may be. In the headings that are found, there is at most one. */
  readonly places: Record<Column, number[]>;
  readonly statuses: number[];
}

export const foldWords = (name: string): string =>
  name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');

function placesOf(names: string[], usual: RegExp, chosen?: string): number[] {
  const fits = (name: string): boolean => (chosen === undefined ? usual.test(name) : name === foldWords(chosen));
  return names.flatMap((name, place) => (name && fits(foldWords(name)) ? place : []));
}

/** Of the ways to read the first lines, the one that gives the most headings that we know, and then the most cells. */
export function findHeadings(lines: string[], choice: ColumnChoice): Outcome<Headings> {
  const readings = lines.slice(0, LINES_TO_HEADINGS).flatMap((text, index) =>
    DELIMITERS.map((delimiter): Headings => {
      const [cells = []] = parse(text, { ...LENIENT, delimiter, skip_records_with_error: true });
      const names = cells.map((name) => name.trim());
      const places = byColumn((column) => placesOf(names, USUAL_HEADINGS[column], choice[column]));
      return { line: index + 1, delimiter, names, places, statuses: placesOf(names, STATUS_HEADING) };
    }),
  );
  const known = ({ places }: Headings): number => Object.values(places).flat().length;
  const [best] = readings
    .filter(({ places }) => places.code_column.length > 0)
    .sort((a, b) => known(b) - known(a) || b.names.length - a.names.length);
  if (!best) {
    const heading = JSON.stringify(choice.code_column ?? 'code');
    return refuseFile(`No column is headed ${heading}. Add a row of headings, or name the column with code_column.`);
  }
  for (const column of COLUMNS) {
    const [first, second] = best.places[column].map((place) => JSON.stringify(best.names[place]));
    if (second)
      return refuseFile(`Line ${best.line}: both ${first} and ${second} could be meant. Choose with ${column}.`);
    if (!first && choice[column] !== undefined) {
      return refuseFile(`Line ${best.line}: no column is headed ${JSON.stringify(choice[column])}.`);
    }
  }
  return best;
}
