/** What can be known of a file's codes without the database. */

import type { Outcome } from '../../basics/refusals.ts';
import { NAME_PATTERN } from '../../http/schemas.ts';
import { isAddress, tidyAddress } from '../../mail/address.ts';
import { foldCode } from '../codes/format.ts';
import { isDate, readEndCell } from './dates.ts';
import { findLostZeros, findMangled, unwrap } from './mangling.ts';
import { type Problem, refuseLines } from './problems.ts';
import type { Sheet, SheetRow } from './sheet.ts';

const MAX_LENGTH = 255;
const MIN_UNGUESSABLE_LENGTH = 12;
const NAME = new RegExp(NAME_PATTERN, 'u');
/** Signs of two cells run together, of a formula, or of text that was once decoded wrongly. */
const NOT_IN_A_CODE = /[\p{Cc},;|"\uFFFD]|^=/u;
const GUESSABLE = 'so it could be guessed. To import it all the same, set allow_guessable.';

export interface ImportedCode {
  readonly line: number;
  readonly code: string;
  readonly folded: string;
  readonly order: string | null;
  readonly email: string | null;
  /** Undefined or null where the product decides. */
  readonly end?: string | null;
  readonly endProblem?: string;
  readonly doubtedBy: SheetRow['doubtedBy'];
}

function problemOf({ code, folded, order, email, endProblem }: ImportedCode): string | undefined {
  if (folded === '') return 'it has no code.';
  if (Math.max(code.length, folded.length, order?.length ?? 0) > MAX_LENGTH) {
    return `a code or an order id can have ${MAX_LENGTH} characters at most.`;
  }
  if (NOT_IN_A_CODE.test(code))
    return 'the code holds a formula, a separator, a quotation mark or an unreadable character.';
  if (order !== null && (!NAME.test(order) || order.includes('\uFFFD')))
    return 'the order id holds an unreadable character.';
  return email === null || isAddress(email) ? endProblem : 'the email address is not one.';
}

/** A code's groups are of one length, or hold digits. */
function readsAsWords(cell: string): boolean {
  const words = cell.split(/\s+/);
  if (words.length === 1) return /^\p{Lu}\p{Ll}+$|:$|^\p{Lo}+$/u.test(cell);
  return words.some((word) => /^\p{L}{2,}:?$/u.test(word)) && new Set(words.map(({ length }) => length)).size > 1;
}

/** A footer, or the headings of a second page. Where most codes read as words, that is how they were made. */
function findWords(cells: readonly { line: number; text: string }[]): Problem[] {
  const found = cells.filter(({ text }) => !text.startsWith('="') && (readsAsWords(text.normalize()) || isDate(text)));
  const text =
    'the code reads as words or a date, as a footer does. Remove the row or, if it is a code, write it as ="VALUE".';
  return found.length > cells.length / 2 ? [] : found.map(({ line }) => ({ line, text }));
}

function findRepeats(codes: readonly ImportedCode[]): Problem[] {
  const firstLines = new Map<string, number>();
  return codes.flatMap(({ line, folded }) => {
    const first = firstLines.get(folded);
    if (first === undefined) firstLines.set(folded, line);
    return first
      ? { line, text: `the code is that of line ${first}, since case, spaces and dashes do not count.` }
      : [];
  });
}

/** Serial numbers can be long. They show in that most have a neighbour which differs in its last character alone. */
function findGuessable(codes: readonly ImportedCode[]): Problem[] {
  const stems = new Map<string, string>();
  const serial = codes.filter(({ folded }) => {
    const neighbour = stems.get(folded.slice(0, -1));
    stems.set(folded.slice(0, -1), folded);
    return neighbour !== undefined && neighbour !== folded;
  });
  return [
    ...codes
      .filter(({ folded }) => folded.length < MIN_UNGUESSABLE_LENGTH)
      .map(({ line }) => ({
        line,
        text: `the code has fewer than ${MIN_UNGUESSABLE_LENGTH} characters, ${GUESSABLE}`,
      })),
    ...(serial.length >= codes.length / 2 ? serial : []).map(({ line }) => ({
      line,
      text: `the code is one of a numbered series, ${GUESSABLE}`,
    })),
  ];
}

function codeOf({ line, cells, doubtedBy }: SheetRow, hasEnds: boolean): ImportedCode {
  const code = unwrap(cells.code_column);
  const email = tidyAddress(cells.email_column) ?? (cells.email_column || null);
  const { end, problem: endProblem } = hasEnds ? readEndCell(unwrap(cells.end_column)) : {};
  return {
    line,
    code,
    folded: foldCode(code),
    order: unwrap(cells.order_column) || null,
    email,
    end,
    endProblem,
    doubtedBy,
  };
}

export function checkCodes({ rows, problems, headings }: Sheet, allowGuessable: boolean): Outcome<ImportedCode[]> {
  const codes = rows.map((row) => codeOf(row, headings.end_column !== null));
  const [codeCells = [], orderCells = []] = (['code_column', 'order_column'] as const).map((column) =>
    rows.map(({ line, cells }) => ({ line, text: cells[column] })),
  );
  const found = [
    ...problems,
    ...findMangled(codeCells, 'code'),
    ...findLostZeros(codeCells),
    ...findWords(codeCells),
    ...findMangled(orderCells, 'order id'),
    ...codes.flatMap((each) => {
      const text = problemOf(each);
      return text ? { line: each.line, text } : [];
    }),
    ...findRepeats(codes),
    ...(allowGuessable ? [] : findGuessable(codes)),
  ];
  // A line is named once, for the first of its problems, which is often the cause of the others.
  const byLine = new Map(found.reverse().map((problem) => [problem.line, problem]));
  return refuseLines([...byLine.values()]) ?? codes;
}
