/** A labgrid exporter's file is a Jinja template, in which a line that begins with `#` is a statement and `##` a comment. */
import { Template } from '@huggingface/jinja';
import { messageOf } from '../run/notice.ts';
import type { Note } from './reading.ts';

/** Stands for what only the exporter's machine knows. This machine's environment is never read. */
export const UNKNOWN = 'UNKNOWN_TO_THE_IMPORT';

const STATEMENT =
  /^[ \t]*#[ \t]*((?:end)?(?:for|if|set|macro|call|filter)\b.*?|(?:elif|else|include|import|from)\b.*?):?[ \t]*$/gm;
const TAG = /\{[{%].*?[}%]\}/gs;
const EXPORTERS_OWN = /(?<![.\w'"])(env|hostname|name|isolated)\b/g;

export function renderTemplate(text: string, note: Note): string {
  const source = text
    .replace(/\r\n?/g, '\n')
    .replace(/##.*/g, '')
    .replace(STATEMENT, '{% $1 %}')
    // The library drops the line break after a statement, which Jinja as labgrid sets it up keeps.
    .replace(/(?<!-)([%#]\})$/gm, '$1\n');
  const code = source.match(TAG)?.join(' ');
  if (code === undefined && !source.includes('{#')) return source;
  const words = code?.match(/\w+/g) ?? [];
  const unknown = [...new Set(code?.match(EXPORTERS_OWN))].filter(
    (name) => !new RegExp(`(for|set) [\\w, ]*\\b${name}\\b[\\w, ]*( in |=)`).test(source),
  );
  if (unknown.length > 0) note(`Only the exporter knows its ${unknown.join(' and ')}, so check what depends on that.`);
  try {
    const env = Object.fromEntries(words.map((word) => [word, UNKNOWN]));
    return new Template(source).render({ env, hostname: UNKNOWN, name: UNKNOWN, isolated: false });
  } catch (error) {
    throw new Error(
      `Its template cannot be rendered here (${messageOf(error)}). Give the coordinator's resources.yaml instead.`,
    );
  }
}
