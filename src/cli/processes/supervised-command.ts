/**
 * Runs a command, and ends everything that it started: when asked, by a deadline, or when this process is killed.
 *
 * The promise: when `end` resolves to no survivors, nothing that the command started is running, except what opted out
 * with LEASEHOLD_KEEP_RUNNING. Only Linux can keep hold of an orphan that has also left the command's session.
 */
import { type ChildProcess, fork } from 'node:child_process';
import { extname } from 'node:path';
import { isatty } from 'node:tty';
import { notice } from '../run/notice.ts';
import { type FromWatchdog, readClocks, type ToWatchdog } from './messages.ts';
import { KEEP_RUNNING, ProcessTree } from './process-tree.ts';
import { adoptOrphans } from './system-calls.ts';

const WATCHDOG = new URL(`./watchdog${extname(import.meta.url)}`, import.meta.url);
const OWN_STDIO = [0, 1, 2];
/** The most of a lease's time that goes to the grace before its end. */
export const GRACE_SHARE: number = 1 / 4;

export interface CommandOptions {
  readonly env: NodeJS.ProcessEnv;
  /** How long it gets between TERM and KILL. */
  readonly graceMs: number;
  /** The descriptors of its three standard streams. The default is this process's. */
  readonly stdio?: readonly number[];
  /**
   * A program that is run, once the command has been ended, if this process dies before `dismiss`. Each survivor is
   * added as an argument.
   */
  readonly ifAbandoned?: readonly string[];
}

const watchdogs = new Set<number | undefined>();

export class SupervisedCommand {
  /** The command's own exit code, as a shell would report it. What it started may still be running. */
  readonly exited: Promise<number>;
  /** Resolves, before `exited` does, when `endWithin` begins to end the command. */
  readonly overdue: Promise<void>;
  /** It shares this process's terminal and group, so it gets the terminal's signals directly. */
  readonly atTerminal: boolean;
  readonly #options: CommandOptions;
  readonly #watchdog: ChildProcess;
  readonly #watchdogGone: Promise<void>;

  constructor(argv: readonly string[], options: CommandOptions) {
    const { graceMs, stdio = OWN_STDIO, ifAbandoned } = options;
    const { [KEEP_RUNNING]: _, ...env } = options.env;
    this.#options = options;
    this.atTerminal = stdio.some(isatty);
    // If the watchdog is killed, its descendants become this process's.
    adoptOrphans();
    const watchdog = fork(WATCHDOG, {
      stdio: ['ignore', 'ignore', 'ignore', 'ipc', ...stdio],
      detached: !this.atTerminal,
    });
    this.#watchdog = watchdog;
    watchdogs.add(watchdog.pid);
    this.#watchdogGone = new Promise((resolve) => watchdog.on('error', () => resolve()).once('close', () => resolve()));
    void this.#watchdogGone.then(() => watchdogs.delete(watchdog.pid));
    this.#send({ type: 'start', argv, env, graceMs, atTerminal: this.atTerminal, ifAbandoned });

    this.overdue = this.#next('overdue').then(() => {});
    const lost = this.#watchdogGone.then(() => ({
      code: 1,
      problem: watchdog.exitCode === 0 ? undefined : "The command's watchdog has ended.",
    }));
    this.exited = Promise.race([this.#next('exited'), lost]).then(({ code, problem }) => {
      if (problem) notice(problem);
      return code;
    });
  }

  signal(signal: NodeJS.Signals): void {
    this.#send({ type: 'signal', signal });
  }

  /**
   * Has everything killed no later than `ms` from now, even while this process is stopped. TERM comes the grace before
   * that. Each call replaces the last, until that TERM has been sent.
   */
  endWithin(ms: number, graceMs: number = this.#options.graceMs): void {
    this.#send({ type: 'deadline', from: readClocks(), withinMs: ms, graceMs });
  }

  /** Always call it. Sends what is left TERM, and KILL after the grace. Resolves to what could not be ended, in words. */
  async end(graceMs: number = this.#options.graceMs): Promise<string[]> {
    this.#send({ type: 'end', graceMs });
    const ended = await Promise.race([this.#next('ended'), this.#watchdogGone]);
    if (ended && !this.#options.ifAbandoned) await this.dismiss();
    if (ended) return ended.survivors;
    return new ProcessTree(({ pid, parent }) => parent === process.pid && !watchdogs.has(pid)).end(graceMs);
  }

  /** With `ifAbandoned`, call it after `end`, once that program has nothing left to do. */
  dismiss(): Promise<void> {
    this.#send({ type: 'dismiss' });
    return this.#watchdogGone;
  }

  #send(message: ToWatchdog): void {
    this.#watchdog.send(message, () => {});
  }

  #next<Type extends FromWatchdog['type']>(type: Type): Promise<Extract<FromWatchdog, { type: Type }>> {
    return new Promise((resolve) => {
      this.#watchdog.on('message', (message: Extract<FromWatchdog, { type: Type }>) => {
        if (message.type === type) resolve(message);
      });
    });
  }
}
