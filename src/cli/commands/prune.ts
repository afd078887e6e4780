import { type Command, InvalidArgumentError } from 'commander';
import { withExistingDatabase } from './database.ts';

/** A time of day needs its zone, and a day such as 30 February is not moved on to one that exists. */
function parseDate(text: string): Date {
  const [, day] = /^(\d{4}-\d\d-\d\d)(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d))?$/.exec(text) ?? [];
  const date = new Date(text);
  if (day && date.toJSON() && new Date(day).toJSON().startsWith(day)) return date;
  throw new InvalidArgumentError(
    'Give a day in UTC, as 2027-01-31, or a time with its zone, as 2027-01-31T18:00+01:00.',
  );
}

export function addPruneCommand(program: Command): void {
  program
    .command('prune')
    .summary("show or remove ended jobs' bodies, read-only runs and expired tokens")
    .description(
      "Show or remove ended jobs' payloads and results, expired tokens, and the runs of `bed search` and `bed facts`. " +
        'A job keeps its status and its Idempotency-Key. A run stays if its lineage holds or waits for a key, or if a job or a ' +
        'later change names it. Like `backup`, this goes straight to the database.',
    )
    .requiredOption('--before <date>', 'what ended, ran or expired before this day (UTC) or time', parseDate)
    .option('--apply', 'remove them')
    .action(async ({ before, apply = false }: { before: Date; apply?: boolean }) => {
      const { prune } = await import('../../pruning/prune.ts');
      const report = await withExistingDatabase((url) => prune(url, before, apply));
      console.log(`${apply ? 'Removed' : 'Would remove'}, from before ${before.toISOString()}:`);
      for (const { name, count, bytes } of report) console.log(`${name}: ${count} (${(bytes / 1e6).toFixed(1)} MB)`);
      if (!apply) console.log('Nothing was changed. Add --apply to remove them.');
    });
}
