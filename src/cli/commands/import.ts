import { readFile, stat } from 'node:fs/promises';
import type { Command } from 'commander';
import { type ImportOptions, importCodes } from '../../client/code-import.ts';
import { hasCode } from '../../client/errors.ts';
import { FILE_TOO_LARGE, MAX_FILE_BYTES } from '../../licensing/import/limits.ts';
import { problemLines } from '../../licensing/import/problems.ts';
import { callsApi } from '../api-command.ts';
import { cannotRead } from '../files.ts';
import { record } from '../output.ts';

const WIDEST_BAR = 30;
/** The brackets, the percentage, and a last column left free, since a line that wraps cannot be drawn over. */
const AROUND_BAR = 8;
const ERASE_LINE = '\r\u001b[K';

function drawBar(percent: number): void {
  const width = Math.max(Math.min((process.stderr.columns || 80) - AROUND_BAR, WIDEST_BAR), 0);
  const filled = '#'.repeat(Math.round((percent / 100) * width));
  process.stderr.write(`\r[${filled.padEnd(width, '.')}] ${String(percent).padStart(3)}%`);
}

function explainRefusal(error: unknown): never {
  if (!hasCode(error, 'invalid_request') || !error.body.detail) throw error;
  throw new Error(problemLines(error.body.detail, (option) => `--${option.replace('_', '-')}`).join('\n'));
}

export function addImportCommands(program: Command): void {
  callsApi(
    program
      .command('import <file>')
      .description('import existing codes from a CSV file, all or none')
      .requiredOption('--product <product>')
      .option('--dry-run', 'check everything, and change nothing')
      .option('--code-column <heading>', 'the default is the column headed code, key or the like')
      .option('--order-column <heading>', 'the default is the column headed order id or the like, if there is one')
      .option('--end-column <heading>', 'the default is the column headed expires or the like, if there is one')
      .option('--email-column <heading>', 'the default is the column headed email or the like, if there is one')
      .option('--allow-guessable', 'take short codes and serial numbers too'),
    async ({ api, argument, options }) => {
      if ((await stat(argument).catch(cannotRead(argument))).size > MAX_FILE_BYTES) throw new Error(FILE_TOO_LARGE);
      const onProgress = process.stderr.isTTY ? drawBar : undefined;
      const settings: ImportOptions = {
        product_id: options.product,
        dry_run: options.dryRun,
        code_column: options.codeColumn,
        order_column: options.orderColumn,
        end_column: options.endColumn,
        email_column: options.emailColumn,
        allow_guessable: options.allowGuessable,
      };
      const file = await readFile(argument).catch(cannotRead(argument));
      onProgress?.(0);
      return importCodes(api, file, { ...settings, onProgress })
        .catch(explainRefusal)
        .finally(() => onProgress && process.stderr.write(ERASE_LINE));
    },
    ({ dry_run, ...report }) =>
      `${record(report)}\n${dry_run ? 'This was a dry run: nothing was imported.' : 'Imported.'}`,
  );
}
