/** What can be known of a file's codes without the database. */

import type { Outcome } from '../../basics/refusals.ts';
import { NAME_PATTERN } from '../../http/schemas.ts';
import { foldCode } from '../codes/format.ts';
import { findLostZeros, findMangled, unwrap } from './mangling.ts';
import { type Problem, refuseLines } from './problems.ts';
import type { Sheet } from './sheet.ts';

const MAX_LENGTH = 255;
const MIN_UNGUESSABLE_LENGTH = 12;
const NAME = new RegExp(NAME_PATTERN, 'u');
/** Signs of two cells run together, of a formula, or of text that was once decoded wrongly. */
const NOT_IN_A_CODE = /[\p{Cc},;|"\uFFFD]|^=/u;
const GUESSABLE = 'so it could be guessed. To import it all the same, set allow_guessable.';
/** Any other status may mean that the buyer has lost the licence, and those are too many to list. */
const GOOD_STATUS =
  /^(|new|unused|used|active|activated|redeemed|valid|enabled|available|issued|sold|paid|complete|completed|delivered)$/;

export interface ImportedCode {
  readonly line: number;
  readonly code: string;
  readonly folded: string;
  readonly order: string | null;
  /** By the file's columns of statuses, if it has any. */
  readonly inGoodStanding: boolean;
}

function problemOf({ code, folded, order }: ImportedCode): string | undefined {
  if (folded === '') return 'it has no code.';
  if (Math.max(code.length, folded.length, order?.length ?? 0) > MAX_LENGTH) {
    return `a code or an order id can have ${MAX_LENGTH} characters at most.`;
  }
  if (NOT_IN_A_CODE.test(code))
    return 'the code holds a formula, a separator, a quotation mark or an unreadable character.';
  if (order !== null && (!NAME.test(order) || order.includes('\uFFFD')))
    return 'the order id holds an unreadable character.';
  return undefined;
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

export function checkCodes({ rows, problems }: Sheet, allowGuessable: boolean): Outcome<ImportedCode[]> {
  const codes = rows.map((row): ImportedCode => {
    const code = unwrap(row.code);
    const inGoodStanding = row.statuses.every((status) => GOOD_STATUS.test(status));
    return { line: row.line, code, folded: foldCode(code), order: unwrap(row.order) || null, inGoodStanding };
  });
  const [codeCells = [], orderCells = []] = (['code', 'order'] as const).map((column) =>
    rows.map((row) => ({ line: row.line, text: row[column] })),
  );
  const found = [
    ...problems,
    ...findMangled(codeCells, 'code'),
    ...findLostZeros(codeCells),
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
