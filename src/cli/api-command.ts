/** What every command that calls the API has: a connection, names turned into ids, and `--json`. */

import { type Command, InvalidArgumentError, type OptionValues } from 'commander';
import type { Api } from '../client/api.ts';
import { withIds } from './names.ts';
import { record } from './output.ts';

export interface Invocation {
  readonly api: Api;
  /** The first argument, which most commands have alone. */
  readonly argument: string;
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
    const data = await call({ api, argument, args, options, typed: command.opts() });
    console.log(options.json ? JSON.stringify(data, null, 2) : format(data));
  });
}
