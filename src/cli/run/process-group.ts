/** A command in a process group of its own, so that whatever it starts can be signalled and ended with it. */
import { spawn } from 'node:child_process';
import { constants } from 'node:os';
import type { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { notice } from './notice.ts';

/**
 * A KILL of this process, or of its group, does not reach the command. This script outlives both. It reads the id of
 * the command's group, and ends that group if its input closes before a second line says that there is no need.
 */
const WATCHDOG = `
  read -r group && [ -n "$group" ] || exit
  read -r _ && exit
  kill -s TERM -- "-$group"; kill -s CONT -- "-$group"
  waited=0
  while [ "$waited" -lt "$1" ]; do kill -s 0 -- "-$group" || exit; sleep 1; waited=$((waited + 1)); done
  kill -s KILL -- "-$group"`;

function startWatchdog(graceSeconds: number): Writable {
  const watchdog = spawn('/bin/sh', ['-c', WATCHDOG, 'leasehold-watchdog', `${graceSeconds}`], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  // The command can do without it, and it never keeps this process alive.
  watchdog.on('error', () => {}).unref();
  return watchdog.stdin.on('error', () => {});
}

/** The code by which a shell reports a death by this signal. */
export function exitCodeFor(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal];
}

export class ProcessGroup {
  /** The command's own exit code, as a shell would report it. */
  readonly exited: Promise<number>;
  readonly #graceSeconds: number;
  readonly #watchdog: Writable;
  /** Forgotten once the group is gone, since the system may then give the number to another. */
  #id: number | undefined;

  constructor([program = '', ...args]: readonly string[], env: NodeJS.ProcessEnv, graceSeconds: number) {
    // It starts first, so that the command is watched from its first moment.
    this.#watchdog = startWatchdog(graceSeconds);
    const child = spawn(program, args, { env, stdio: 'inherit', detached: true });
    if (child.pid !== undefined) this.#watchdog.write(`${child.pid}\n`);
    this.#id = child.pid;
    this.#graceSeconds = graceSeconds;
    this.exited = new Promise((resolve) => {
      child.once('exit', (code, signal) => resolve(signal ? exitCodeFor(signal) : (code ?? 1)));
      child.once('error', ({ code }: NodeJS.ErrnoException) => {
        notice(`${program}: ${code === 'ENOENT' ? 'not found' : `cannot be run (${code})`}`);
        resolve(code === 'ENOENT' ? 127 : 126);
      });
    });
  }

  /** Says whether any process was left to receive it. */
  signal(signal: NodeJS.Signals | 0): boolean {
    try {
      return this.#id !== undefined && process.kill(-this.#id, signal);
    } catch {
      return false;
    }
  }

  /** Ends every process that is left: TERM, and KILL for those that outlast the grace. */
  async end(): Promise<void> {
    this.signal('SIGTERM');
    this.signal('SIGCONT');
    const killAt = performance.now() + this.#graceSeconds * 1000;
    while (this.signal(0) && performance.now() < killAt) await sleep(20);
    this.signal('SIGKILL');
    await this.exited;
    this.#id = undefined;
    this.#watchdog.end('\n');
  }
}
