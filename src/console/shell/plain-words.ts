/** The API's refusals are worded for programmers, and name fields as a program does. */
import type { Refusal } from '../../basics/refusals.ts';
import { explain } from '../../http/pages/routes.ts';
import { isRetryable } from '../../reservations/rules/unavailable.ts';
import type { Control } from './controls.ts';

const PLAIN_WORDS: readonly (readonly [RegExp, string])[] = [
  [/^(\S+) must NOT have fewer than 1 items/, 'Choose at least one of the $1'],
  [/must NOT have more than/, 'must have at most'],
  [/must NOT have fewer than/, 'must have at least'],
  [/must NOT have duplicate items.*/, 'must name nothing twice'],
  [/must be >=/, 'must be at least'],
  [/must be <=/, 'must be at most'],
  [/must be integer/, 'must be a whole number'],
  [/must match pattern.*/, 'is too long, or has a character that is not allowed'],
  [/^(\S+) is required$/, '$1 must be filled in'],
  [/`/g, ''],
  [/^logo /, 'The logo '],
  [/(?<![.?])$/, '.'],
];

/** A next step that names a command, a field or a key is no use on a page. */
const FOR_PROGRAMS = /leasehold |_|--|\bkeys?\b|[A-Z]{3} \//;

function nextStep(refusal: Refusal): string {
  if (refusal.error === 'lease_unavailable' && isRetryable(refusal)) return ' Join the queue, or try again later.';
  if (refusal.fields.reason === 'closed') return ' Choose another bed, or ask its owner when it will open.';
  const { fix } = refusal.fields;
  return fix && !FOR_PROGRAMS.test(fix) ? ` ${fix}` : '';
}

const BED_KEY = /\bbed\/([^/\s]+)\/((device|address)\/\S*[^\s.,:])?/g;
export const withBedNames = (text: string): string => text.replace(BED_KEY, '$1');

/** Pages speak of beds and runs, where the rules speak of keys and lineages. */
const LAB_WORDS: typeof PLAIN_WORDS = [
  [BED_KEY, '$1'],
  [/, and a key has one holder/, ''],
  [/is already registered.*/, 'already has an owner.'],
];

export function inPlainWords(refusal: Refusal): string {
  const rules = refusal.error === 'lease_unavailable' ? [...LAB_WORDS, ...PLAIN_WORDS] : PLAIN_WORDS;
  const words = rules.reduce((text, [finding, plain]) => text.replace(finding, plain), explain(refusal));
  return words + nextStep(refusal);
}

/** The message in the form's own words, and the control that it is about, if it begins with one. */
export function problemOf(refusal: Refusal, controls: readonly Control[]): { control?: Control; message: string } {
  const words = inPlainWords(refusal);
  const control = controls.find(({ name }) => words.startsWith(`${name} `) || words.startsWith(`${name}.`));
  if (control && words.endsWith(' must be filled in.')) return { control, message: 'Fill this in.' };
  const hint = control?.hint && explain(refusal).includes('must match pattern') ? ` ${control.hint}` : '';
  if (control) return { control, message: words.replace(/^\S+/, () => control.label) + hint };
  const labelOf = (word: string): string =>
    controls.find(({ name }) => word === name || word === `${name}_id`)?.label.toLowerCase() ?? word;
  return { message: words.replace(/\b[a-z]+(_[a-z]+)+\b/g, labelOf) };
}
