/**
 * Runs the YAML library's three stages by hand, so that a file is refused as soon as it passes a limit. The library needs
 * several hundred bytes and some microseconds for each value, so a limit on the file's size does not bound it.
 */
import { Composer, CST, type Document, Lexer, type LineCounter, Parser } from 'yaml';

export const MAX_VALUES = 1_000_000;
export const TOO_MANY_VALUES = 'The file has more than 1,000,000 values';
/** Twice the most beds, so that too many of those get their own message. */
const MAX_ENTRIES = 20_000;
/** These two are far more than is allowed. The reader has the exact limits. */
const MAX_OPEN_TOKENS = 100;
const MAX_DOCUMENTS = 100;

/** A file has at least as many values as it has of these. */
const BEFORE_A_VALUE = new Set<CST.TokenType | null>([
  'comma',
  'seq-item-ind',
  'explicit-key-ind',
  'map-value-ind',
  'flow-seq-start',
  'flow-map-start',
]);

export class InventoryError extends Error {
  constructor(line: number, problem: string) {
    super(`Line ${line}: ${problem}`);
  }
}

const isTooLong = (token: CST.Token): boolean => CST.isCollection(token) && token.items.length > MAX_ENTRIES;

function* boundedTokens(text: string, lines: LineCounter): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  const fail = (problem: string): never => {
    throw new InventoryError(lines.linePos(parser.offset).line, problem);
  };
  let values = 0;
  let documents = 0;
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      yield token;
      // Only the first mistake is reported.
      if (token.type === 'error') return;
      if (token.type === 'document' && ++documents > MAX_DOCUMENTS) fail('Keep every bed in one document.');
    }
    if (BEFORE_A_VALUE.has(CST.tokenType(lexeme)) && ++values > MAX_VALUES) fail(`${TOO_MANY_VALUES}.`);
    if (parser.stack.length > MAX_OPEN_TOKENS) fail('This is nested too deeply.');
    if (parser.stack.some(isTooLong)) fail('A list or a mapping has at most 20,000 entries.');
  }
  yield* parser.end();
}

/** Throws an `InventoryError` at a limit. Mistakes of syntax are in the documents' `errors`. */
export function parseDocuments(text: string, lines: LineCounter): Document.Parsed[] {
  // The library's check for unique keys takes quadratic time.
  const composer = new Composer({ schema: 'failsafe', uniqueKeys: false });
  // YAML counts a lone CR as a line break, and the library does not.
  return [...composer.compose(boundedTokens(text.replace(/\r\n?/g, '\n'), lines), true, text.length)];
}
