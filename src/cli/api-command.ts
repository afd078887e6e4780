/** The two shapes of command that call the API: one call that prints its answer, and a list. */
import { type Command, InvalidArgumentError, type OptionValues } from 'commander';
import type { Api } from '../client/api.ts';
import { type Row, record, table } from './output.ts';

export interface Invocation {
  readonly api: Api;
  /** The first argument, which most commands have alone. */
  readonly subject: string;
  readonly args: string[];
  readonly options: OptionValues;
}

export function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

/** A list as people type one, with commas or spaces between. */
export function wordList(text: string): string[] {
  return text.match(/[^\s,]+/g) ?? [];
}

/** Gives a command its action and `--json`. */
export function callsApi<Data extends object>(
  command: Command,
  call: (invocation: Invocation) => Promise<Data>,
  format: (data: Data) => string = record,
): void {
  command.option('--json', 'print the answer as JSON').action(async () => {
    const { connect } = await import('./connection.ts');
    const { args } = command;
    const options = command.opts();
    const data = await call({ api: connect(), subject: args[0] ?? '', args, options });
    console.log(options.json ? JSON.stringify(data, null, 2) : format(data));
  });
}

export interface ListSpec {
  readonly route: string;
  /** The name under which the answer holds its rows. */
  readonly field: string;
  readonly columns: readonly string[];
  filter?(invocation: Invocation): Promise<Record<string, string | undefined>>;
}

export function listsApi(command: Command, { route, field, columns, filter }: ListSpec): void {
  command.option('--limit <count>', 'show at most this many', wholeNumber, 100).option('--all', 'show every one');
  callsApi(
    command,
    async (invocation) => {
      const { api, options } = invocation;
      const limit = options.all ? Number.POSITIVE_INFINITY : options.limit;
      const rows: Row[] = [];
      for await (const row of api.list<Row>(route, field, {
        ...(await filter?.(invocation)),
        limit: Math.min(limit + 1, 1000),
      })) {
        if (rows.length === limit) {
          console.error(`Only the first ${limit} are shown. Add --all for the rest.`);
          break;
        }
        rows.push(row);
      }
      return { [field]: rows };
    },
    (data) => table(data[field] ?? [], columns),
  );
}
