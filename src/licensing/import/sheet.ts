/** Reads the rows of a CSV file as a spreadsheet saves it. */
import { Readable } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { CsvError, type Info, parse } from 'csv-parse';
import { isRefusal, type Outcome } from '../../basics/refusals.ts';
import { isDate } from './dates.ts';
import {
  byColumn,
  type Column,
  type ColumnChoice,
  findHeadings,
  foldWords,
  type Headings,
  HINT_OF_ENDS,
  LENIENT,
} from './headings.ts';
import { MAX_CODES, MAX_LINE_LENGTH, MAX_LINES } from './limits.ts';
import { type Problem, refuseFile, refuseLines } from './problems.ts';
import type { OnProgress } from './progress.ts';
import { holdsStatuses, isGoodStatus } from './statuses.ts';

/** Parsed between two turns of the event loop, so that heartbeats are still answered. */
const BYTES_AT_ONCE = 32_768;
const UNCLOSED_QUOTE = 'a quotation mark opens a cell here, and nothing on this row closes it.';

interface Row {
  readonly line: number;
  readonly cells: string[];
}

export interface SheetRow {
  readonly line: number;
  /** Empty where the file has no such column. */
  readonly cells: Record<Column, string>;
  /** The heading of a status that does not say that the code is good. */
  readonly doubtedBy: string | undefined;
}

export interface Sheet {
  readonly rows: SheetRow[];
  readonly problems: Problem[];
  readonly headings: Record<Column, string | null>;
  readonly ignored_columns: string[];
}

async function* inPieces(bytes: Buffer, progress: OnProgress): AsyncGenerator<Buffer> {
  for (let start = 0; start < bytes.length; start += BYTES_AT_ONCE) {
    progress(start / bytes.length);
    yield bytes.subarray(start, start + BYTES_AT_ONCE);
    await nextTurn();
  }
}

/**
 * A stray quotation mark runs on to the next one, and takes the rows between for the lines of one cell. It shows in that
 * the cell is not closed as a spreadsheet would close it, or that one of its later lines reads as a row.
 */
function swallowsRows(record: string[], lines: string[], { delimiter, names, places }: Headings): boolean {
  const [place = 0] = places.code_column;
  const isRow = (line: string): boolean => {
    const cells = line.split(delimiter);
    const cell = cells[place]?.trim() ?? '';
    const likeCode = /^\S{8,}$/.test(cell) && (/\d/.test(cell) || cell.length === record[place]?.length);
    return likeCode && cells.length >= Math.min(names.length, 2);
  };
  const text = lines.join('\n');
  const isClosed = (cell: string): boolean => !cell.includes('\n') || text.includes(`"${cell.replaceAll('"', '""')}"`);
  const firstCell = record.findIndex((cell) => cell.includes('\n'));
  // A code that follows the cell stands on its last line by right.
  return (
    !record.every(isClosed) || lines.slice(1, firstCell < place ? -1 : undefined).some(isRow) || firstCell === place
  );
}

async function readRows(
  lines: string[],
  headings: Headings,
  progress: OnProgress,
): Promise<Outcome<{ rows: Row[]; problems: Problem[] }>> {
  const { delimiter, names } = headings;
  const source = Readable.from(inPieces(Buffer.from(lines.slice(headings.line).join('\n')), progress));
  const records: AsyncIterable<{ record: string[]; info: Info }> = source.pipe(
    parse({ ...LENIENT, delimiter, info: true, max_record_size: MAX_LINE_LENGTH }),
  );
  const rows: Row[] = [];
  const problems: Problem[] = [];
  let line = headings.line + 1;
  try {
    for await (const { record, info } of records) {
      const cells = record.map((cell) => cell.trim());
      const lastLine = headings.line + info.lines;
      if (lastLine > line && swallowsRows(record, lines.slice(line - 1, lastLine), headings))
        problems.push({ line, text: UNCLOSED_QUOTE });
      else if (cells.slice(names.length).some(Boolean))
        problems.push({ line, text: 'it has more cells than there are headings.' });
      else if (cells.some(Boolean)) rows.push({ line, cells });
      if (rows.length > MAX_CODES) return refuseFile(`A file can hold ${MAX_CODES} codes at most. Split it.`);
      line = lastLine + 1;
    }
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    problems.push({ line, text: UNCLOSED_QUOTE });
  } finally {
    source.destroy();
  }
  return { rows, problems };
}

/** To ignore a column of ends would give each licence a whole new term. */
function findUnreadEnds(rows: Row[], { line, names, places }: Headings): Problem[] {
  if (places.end_column.length > 0) return [];
  const name = names.find(
    (each, place) => HINT_OF_ENDS.test(foldWords(each)) && rows.some(({ cells }) => isDate(cells[place] ?? '')),
  );
  const fix = 'If so, choose it with end_column. If not, remove it.';
  return name ? [{ line, text: `the dates under ${JSON.stringify(name)} may be the licences' ends. ${fix}` }] : [];
}

function pickColumns(rows: Row[], { names, places, statuses: candidates }: Headings): Omit<Sheet, 'problems'> {
  const cellsAt = (place: number): string[] => rows.map(({ cells }) => cells[place] ?? '');
  const statuses = candidates.filter((place) => holdsStatuses(names[place] ?? '', cellsAt(place)));
  const read = new Set([...Object.values(places).flat(), ...statuses]);
  return {
    rows: rows.map(({ line, cells }) => ({
      line,
      cells: byColumn((column) => cells[places[column][0] ?? -1] ?? ''),
      doubtedBy: names[statuses.find((place) => !isGoodStatus(cells[place] ?? '')) ?? -1],
    })),
    headings: byColumn((column) => names[places[column][0] ?? -1] ?? null),
    ignored_columns: names.filter((name, place) => name && !read.has(place)),
  };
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
  return { ...pickColumns(body.rows, headings), problems: [...findUnreadEnds(body.rows, headings), ...body.problems] };
}
