/** Commands that are one call of one route. Their arguments fill the route's path, in order. */
import { type Command, Option } from 'commander';
import type { AnswerOf, BodyOf, PagedRoute, QueryOf, RouteName, RouteWithField, RowOf } from '../client/routes.ts';
import { callsApi, type Invocation, wholeNumber } from './api-command.ts';
import { table } from './output.ts';

/** An option, which the command is given, or a function of all that was typed. */
type Source = Option | ((invocation: Invocation) => unknown);

/** Where each field of a request comes from. Of a field's several sources, the last gives its value. */
export type Sources<Fields> = { readonly [Name in keyof Fields]: Source | readonly Source[] };
type AnySources = Sources<Record<string, unknown>>;

export const argument: Source = (invocation) => invocation.argument;

export function option(flags: string, description?: string, parse?: (text: string, earlier: never) => unknown): Option {
  return parse ? new Option(flags, description).argParser(parse as never) : new Option(flags, description);
}

export const required: typeof option = (...definition) => option(...definition).makeOptionMandatory();

function addCommand(parent: Command, usage: string, description: string, sources: AnySources = {}): Command {
  const command = parent.command(usage).description(description);
  for (const source of Object.values(sources).flat()) if (source instanceof Option) command.addOption(source);
  return command;
}

async function read(sources: AnySources, invocation: Invocation): Promise<object> {
  const fields: Record<string, unknown> = {};
  for (const [name, given] of Object.entries(sources)) {
    const source = [given].flat().at(-1);
    fields[name] = source instanceof Option ? invocation.options[source.attributeName()] : await source?.(invocation);
  }
  return fields;
}

type Body<Name extends RouteName> = [BodyOf<Name>] extends [never]
  ? []
  : [body: Sources<BodyOf<Name>>, format?: (answer: AnswerOf<Name>) => string];

export function addCall<Name extends RouteName>(
  parent: Command,
  usage: string,
  description: string,
  name: Name,
  ...body: NoInfer<Body<Name>>
): Command;
export function addCall(
  parent: Command,
  usage: string,
  description: string,
  name: string,
  body?: AnySources,
  format?: (answer: object) => string,
): Command {
  const command = addCommand(parent, usage, description, body);
  async function call(invocation: Invocation): Promise<object> {
    const { api, args } = invocation;
    const params = Object.fromEntries([...name.matchAll(/:(\w+)/g)].map(([, param], index) => [param, args[index]]));
    // The signature above has checked the request against the route.
    return api.call(name as RouteName, { params, body: body && (await read(body, invocation)) } as never);
  }
  callsApi(command, call, format);
  return command;
}

export function addDisableAndEnable(
  parent: Command,
  argument: string,
  name: RouteWithField<'disabled'>,
  whenDisabled: string,
  whenEnabled = 'undo disable',
): void {
  addCall(parent, `disable ${argument}`, whenDisabled, name, { disabled: () => true });
  addCall(parent, `enable ${argument}`, whenEnabled, name, { disabled: () => false });
}

export function addList<Name extends PagedRoute>(
  parent: Command,
  usage: string,
  description: string,
  name: Name,
  columns: NoInfer<readonly (keyof RowOf<Name, Exclude<keyof AnswerOf<Name>, 'next_cursor'>>)[]>,
  filters?: NoInfer<Sources<QueryOf<Name>>>,
): void;
export function addList(
  parent: Command,
  usage: string,
  description: string,
  name: string,
  columns: readonly PropertyKey[],
  filters: AnySources = {},
): void {
  async function call(invocation: Invocation): Promise<Record<string, unknown[]>> {
    const { api, options } = invocation;
    const most = options.all ? Number.POSITIVE_INFINITY : options.limit;
    const query = { ...(await read(filters, invocation)), limit: Math.min(most + 1, 1000) };
    const rows: unknown[] = [];
    let field = '';
    for await (const page of api.pages(name as PagedRoute, { query } as never)) {
      field = Object.keys(page).find((each) => each !== 'next_cursor') ?? '';
      if (rows.push(...Object(page)[field]) <= most) continue;
      console.error(`Only the first ${most} are shown. Add --all for the rest.`);
      break;
    }
    return { [field]: rows.slice(0, most) };
  }
  const command = addCommand(parent, usage, description, filters)
    .option('--limit <count>', 'show at most this many', wholeNumber, 100)
    .option('--all', 'show every one');
  callsApi(command, call, (list) => table(Object.values(list).flat(), columns as never[]));
}
