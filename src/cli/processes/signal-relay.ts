import { spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import type { SupervisedCommand } from './supervised-command.ts';

const STOPPING = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;
const OTHERS = ['SIGUSR1', 'SIGUSR2', 'SIGWINCH', 'SIGCONT'] as const;
const WITNESS_WAIT_MS = 200;

/** Resolves when a signal is sent to this process's whole group, as Ctrl-C is. Node does not say who sent one. */
function nextGroupSignal(): Promise<boolean> {
  const witness = spawn('/bin/sh', ['-c', 'ulimit -c 0; read _'], { stdio: ['pipe', 'ignore', 'ignore'] });
  witness.unref();
  return new Promise((resolve) => witness.on('error', () => {}).once('exit', () => resolve(true)));
}

/** Catches signals for the rest of this process's life, so that none ends it with a lease held, and passes them on. */
export class SignalRelay {
  /** The latest signal that asked for a stop. */
  stoppedBy: NodeJS.Signals | undefined;
  #target: SupervisedCommand | undefined;
  #groupSignal: Promise<boolean> | undefined;
  #next = new AbortController();

  constructor() {
    for (const signal of OTHERS) {
      process.on(signal, () => {
        const hasItToo = this.#target?.atTerminal && (signal === 'SIGWINCH' || signal === 'SIGCONT');
        if (!hasItToo) this.#target?.signal(signal);
      });
    }
    for (const signal of STOPPING) process.on(signal, () => this.#stop(signal));
    // Nor may a closed terminal or pipe end it.
    process.stderr.on('error', () => {});
  }

  relayTo(command: SupervisedCommand): void {
    this.#target = command;
    if (command.atTerminal) {
      this.#groupSignal = nextGroupSignal();
      return;
    }
    // The system discards a TSTP for a group that has no terminal, so the command gets a STOP.
    process.on('SIGTSTP', () => {
      command.signal('SIGSTOP');
      process.kill(process.pid, 'SIGSTOP');
    });
  }

  /** Aborted by the next signal that asks for a stop. */
  nextStop(): AbortSignal {
    return this.#next.signal;
  }

  async #stop(signal: NodeJS.Signals): Promise<void> {
    this.stoppedBy = signal;
    this.#next.abort();
    this.#next = new AbortController();
    // Many programs skip their clean-up at a second Ctrl-C, so a command that has had the signal is not sent it again.
    const hasItToo = this.#groupSignal && (await Promise.race([this.#groupSignal, sleep(WITNESS_WAIT_MS, false)]));
    if (hasItToo) this.#groupSignal = nextGroupSignal();
    else this.#target?.signal(signal);
  }
}
