/** Finds the columns of codes, order ids and statuses in a CSV file as a spreadsheet saves it. */
import { Readable } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { CsvError, type Info, parse } from 'csv-parse';
import { parse as parseAtOnce } from 'csv-parse/sync';
import { isRefusal, type Outcome } from '../../basics/refusals.ts';
import { MAX_CODES, MAX_LINE_LENGTH, MAX_LINES } from './limits.ts';
import { type Problem, refuseFile, refuseLines } from './problems.ts';
import type { OnProgress } from './progress.ts';

/** A title and notes may stand above the headings. */
const LINES_TO_HEADINGS = 20;
/** Parsed between two turns of the event loop, so that heartbeats are still answered. */
const BYTES_AT_ONCE = 32_768;

const DELIMITERS = [',', ';', '\t', '|'];
const LENIENT = { relax_quotes: true, relax_column_count: true, ltrim: true, record_delimiter: '\n' };
const CODE_HEADING = /^((activation|licen[cs]e|product(?=key))?(code|key)s?|serial(number|key)?s?)$/;
const ORDER_HEADING = /^order(id|no|nr|number|ref|reference)?$/;
const STATUS_HEADING = /status$|^(licen[cs]e|code|key|order)?state$/;

interface ColumnChoice {
  readonly code_column?: string;
  readonly order_column?: string;
}

interface SheetRow {
  readonly line: number;
  readonly code: string;
  /** Empty where there is none. */
  readonly order: string;
  /** One for each column of statuses, with no case, spaces or signs. */
  readonly statuses: string[];
}

export interface Sheet {
  readonly rows: SheetRow[];
  readonly problems: Problem[];
  readonly code_column: string;
  readonly order_column: string | null;
  readonly ignored_columns: string[];
}

interface Headings {
  readonly line: number;
  readonly delimiter: string;
  readonly names: string[];
  /** The places of the columns that may hold codes, order ids and statuses. */
  readonly codes: number[];
  readonly orders: number[];
  readonly statuses: number[];
}

const foldWords = (name: string): string =>
  name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');

function placesOf(names: string[], usual: RegExp, chosen?: string): number[] {
  const fits = (name: string): boolean => (chosen === undefined ? usual.test(name) : name === foldWords(chosen));
  return names.flatMap((name, place) => (name && fits(foldWords(name)) ? place : []));
}

/** Of the ways to read the first lines, the one that gives the most headings that we know, and then the most cells. */
function findHeadings(lines: string[], choice: ColumnChoice): Outcome<Headings> {
  const readings = lines.slice(0, LINES_TO_HEADINGS).flatMap((text, index) =>
    DELIMITERS.map((delimiter): Headings => {
      const [cells = []] = parseAtOnce(text, { ...LENIENT, delimiter, skip_records_with_error: true });
      const names = cells.map((name) => name.trim());
      const codes = placesOf(names, CODE_HEADING, choice.code_column);
      const orders = placesOf(names, ORDER_HEADING, choice.order_column);
      return { line: index + 1, delimiter, names, codes, orders, statuses: placesOf(names, STATUS_HEADING) };
    }),
  );
  const known = ({ codes, orders }: Headings): number => codes.length + orders.length;
  const [best] = readings
    .filter(({ codes }) => codes.length > 0)
    .sort((a, b) => known(b) - known(a) || b.names.length - a.names.length);
  if (!best) {
    const heading = JSON.stringify(choice.code_column ?? 'code');
    return refuseFile(`No column is headed ${heading}. Add a row of headings, or name the column with code_column.`);
  }
  for (const [option, places] of Object.entries({ code_column: best.codes, order_column: best.orders })) {
    if (places.length <= 1) continue;
    const [first, second] = places.map((place) => JSON.stringify(best.names[place]));
    return refuseFile(`Line ${best.line}: both ${first} and ${second} could be meant. Choose with ${option}.`);
  }
  if (choice.order_column === undefined || best.orders.length > 0) return best;
  return refuseFile(`Line ${best.line}: no column is headed ${JSON.stringify(choice.order_column)}.`);
}

async function* inPieces(bytes: Buffer, progress: OnProgress): AsyncGenerator<Buffer> {
  for (let start = 0; start < bytes.length; start += BYTES_AT_ONCE) {
    progress(start / bytes.length);
    yield bytes.subarray(start, start + BYTES_AT_ONCE);
    await nextTurn();
  }
}

async function readRows(
  lines: string[],
  headings: Headings,
  progress: OnProgress,
): Promise<Outcome<Pick<Sheet, 'rows' | 'problems'>>> {
  const { delimiter, names } = headings;
  const [code = -1, order = -1] = [headings.codes[0], headings.orders[0]];
  const source = Readable.from(inPieces(Buffer.from(lines.slice(headings.line).join('\n')), progress));
  const records: AsyncIterable<{ record: string[]; info: Info }> = source.pipe(
    parse({ ...LENIENT, delimiter, info: true, max_record_size: MAX_LINE_LENGTH }),
  );
  const rows: SheetRow[] = [];
  const problems: Problem[] = [];
  let line = headings.line + 1;
  try {
    for await (const { record, info } of records) {
      const cells = record.map((cell) => cell.trim());
      const statuses = headings.statuses.map((place) => foldWords(cells[place] ?? ''));
      if (cells.slice(names.length).some(Boolean))
        problems.push({ line, text: 'it has more cells than there are headings.' });
      else if (cells.some(Boolean)) rows.push({ line, code: cells[code] ?? '', order: cells[order] ?? '', statuses });
      if (rows.length > MAX_CODES) return refuseFile(`A file can hold ${MAX_CODES} codes at most. Split it.`);
      line = headings.line + info.lines + 1;
    }
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    problems.push({ line, text: 'a quotation mark opens a cell here, and nothing closes it.' });
  } finally {
    source.destroy();
  }
  return { rows, problems };
}

export async function readSheet(
  text: string,
  choice: ColumnChoice,
  progress: OnProgress = () => {},
): Promise<Outcome<Sheet>> {
  const lines = text.split(/\r\n|\n|\r/, MAX_LINES + 1);
  if (lines.length > MAX_LINES) return refuseFile(`A file can have ${MAX_LINES} lines at most, empty ones included.`);
  const tooLong = lines.flatMap(({ length }, index) =>
    length > MAX_LINE_LENGTH ? { line: index + 1, text: `it is longer than ${MAX_LINE_LENGTH} characters.` } : [],
  );
  const headings = refuseLines(tooLong) ?? findHeadings(lines, choice);
  if (isRefusal(headings)) return headings;
  const body = await readRows(lines, headings, progress);
  if (isRefusal(body)) return body;
  if (body.rows.length + body.problems.length === 0) return refuseFile('There is no code below the headings.');
  const { names, codes, orders, statuses } = headings;
  const read = new Set([...codes, ...orders, ...statuses]);
  return {
    ...body,
    code_column: names[codes[0] ?? -1] ?? '',
    order_column: names[orders[0] ?? -1] ?? null,
    ignored_columns: names.filter((name, place) => name && !read.has(place)),
  };
}
