import type { ProcessGroup } from './process-group.ts';

const STOPPING = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;
const OTHERS = ['SIGUSR1', 'SIGUSR2', 'SIGWINCH', 'SIGCONT'] as const;

/** Catches signals for the rest of this process's life, so that none ends it with a lease held, and passes them on. */
export class SignalRelay {
  /** The command, once it runs. */
  target: ProcessGroup | undefined;
  /** The latest signal that asked for a stop. */
  stoppedBy: NodeJS.Signals | undefined;
  #next = new AbortController();

  constructor() {
    for (const signal of [...STOPPING, ...OTHERS]) process.on(signal, () => this.target?.signal(signal));
    for (const signal of STOPPING) {
      process.on(signal, () => {
        this.stoppedBy = signal;
        this.#next.abort();
        this.#next = new AbortController();
      });
    }
    // Ctrl-Z. The system discards a TSTP for a group that has no terminal, so the command gets a STOP.
    process.on('SIGTSTP', () => {
      this.target?.signal('SIGSTOP');
      process.kill(process.pid, 'SIGSTOP');
    });
    // Nor may a closed terminal or pipe end it.
    process.stderr.on('error', () => {});
  }

  /** Aborted by the next signal that asks for a stop. */
  nextStop(): AbortSignal {
    return this.#next.signal;
  }
}
