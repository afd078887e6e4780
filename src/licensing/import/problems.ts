import { invalid, type Refusal } from '../../basics/refusals.ts';

const MAX_NAMED = 10;

/** What is wrong with one line, as a sentence. It quotes no code, since a message may end up in a log. */
export interface Problem {
  readonly line: number;
  readonly text: string;
}

export function refuseFile(detail: string): Refusal {
  return invalid(`Nothing was imported. ${detail}`);
}

/** Undefined when there are none. */
export function refuseLines(problems: readonly Problem[]): Refusal | undefined {
  if (problems.length === 0) return undefined;
  const named = [...problems].sort((a, b) => a.line - b.line).slice(0, MAX_NAMED);
  const more = problems.length > MAX_NAMED ? [`There are ${problems.length - MAX_NAMED} more.`] : [];
  return refuseFile([...named.map(({ line, text }) => `Line ${line}: ${text}`), ...more].join(' '));
}

/** A refusal's detail for a person: one problem to a line, and each option as `spell` names it. */
export function problemLines(detail: string, spell: (option: string) => string): string[] {
  return detail
    .replace(/\b(allow_guessable|(?:code|order|end|email)_column)\b/g, spell)
    .split(/ (?=Line \d+: |There are \d+ more)/);
}
