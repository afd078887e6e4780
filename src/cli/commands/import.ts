import { readFile, stat } from 'node:fs/promises';
import type { Command } from 'commander';
import { importCodes } from '../../client/code-import.ts';
import { FILE_TOO_LARGE, MAX_FILE_BYTES } from '../../licensing/import/limits.ts';
import { callsApi } from '../api-command.ts';
import { idOf } from '../names.ts';
import { record } from '../output.ts';

const BAR_WIDTH = 30;

function drawBar(percent: number): void {
  const filled = '#'.repeat(Math.round((percent / 100) * BAR_WIDTH));
  process.stderr.write(`\r[${filled.padEnd(BAR_WIDTH, '.')}] ${String(percent).padStart(3)}%`);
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
      .option('--allow-guessable', 'take short codes and serial numbers too'),
    async ({ api, subject, options }) => {
      if ((await stat(subject)).size > MAX_FILE_BYTES) throw new Error(FILE_TOO_LARGE);
      const onProgress = process.stderr.isTTY ? drawBar : undefined;
      const settings = {
        product_id: await idOf(api, 'product', options.product as string),
        dry_run: options.dryRun,
        code_column: options.codeColumn,
        order_column: options.orderColumn,
        allow_guessable: options.allowGuessable,
      };
      const file = await readFile(subject);
      onProgress?.(0);
      return importCodes(api, file, { ...settings, onProgress }).finally(
        () => onProgress && process.stderr.write('\n'),
      );
    },
    ({ dry_run, ...report }) =>
      `${record(report)}\n${dry_run ? 'This was a dry run: nothing was imported.' : 'Imported.'}`,
  );
}
