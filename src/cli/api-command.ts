/** The shapes of command that call the API: one call that prints its answer, and a list. */

import { type Command, InvalidArgumentError, type OptionValues } from 'commander';
import type { Api } from '../client/api.ts';
import type { RouteWithField, RouteWithIdAlone } from '../client/routes.ts';
import { withIds } from './names.ts';
import { record, table } from './output.ts';

export interface Invocation {
  readonly api: Api;
  /** The first argument, which most commands have alone. */
  readonly argument: string;
  /** The same, for a route whose path has an `:id`. */
  readonly params: { id: string };
  readonly args: string[];
  readonly options: OptionValues;
  /** The options before names were turned into ids. */
  readonly typed: OptionValues;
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
    const api = connect();
    const { args, options } = await withIds(api, command);
    const [argument = ''] = args;
    const data = await call({ api, argument, params: { id: argument }, args, options, typed: command.opts() });
    console.log(options.json ? JSON.stringify(data, null, 2) : format(data));
  });
}

/** A command whose argument is all that its call needs. */
export function addCall(parent: Command, usage: string, description: string, name: RouteWithIdAlone): void {
  callsApi(parent.command(usage).description(description), ({ api, params }) => api.call(name, { params }));
}

export function addDisableAndEnable(
  parent: Command,
  argument: string,
  name: RouteWithField<'disabled'>,
  whenDisabled: string,
  whenEnabled = 'undo disable',
): void {
  for (const [verb, description] of Object.entries({ disable: whenDisabled, enable: whenEnabled })) {
    callsApi(parent.command(`${verb} ${argument}`).description(description), ({ api, params }) =>
      api.call(name, { params, body: { disabled: verb === 'disable' } }),
    );
  }
}

interface List<Page extends Record<Field, Record<string, unknown>[]>, Field extends string> {
  /** `limit` is the size of page to ask for. */
  pages(invocation: Invocation & { limit: number }): AsyncIterable<Page>;
  /** The name under which a page holds its rows. */
  readonly field: Field;
  readonly columns: readonly NoInfer<keyof Page[Field][number] & string>[];
}

export function listsApi<Page extends Record<Field, Record<string, unknown>[]>, Field extends string>(
  command: Command,
  { pages, field, columns }: List<Page, Field>,
): void {
  command.option('--limit <count>', 'show at most this many', wholeNumber, 100).option('--all', 'show every one');
  callsApi(
    command,
    async (invocation) => {
      const { options } = invocation;
      const most = options.all ? Number.POSITIVE_INFINITY : options.limit;
      const rows: Page[Field][number][] = [];
      for await (const page of pages({ ...invocation, limit: Math.min(most + 1, 1000) })) {
        if (rows.push(...page[field]) <= most) continue;
        console.error(`Only the first ${most} are shown. Add --all for the rest.`);
        break;
      }
      return { [field]: rows.slice(0, most) };
    },
    (data) => table(data[field] ?? [], columns),
  );
}
