import { type Command, InvalidArgumentError } from 'commander';
import { DEFAULT_TTL_SECONDS, MAX_TTL_SECONDS } from '../../client/lock-terms.ts';
import { addList, option } from '../route-command.ts';
import { duration, withGrace } from '../run/options.ts';

function ttl(text: string): number {
  const seconds = duration(text);
  if (seconds < 1 || seconds > MAX_TTL_SECONDS) {
    throw new InvalidArgumentError(
      `It must be 1s to ${MAX_TTL_SECONDS}s. The lock is renewed for as long as the command runs.`,
    );
  }
  return seconds;
}

const LOCK_HELP = `
It exits with the command's code, 75 if the lock was not acquired, or 76 if it was lost. Signals and background
processes are treated as by leasehold run.

If the lock cannot be renewed, all that the command started is dead before the lock can pass on, even if leasehold
itself is stopped or killed. TERM comes --grace before KILL, and the grace is at most a quarter of --ttl.`;

export function addLockCommands(program: Command): void {
  const lock = program
    .command('lock <name> <command...>')
    .usage('[options] <name> -- <command...>')
    .description('hold a lock while a command runs, with its token in LEASEHOLD_FENCING_TOKEN')
    .option('--ttl <time>', 'how long the lock outlasts its last renewal', ttl, DEFAULT_TTL_SECONDS)
    .option('--wait', 'wait for as long as it takes, which is the default')
    .option('--wait-for <time>', 'wait for up to this long, such as 10m', duration)
    .option('--no-wait', 'exit with 75 if the lock is taken')
    .option('--value <text>', 'what observers of the lock are shown')
    .addHelpText('after', LOCK_HELP);
  withGrace(lock).action(async (name: string, command: string[], options) => {
    if (process.argv.at(-command.length - 2) === '--')
      throw new Error('Name the lock first: leasehold lock NAME -- COMMAND');
    const [{ connect }, { runWithLock }] = await Promise.all([import('../connection.ts'), import('../run/lock.ts')]);
    const waitSeconds = options.wait === false ? 0 : options.waitFor;
    const plan = {
      name,
      command,
      waitSeconds,
      ttlSeconds: options.ttl,
      graceSeconds: options.grace,
      value: options.value,
    };
    process.exitCode = await runWithLock(connect(), plan);
  });
  addList(
    program,
    'locks',
    'list your locks that are held now',
    'GET /locks',
    ['name', 'token', 'value', 'granted_at', 'expires_at'],
    {
      prefix: option('--prefix <text>', 'only names that begin with this'),
    },
  );
}
