/** The tables of docs/performance.md. A suite's lie between `<!-- measured: SUITE -->` and `<!-- end -->`. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../../src/basics/package.ts';
import { figure, type Row } from './bench.ts';

const PAGE = join(PACKAGE_ROOT, 'docs/performance.md');

export function markdownTable(rows: readonly Row[]): string {
  const names = Object.keys(rows[0] ?? {});
  const cells = rows.map((row) => Object.values(row).map((cell) => (typeof cell === 'number' ? figure(cell) : cell)));
  return [names, names.map(() => '---'), ...cells].map((line) => `| ${line.join(' | ')} |`).join('\n');
}

export function recordTables(suite: string, tables: readonly string[]): void {
  const page = readFileSync(PAGE, 'utf8');
  const part = new RegExp(`(?<=<!-- measured: ${suite} -->).*?(?=<!-- end -->)`, 's');
  if (!part.test(page)) throw new Error(`${PAGE} has no place for ${suite}`);
  writeFileSync(
    PAGE,
    page.replace(part, () => `\n${tables.join('\n\n')}\n`),
  );
}
