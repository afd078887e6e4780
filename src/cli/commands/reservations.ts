import type { Command } from 'commander';
import { Reservations, type Run, type Verification } from '../../client/reservations.ts';
import type { AnswerOf } from '../../client/routes.ts';
import { callsApi, type Invocation, wholeNumber } from '../api-command.ts';
import { record, table } from '../output.ts';
import { addCall, addList, argument, option } from '../route-command.ts';
import { withoutDeadlock } from '../run/nesting.ts';
import { stopRequested } from '../signals.ts';
import { formatLeases, readLeases } from './reservations-list.ts';

function formatRun({ run_id, status, position, detail, label, leases }: Run): string {
  const head = record({
    run_id,
    status,
    ...(position && { position }),
    ...(label && { label }),
    ...(detail && { detail }),
  });
  const effects = leases.map((effect) => ({ ...effect, key: effect.key ?? effect.prefix }));
  return effects.length > 0 ? `${head}\n\n${table(effects, ['op', 'key', 'until', 'previous_run'])}` : head;
}

function printsRun(command: Command, call: (reservations: Reservations, invocation: Invocation) => Promise<Run>): void {
  callsApi(command, (invocation) => call(new Reservations(invocation.api), invocation), formatRun);
}

function addSpaceCommands(space: Command): void {
  addCall(space, 'create <prefix>', 'declare a space, such as lab/', 'POST /admin/spaces', {
    prefix: argument,
    max_ttl_seconds: option(
      '--max-ttl <seconds>',
      'the longest life of a lease; without it, leases do not expire',
      wholeNumber,
    ),
  });
  addList(space, 'list', 'list spaces', 'GET /spaces', ['prefix', 'max_ttl_seconds']);
}

function addViewCommands(lease: Command): void {
  callsApi(
    lease
      .command('list [prefix]')
      .description('show what is held and registered')
      .option('--limit <count>', 'show at most this many leases', wholeNumber, 100)
      .option('--all', 'show every one'),
    ({ api, argument, options }) =>
      readLeases(new Reservations(api), argument, options.all ? Number.POSITIVE_INFINITY : options.limit),
    formatLeases,
  );
  addList(
    lease,
    'history [prefix]',
    'show the action log, the newest first',
    'GET /leases/history',
    ['at', 'op', 'subject', 'user_name', 'mine', 'run', 'previous_run', 'reason'],
    { prefix: argument },
  );
  addList(
    lease,
    'queue [prefix]',
    'show who is waiting, the earliest first',
    'GET /leases/queue',
    ['position', 'priority', 'run', 'user_name', 'mine', 'since', 'label', 'keys'],
    { prefix: argument },
  );
  printsRun(lease.command('show <run>').description("show a run's record"), (reservations, { argument }) =>
    reservations.show(argument),
  );
}

function addHolderCommands(lease: Command): void {
  printsRun(
    lease
      .command('acquire <keys...>')
      .description('take keys, all or none')
      .option('--ttl <seconds>', "where leases expire; the default is the space's limit", wholeNumber)
      .option('--wait <seconds>', 'queue for this long if they are taken', wholeNumber)
      .option('--priority <number>', 'a higher one is served first, up to your limit', wholeNumber)
      .option('--label <text>', 'what the keys are for')
      .option('--run <run>', 'join the lineage of this run'),
    (reservations, { args, options }) => {
      const interrupt = new AbortController();
      stopRequested().then(() => interrupt.abort(new Error('Interrupted.')));
      const acquire = (waitSeconds: number | undefined): Promise<Run> =>
        reservations.acquire(args, {
          ttlSeconds: options.ttl,
          waitSeconds,
          label: options.label,
          predecessor: options.run,
          terms: { checks_in: false, priority: options.priority },
          signal: interrupt.signal,
          onWaiting: ({ run_id, position }) => console.error(`${run_id} is waiting, at position ${position}.`),
        });
      return options.run ? acquire(options.wait) : withoutDeadlock(options.wait, acquire);
    },
  );
  printsRun(
    lease
      .command('renew <keys...>')
      .description('move the deadline of your keys')
      .requiredOption('--run <run>', 'a run of the lineage that holds them')
      .requiredOption('--ttl <seconds>', 'counted from now', wholeNumber),
    (reservations, { args, options }) => reservations.renew(options.run, args, options.ttl),
  );
  printsRun(
    lease
      .command('release <keys...>')
      .description('give keys back (--run), or take them from their holder as an owner or admin (--reason)')
      .option('--run <run>', 'a run of your lineage that holds them')
      .option('--reason <text>', 'why they are taken away, for the action log')
      .option('--expected-run <run>', 'with --reason: refuse unless this run still holds them'),
    async (reservations, { args, options: { run, reason, expectedRun } }) => {
      if ((run === undefined) === (reason === undefined)) {
        throw new Error('Give --run to release your own keys, or --reason to take them from their holder.');
      }
      return run === undefined ? reservations.forceRelease(args, reason, expectedRun) : reservations.release(run, args);
    },
  );
  printsRun(
    lease.command('cancel <run>').description('end a wait, and release whatever the run was granted'),
    (reservations, { argument }) => reservations.cancel(argument),
  );
}

function addOwnerCommands(lease: Command): void {
  callsApi<Run | AnswerOf<'POST /admin/registrations'>>(
    lease
      .command('register <prefix>')
      .description('become the owner of a prefix, or as an admin give it to someone')
      .option('--owner <user>', 'for admins: who is to own it, whoever does now')
      .option('--reason <text>', 'with --owner: why, for the action log'),
    async ({ api, argument: prefix, options: { owner, reason } }) => {
      if ((owner === undefined) !== (reason === undefined)) throw new Error('--owner and --reason go together.');
      if (owner === undefined) return new Reservations(api).register(prefix);
      return api.call('POST /admin/registrations', { body: { prefix, owner_id: owner, reason } });
    },
    (answer) => ('status' in answer ? formatRun(answer) : record(answer)),
  );
  printsRun(
    lease
      .command('unregister <prefix>')
      .description('leave a prefix with no owner')
      .option('--reason <text>', 'why, for the action log'),
    (reservations, { argument, options }) => reservations.unregister(argument, options.reason),
  );
}

function addPriorityCommands(lease: Command): void {
  addCall(
    lease,
    'set-priority-limit <user> <number>',
    'set the highest --priority that a user may ask for (admins)',
    'PUT /admin/priority-limits/:user_id',
    { max_priority: ({ args: [, limit = ''] }) => wholeNumber(limit) },
  );
  addList(
    lease,
    'priority-limits',
    'list the users who may ask for a priority (admins)',
    'GET /admin/priority-limits',
    ['name', 'max_priority'],
  );
}

function formatVerification({ subjects, entries, actions, mismatches }: Verification): string {
  const counts = record({ 'log entries': entries, 'keys and prefixes': subjects, 'recorded actions': actions });
  const found =
    mismatches.length > 0 ? `\n${table(mismatches, ['subject', 'problem'])}\n\nverify: failed` : 'verify: ok';
  return `${counts}\n${found}`;
}

export function addReservationCommands(program: Command): void {
  const lease = program.command('lease').description('reserve keys, and see or end the leases on them');
  addViewCommands(lease);
  addHolderCommands(lease);
  addOwnerCommands(lease);
  addPriorityCommands(lease);
  addSpaceCommands(program.command('space').description('declare the prefixes under which keys may lie'));
  callsApi(
    program.command('verify').description('replay the action log and compare it with the live reservations'),
    async ({ api }) => {
      const verification = await new Reservations(api).verify();
      if (verification.mismatches.length > 0) process.exitCode = 1;
      return verification;
    },
    formatVerification,
  );
}
