/**
 * Label selectors, written as in Kubernetes. Acquires, searches and the board all find beds through these.
 *
 * A label here may hold any text, so a value may have spaces inside, and a name or a value may be put in quotes.
 */
import { invalid, isRefusal, type Outcome } from '../basics/refusals.ts';
import type { Bed, Inventory, Labels } from './inventory/bed.ts';
import { labelsInWords, quoted } from './wording.ts';

const MAX_REQUIREMENTS = 20;

interface Requirement {
  readonly label: string;
  readonly text: string;
  /** The value is undefined for a bed that lacks the label. */
  accepts(value: string | undefined): boolean;
}

/** A bed must meet every requirement. */
export type Selector = readonly Requirement[];

// `&`, `|` and curly quotes are refused, or `rev!=v2 && fast` would be read as one value, and exclude nothing.
const BARE = `[^\\s,()=!<>&|"'“”‘’]+`;
const NAME = `"[^"]*"|'[^']*'|${BARE}`;
const VALUE = `"[^"]*"|'[^']*'|${BARE}(?: +${BARE})*|`;
const PRESENCE = new RegExp(`^(!?)\\s*(${NAME})$`);
const COMPARISON = new RegExp(`^(${NAME})\\s*(==|=|!=|<|>)\\s*(${VALUE})$`);
const MEMBERSHIP = new RegExp(`^(${NAME})\\s+(in|notin)\\s*\\((.*)\\)$`, 's');
const ONE_VALUE = new RegExp(`^(?:${VALUE})$`);
const INTEGER = /^[+-]?\d+$/;

const unquoted = (text: string): string => text.replace(/^["'](.*).$/s, '$1');

/** Splits at the commas that are outside quotes and brackets. */
function splitAtCommas(text: string): string[] {
  const parts = [''];
  for (const [piece] of text.matchAll(/"[^"]*"|'[^']*'|\((?:"[^"]*"|'[^']*'|[^()"'])*\)|./gs)) {
    parts.push(piece === ',' ? '' : parts.pop() + piece);
  }
  return parts.map((part) => part.trim());
}

function testFor(operator: string, values: readonly string[]): Requirement['accepts'] | undefined {
  const [bound = ''] = values;
  if (operator === '<' || operator === '>') {
    const sign = operator === '>' ? 1 : -1;
    const accepts = (value = ''): boolean => INTEGER.test(value) && Math.sign(Number(value) - Number(bound)) === sign;
    return INTEGER.test(bound) ? accepts : undefined;
  }
  const listed = new Set<string | undefined>(values);
  const isNegative = operator === '!=' || operator === 'notin';
  return (value) => listed.has(value) !== isNegative;
}

function parseRequirement(text: string): Requirement | undefined {
  const [, not, present] = PRESENCE.exec(text) ?? [];
  if (present) return { label: unquoted(present), text, accepts: (value) => (value === undefined) === Boolean(not) };
  const [, label, operator = '', list = ''] = COMPARISON.exec(text) ?? MEMBERSHIP.exec(text) ?? [];
  const values = splitAtCommas(list);
  const accepts = values.every((value) => ONE_VALUE.test(value)) && testFor(operator, values.map(unquoted));
  return label && accepts ? { label: unquoted(label), text, accepts } : undefined;
}

export function parseSelector(text: string): Outcome<Selector> {
  const parts = splitAtCommas(text);
  if (parts.length > MAX_REQUIREMENTS) return invalid(`A selector has at most ${MAX_REQUIREMENTS} requirements.`);
  const requirements = parts.map(parseRequirement);
  if (requirements.every((each) => each !== undefined)) return requirements;
  const wrong = parts[requirements.indexOf(undefined)];
  return invalid(
    `The selector ${quoted(text)} ${wrong ? `cannot be read at ${quoted(wrong)}` : 'has an empty requirement'}. ` +
      'Write k=v, k!=v, k in (a,b), k notin (a,b), k>1, k<9, k or !k, with commas between.',
  );
}

export function parseSelectors(texts: readonly string[]): Outcome<Selector[]> {
  const parsed = texts.map(parseSelector);
  return parsed.find(isRefusal) ?? parsed.flatMap((each) => (isRefusal(each) ? [] : [each]));
}

/** The selector for beds that have all these labels. */
export function selectorOf(need: Labels): Selector {
  return Object.entries(need).map(([label, wanted]) => ({
    label,
    text: labelsInWords({ [label]: wanted }),
    accepts: (value) => value === wanted,
  }));
}

export const selectorInWords = (selector: Selector): string => selector.map(({ text }) => text).join(', ');

export function selects(selector: Selector, labels: Labels): boolean {
  return selector.every(({ label, accepts }) => accepts(Object.hasOwn(labels, label) ? labels[label] : undefined));
}

/** The beds that any of the selectors selects, in the inventory's order. */
export function matching(inventory: Inventory, ...selectors: readonly Selector[]): Bed[] {
  return [...inventory.beds.values()].filter(({ labels }) => selectors.some((selector) => selects(selector, labels)));
}
