/** The commands, from their own help. */
import type { Argument, Command, Option } from 'commander';
import { code, codes, groupBy, linkTo, paragraphs, sentence, table } from './markdown.ts';

/** Many commands have these, so the page explains them once. */
const COMMON_OPTIONS = ['--json', '--limit <count>', '--all'];

const nameOf = (command: Command): string => `${command.parent ? `${nameOf(command.parent)} ` : ''}${command.name()}`;

function subcommandsOf(command: Command): Command[] {
  return command
    .createHelp()
    .visibleCommands(command)
    .filter((each) => each.name() !== 'help');
}

function meaningOf(input: Argument | Option): string {
  const { description, argChoices, defaultValue, defaultValueDescription } = input;
  const fallback = defaultValueDescription ?? `${defaultValue ?? ''}`;
  return [description, argChoices && `one of ${codes(argChoices)}`, fallback && `Default: ${fallback}`]
    .flatMap((part) => (part ? sentence(part) : []))
    .join(' ');
}

/** What `addHelpText` adds, which only the printed help has. */
function addedHelp(command: Command): string {
  let printed = '';
  command.configureOutput({
    writeOut: (text) => {
      printed += text;
    },
  });
  command.outputHelp();
  return printed.replace(command.helpInformation(), '').replace(/^\n+|\s+$/g, '');
}

function describe(command: Command): string {
  const subcommands = subcommandsOf(command);
  const options = command.options.filter(({ hidden }) => !hidden);
  const usage = [
    nameOf(command),
    ...command.registeredArguments.map((argument) => {
      const name = `${argument.name()}${argument.variadic ? '...' : ''}`;
      return argument.required ? `<${name}>` : `[${name}]`;
    }),
    ...options.filter(({ mandatory }) => mandatory).map(({ flags }) => flags),
    ...options.filter(({ flags }) => COMMON_OPTIONS.includes(flags)).map(({ flags }) => `[${flags}]`),
  ].join(' ');
  const rows = [
    ...command.registeredArguments.filter(meaningOf).map((each) => [code(`<${each.name()}>`), meaningOf(each)]),
    ...options
      .filter(({ flags }) => !COMMON_OPTIONS.includes(flags))
      .map((each) => [code(each.flags), meaningOf(each)]),
  ];
  const added = addedHelp(command);
  return paragraphs(
    `${command.parent?.parent ? '####' : '###'} ${nameOf(command)}`,
    usage !== nameOf(command) && code(usage),
    sentence(command.description()),
    table(['Option', 'Meaning'], rows),
    added && `\`\`\`text\n${added}\n\`\`\``,
    ...subcommands.map(describe),
  );
}

export function commandReference(program: Command): string {
  const groups = groupBy(subcommandsOf(program), (command) => command.helpGroup().replace(':', ''));
  const index = groups.map(([group, commands]) => [
    group,
    commands.map((command) => linkTo(nameOf(command), command.name())).join(', '),
  ]);
  return paragraphs(
    table(['For', 'Commands'], index),
    ...groups.flatMap(([group, commands]) => [`## ${group}`, ...commands.map(describe)]),
  );
}
