import { readFile } from 'node:fs/promises';
import { type Command, Option } from 'commander';
import { isRefusal } from '../../basics/refusals.ts';
import { type BedRun, Beds, type Publication } from '../../client/beds.ts';
import { textOfFile } from '../../http/text-file.ts';
import { callsApi, type Invocation, wholeNumber } from '../api-command.ts';
import { cannotRead } from '../files.ts';
import { printable, table } from '../output.ts';
import { addCall, addList, argument, option, required } from '../route-command.ts';
import { RUN_HELP, SELECTOR_HELP } from '../run/help.ts';
import { withoutDeadlock } from '../run/nesting.ts';
import { notice } from '../run/notice.ts';
import {
  NO_TIME_LIMIT,
  namedBeds,
  repeatable,
  requestFrom,
  timeLimit,
  withGrace,
  withNeed,
  withRequestOptions,
} from '../run/options.ts';
import { stopRequested } from '../signals.ts';

const lines = (text: string): string => text.split('\n').map(printable).join('\n');
const conclusion = (run: BedRun): string => lines(run.conclusion);

function withProperties(run: BedRun): string {
  const rows = run.beds.flatMap(({ name, devices, addresses }) => [
    ...Object.entries(devices).map(([device, properties]) => ({ bed: name, device, properties })),
    ...(addresses.length > 0 ? [{ bed: name, device: '(addresses)', properties: addresses }] : []),
  ]);
  return [conclusion(run), ...(rows.length > 0 ? [table(rows, ['bed', 'device', 'properties'])] : [])].join('\n\n');
}

function difference({ added, removed, changed, conclusion }: Publication): string {
  return [
    ...added.map((name) => `+ ${name}`),
    ...removed.map((name) => `- ${name}`),
    ...changed.flatMap(({ name, changes }) => [`~ ${name}`, ...changes.map((change) => `    ${change}`)]),
    conclusion,
  ]
    .map(printable)
    .join('\n');
}

async function readText(file: string): Promise<string> {
  const text = textOfFile(await readFile(file).catch(cannotRead(file)));
  if (isRefusal(text)) throw new Error(`${file} is not UTF-8 text. Save it as UTF-8.`);
  return text;
}

function addInventoryCommands(bed: Command): void {
  bed
    .command('import <files...>')
    .description("print an inventory made from labgrid's places and exporter files, or Jenkins's configuration as code")
    .action(async (paths: string[]) => {
      const { importBeds } = await import('../bed-import/import.ts');
      const files = new Map<string, string>();
      for (const path of paths) files.set(path, await readText(path));
      process.stdout.write(importBeds(files, notice));
    });
  callsApi(
    bed
      .command('publish <file>')
      .description('publish the inventory, from YAML or JSON (admins)')
      .option('--dry-run', 'only show the difference'),
    async ({ api, argument, options }) => new Beds(api).publish(await readText(argument), { dryRun: options.dryRun }),
    difference,
  );
  callsApi(
    bed.command('inventory [version]').description('print a published file, by default the latest (admins)'),
    ({ api, args: [version] }) =>
      api.call('GET /admin/inventory', { query: { version: version === undefined ? version : Number(version) } }),
    ({ source }) => source.replace(/\n$/, ''),
  );
  addList(
    bed,
    'versions',
    "list the inventory's versions, the newest first (admins)",
    'GET /admin/inventory/versions',
    ['version', 'published_at', 'published_by', 'bed_count'],
  );
}

async function acquire({ api, args, options }: Invocation): Promise<BedRun> {
  const interrupted = new AbortController();
  void stopRequested().then(() => interrupted.abort(new Error('Interrupted. Nothing is held, and nothing waits.')));
  // A person at a terminal keeps their place when the laptop is closed. A script that dies must not be given a bed.
  const detached = options.detach || process.stdin.isTTY || undefined;
  const request = {
    ...requestFrom({ wait: options.detach, ...options }),
    ...namedBeds(args, options),
    predecessor: options.run,
    detached,
  };
  const waiting = { signal: interrupted.signal, onWaiting: (run: BedRun) => notice(run.conclusion) };
  const send = (wait_seconds: number | undefined): Promise<BedRun> =>
    options.detach
      ? api.call('POST /beds/acquire', { body: { ...request, wait_seconds } })
      : new Beds(api).acquire({ ...request, wait_seconds }, waiting);
  return options.run ? send(request.wait_seconds) : withoutDeadlock(request.wait_seconds, send);
}

function addUserCommands(bed: Command): void {
  callsApi(
    withNeed(bed.command('search').description('find beds by their labels, your own first, and see who is on them'))
      .option('--limit <count>', 'show at most this many, up to 1000', wholeNumber, 100)
      .option('--after <bed>', 'go on after this bed')
      .addHelpText('after', SELECTOR_HELP),
    ({ api, options: { need, match, limit, after } }) => new Beds(api).search({ need, match, limit, cursor: after }),
    (run) =>
      conclusion(run) +
      (run.next_cursor ? `\nFor more, add --after ${printable(JSON.stringify(run.next_cursor))}` : ''),
  );
  addList(bed, 'mine', 'list the beds that you hold and wait for', 'GET /beds/mine', [
    'state',
    'beds',
    'waits_for',
    'position',
    'run_id',
    'since',
    'label',
  ]);
  addCall(
    bed,
    'facts <bed>',
    "show a bed's properties and holders",
    'POST /beds/facts',
    { bed: argument },
    withProperties,
  );
  callsApi(
    withRequestOptions(bed.command('acquire [beds...]').description('reserve beds by name or by their labels'))
      .option('--detach', 'join the queue and exit: the beds are granted when their turn comes')
      .option('--run <run>', 'add to what this run of yours holds'),
    acquire,
    withProperties,
  );
  callsApi(
    bed.command('release [bed]').description('release a bed of yours').option('--run <run>', 'what this run holds'),
    async ({ api, args, options }) => {
      if (args[0] === undefined && options.run === undefined) throw new Error('Name a bed, or a run with --run.');
      return new Beds(api).release({ bed: args[0], predecessor: options.run });
    },
    conclusion,
  );
  addCall(
    bed,
    'report <bed>',
    'quarantine a bed that is at fault (its holder, its owner, or admins)',
    'POST /beds/report',
    { bed: argument, reason: required('--reason <text>', 'what is wrong, which every member can read') },
    conclusion,
  );
  bed
    .command('extend [anything...]', { hidden: true })
    .allowUnknownOption()
    .action(() => Promise.reject(new Error(NO_TIME_LIMIT)));
}

function addOwnerCommands(bed: Command): void {
  addCall(bed, 'register <bed>', 'become the owner of a bed', 'POST /beds/register', { bed: argument }, conclusion);
  addCall(
    bed,
    'unregister <bed>',
    'leave a bed without an owner',
    'POST /beds/unregister',
    { bed: argument, reason: option('--reason <text>', 'why, for the action log') },
    conclusion,
  );
  addCall(
    bed,
    'force-release <bed>',
    'take a bed back from its holder (its owner, or admins)',
    'POST /beds/force_release',
    {
      bed: argument,
      reason: required('--reason <text>', 'why, which goes on record word for word'),
      devices: option('--device <device>', 'only this device or address; repeat it for several', repeatable),
      expected_run: option('--expected-run <run>', 'only if this run is still the holder'),
    },
    conclusion,
  ).alias('force_release');
  addCall(
    bed,
    'reopen <bed>',
    "end a bed's quarantine and maintenance (its owner, or admins)",
    'POST /beds/maintenance',
    { bed: argument, reason: () => null },
    conclusion,
  );
  callsApi(
    bed
      .command('maintenance <bed>')
      .description('keep a bed for its owner once its holder has finished (its owner, or admins)')
      .option('--reason <text>', 'begin, for this reason')
      .option('--stop-jobs', "refuse the present holder's new jobs")
      .addOption(new Option('--end', 'open the bed again').conflicts(['reason', 'stopJobs'])),
    async ({ api, argument, options: { reason = null, stopJobs, end } }) => {
      if (reason === null && !end) throw new Error('Give --reason to begin maintenance, or --end to end it.');
      return new Beds(api).maintenance({ bed: argument, reason, stop_jobs: stopJobs });
    },
    conclusion,
  );
}

function addRunCommand(program: Command): void {
  const run = withRequestOptions(
    program
      .command('run')
      .usage('[options] -- <command...>')
      .argument('<command...>')
      .description('hold beds or keys for as long as a command and its jobs run')
      .option('--bed <bed>', 'a bed to hold; repeat it for several', repeatable)
      .option(
        '--key <key>',
        'a key to hold, which under bed/ the inventory must list; repeat it for several',
        repeatable,
      ),
  );
  withGrace(run)
    .option('--timeout <time>', 'end the command after this long, such as 2h, and exit with 124', timeLimit)
    .addHelpText('after', RUN_HELP)
    .passThroughOptions()
    .action(async (command: string[], options) => {
      const wanted = { ...requestFrom(options), ...namedBeds(options.bed ?? [], options), keys: options.key };
      if (!options.bed && !wanted.need && !wanted.match && !wanted.keys)
        throw new Error('Say what to hold, with --bed, --need, --match or --key.');
      if (wanted.count !== undefined && !wanted.need && wanted.match?.length !== 1)
        throw new Error('--count goes with --need, or with a single --match.');
      const [{ connect }, { runWithLeases }] = await Promise.all([import('../connection.ts'), import('../run/run.ts')]);
      process.exitCode = await runWithLeases(await connect(), {
        wanted,
        command,
        graceSeconds: options.grace,
        timeoutSeconds: options.timeout,
      });
    });
  program
    .command('run-abandoned <run> [survivors...]', { hidden: true })
    .action(async (run: string, survivors: string[]) => {
      const [{ connect }, { settleAbandoned }] = await Promise.all([
        import('../connection.ts'),
        import('../run/failures.ts'),
      ]);
      await settleAbandoned(connect(), run, survivors);
    });
}

export function addBedCommands(program: Command): void {
  addRunCommand(program);
  const bed = program.command('bed').description('find, reserve and look after test beds');
  addUserCommands(bed);
  addOwnerCommands(bed);
  addInventoryCommands(bed);
}
