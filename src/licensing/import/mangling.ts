/** What a spreadsheet does to a cell that it takes for a number or a formula. The true value cannot be got back. */
import type { Problem } from './problems.ts';

const SIGNIFICANT_DIGITS = 15;
/** Fewer zeros than this may well be chance. */
const MIN_ROUNDED_ZEROS = 3;

const SCIENTIFIC = /^\d([.,]\d+)?E[+-]\d+$|^\d[.,]\d+E\d+$/i;
const FORMATTED = /^\d+[.,]0+$|^\d{1,3}([.,'’\u00A0\u202F]\d{3})+([.,]\d+)?$/;
const FORMULA_ERROR = /^#(N\/A|[A-Z/0]+[!?]|#+)$/;
const FIX = 'Export the column again as text or, if the value is right, write it as ="VALUE".';

interface Cell {
  readonly line: number;
  readonly text: string;
}

/** `="00123"` and `'00123` are how a spreadsheet is told that a cell is text. Such a cell is never suspected. */
export function unwrap(text: string): string {
  return (/^="(.*)"$/.exec(text)?.[1] ?? text.replace(/^'(?=\d+$)/, '')).trim();
}

const digitsOnly = (cells: readonly Cell[]): Cell[] => cells.filter(({ text }) => /^\d+$/.test(text));

/** One long number may end in zeros by chance. When they all do, they were rounded. */
function rounded(cells: readonly Cell[]): Cell[] {
  const long = digitsOnly(cells).filter(({ text }) => text.length > SIGNIFICANT_DIGITS);
  const tails = long.map(({ text }) => text.slice(SIGNIFICANT_DIGITS)).join('');
  return tails.length >= MIN_ROUNDED_ZEROS && !/[1-9]/.test(tails) ? long : [];
}

/** `noun` names what the column holds. */
export function findMangled(cells: readonly Cell[], noun: string): Problem[] {
  const misread = cells.filter(({ text }) => [SCIENTIFIC, FORMATTED, FORMULA_ERROR].some((form) => form.test(text)));
  return [
    ...misread.map(({ line }) => ({
      line,
      text: `a spreadsheet has rewritten the ${noun} as a number or an error, such as 1.23E+15, 1001.0 or #REF!. ${FIX}`,
    })),
    ...rounded(cells).map(({ line }) => ({
      line,
      text: `a spreadsheet has rounded the ${noun} to ${SIGNIFICANT_DIGITS} digits. ${FIX}`,
    })),
  ];
}

/** Where most codes are numbers of one length and none begins with 0, the shorter ones did. */
export function findLostZeros(codes: readonly Cell[]): Problem[] {
  const numbers = digitsOnly(codes);
  const longest = numbers.reduce((most, { text }) => Math.max(most, text.length), 0);
  const shorter = numbers.filter(({ text }) => text.length < longest);
  if (numbers.length - shorter.length < codes.length / 2 || numbers.some(({ text }) => text.startsWith('0'))) return [];
  return shorter.map(({ line }) => ({
    line,
    text: `the code is shorter than the others, as if a spreadsheet had dropped its leading zeros. ${FIX}`,
  }));
}
