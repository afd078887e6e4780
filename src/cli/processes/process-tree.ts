/** Everything that a command started, whichever group or session it has moved to since. */
import { setTimeout as sleep } from 'node:timers/promises';
import { environmentOf, listProcesses, type ProcessRow } from './process-table.ts';

/** A process that is started with this set to 1 is left running, and so is whatever it starts. */
export const KEEP_RUNNING = 'LEASEHOLD_KEEP_RUNNING';

const POLL_MS = 25;
/** A process that is still there this long after a KILL cannot be ended. */
const KILL_WAIT_MS = 2000;

/** Gives the error's code if the signal could not be sent. */
function sendSignal(pid: number, signal: NodeJS.Signals | 0): string | undefined {
  try {
    process.kill(pid, signal);
    return undefined;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code;
  }
}

function describe({ pid, name }: ProcessRow): string {
  const why = sendSignal(pid, 0) === 'EPERM' ? 'which this user may not signal' : 'which outlasted a KILL';
  return `process ${pid} (${name}), ${why}`;
}

export class ProcessTree {
  readonly #isRoot: (row: ProcessRow) => boolean;
  #killAt = Number.POSITIVE_INFINITY;
  #ending: Promise<string[]> | undefined;

  /** The tree is the processes that pass `isRoot`, and their descendants. */
  constructor(isRoot: (row: ProcessRow) => boolean) {
    this.#isRoot = isRoot;
  }

  members(): ProcessRow[] {
    const all = listProcesses().filter(({ zombie }) => !zombie);
    const found = new Set(all.filter(this.#isRoot));
    const members: ProcessRow[] = [];
    for (const row of found) {
      if (environmentOf(row.pid).includes(`${KEEP_RUNNING}=1`)) continue;
      members.push(row);
      for (const child of all) if (child.parent === row.pid) found.add(child);
    }
    return members;
  }

  signal(signal: NodeJS.Signals, only: (row: ProcessRow) => boolean = () => true): void {
    for (const { pid } of this.members().filter(only)) sendSignal(pid, signal);
  }

  /** TERM, and KILL after the grace, which a later call can only shorten. Resolves to what could not be ended, in words. */
  end(graceMs: number): Promise<string[]> {
    this.#killAt = Math.min(this.#killAt, performance.now() + graceMs);
    this.#ending ??= this.#endAll();
    return this.#ending;
  }

  /** One listing can miss a process that forks and ends while it is being read. */
  #remaining(): ProcessRow[] {
    const members = this.members();
    return members.length > 0 ? members : this.members();
  }

  async #endAll(): Promise<string[]> {
    let left = this.#remaining();
    for (const signal of ['SIGTERM', 'SIGCONT'] as const) for (const { pid } of left) sendSignal(pid, signal);
    for (let killedAt: number | undefined; left.length > 0; left = this.#remaining()) {
      if (killedAt !== undefined && performance.now() > killedAt + KILL_WAIT_MS) break;
      if (performance.now() >= this.#killAt) {
        killedAt ??= performance.now();
        for (const { pid } of left) sendSignal(pid, 'SIGKILL');
      }
      await sleep(POLL_MS);
    }
    return left.map(describe);
  }
}
