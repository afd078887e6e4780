/** One process of the rig, which can be killed, frozen and started again. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

/** How long anything may take to start, stop or recover. It is long because the machine may be busy with other tests. */
export const PATIENCE_MS = 120_000;

export class Program {
  /** What `ready` matched, for as long as the process lives. */
  ready;
  #options;
  #child;
  #closed;
  #doomed = false;
  #retired = false;

  /** `onSurprise` is told when a process that was ready ends unasked. `onLine` is given its standard output. */
  constructor(scope, options) {
    this.name = options.name;
    this.#options = options;
    const killNow = () => this.#child?.kill('SIGKILL');
    process.once('exit', killNow);
    scope.teardown(async () => {
      this.#retired = true;
      await this.kill();
      process.off('exit', killNow);
    });
  }

  /** Tries until the process is ready, as a service manager would: none starts while the database is down. */
  async start() {
    for (const giveUpAt = Date.now() + PATIENCE_MS; Date.now() < giveUpAt && !this.#retired; await sleep(200)) {
      const isReady = new Promise((resolve) => this.launch(resolve).then(() => resolve(false)));
      if (await Promise.race([isReady, sleep(PATIENCE_MS, false, { ref: false })])) return this;
    }
    throw new Error(`${this.name} did not start`);
  }

  /** Runs it once. Resolves to its exit code, when whatever shares its output has ended too. */
  launch(onReady = (_) => {}) {
    const { command, env, ready, logPath, onLine, onSurprise } = this.#options;
    const [program, ...args] = typeof command === 'function' ? command() : command;
    const child = spawn(program, args, { env: { PATH: process.env.PATH, ...env }, stdio: ['ignore', 'pipe', 'pipe'] });
    this.#child = child;
    this.#doomed = false;
    child.stderr.on('data', (bytes) => appendFileSync(logPath, bytes));
    createInterface(child.stdout).on('line', (line) => {
      if (this.ready || !ready?.test(line)) return onLine?.(line);
      this.ready = ready.exec(line);
      onReady(true);
    });
    this.#closed = once(child, 'close').then(([code, signal]) => {
      if (this.ready && !this.#doomed) onSurprise(`${this.name} ended by itself (${code ?? signal})`);
      this.ready = undefined;
      return code ?? signal;
    });
    return this.#closed;
  }

  signal(name) {
    this.#child?.kill(name);
  }

  kill(signal = 'SIGKILL') {
    this.#doomed = true;
    this.signal(signal);
    return this.#closed;
  }

  /** Resolves to the exit code, which is `SIGKILL` for a process that would not stop. */
  async stop() {
    const timer = setTimeout(() => this.kill(), PATIENCE_MS);
    return await this.kill('SIGTERM').finally(() => clearTimeout(timer));
  }

  async freeze(during) {
    this.signal('SIGSTOP');
    try {
      return await during();
    } finally {
      this.signal('SIGCONT');
    }
  }
}
