/**
 * The parent of a supervised command. It is a process of its own, in a group of its own, so that it can end the command
 * when the wrapper has been killed, or is stopped while a deadline passes.
 */
import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  COMMAND_STDIO,
  type Deadline,
  exitCodeFor,
  type FromWatchdog,
  readClocks,
  type Start,
  type ToWatchdog,
} from './messages.ts';
import { listProcesses } from './process-table.ts';
import { ProcessTree } from './process-tree.ts';
import { adoptOrphans, leaveProcessGroup, reap } from './system-calls.ts';

/** A timer does not count the time for which the machine sleeps, so the clocks are read this often. */
const CLOCK_CHECK_MS = 250;
/** Lets what the command started last get as far as having its own environment. */
const SETTLE_MS = 100;

function sendToParent(message: FromWatchdog): void {
  process.send?.(message, undefined, undefined, () => {});
}

function exitOf(child: ChildProcess): Promise<FromWatchdog> {
  return new Promise((resolve) => {
    child.once('exit', (code, signal) => resolve({ type: 'exited', code: signal ? exitCodeFor(signal) : (code ?? 1) }));
    child.once('error', ({ code }: NodeJS.ErrnoException) => {
      const problem = `${child.spawnfile}: ${code === 'ENOENT' ? 'not found' : `cannot be run (${code})`}`;
      resolve({ type: 'exited', code: code === 'ENOENT' ? 127 : 126, problem });
    });
  });
}

function supervise({ argv: [program = '', ...args], env, graceMs, atTerminal, ifAbandoned }: Start): void {
  // This listens before the command starts, since its first orphan can end at once.
  process.on('SIGCHLD', () => {
    for (const { pid, parent, zombie } of listProcesses()) {
      if (zombie && parent === process.pid && pid !== child.pid) reap(pid);
    }
  });
  // At a terminal the command stays in the wrapper's group, and so has that terminal as if it had been typed there.
  const child = spawn(program, args, { env, stdio: COMMAND_STDIO, detached: !atTerminal });
  if (atTerminal) leaveProcessGroup();
  const tree = new ProcessTree(({ parent, session }) => parent === process.pid || session === child.pid);
  let deadlineTimer: NodeJS.Timeout | undefined;

  const exited = exitOf(child).then(async (exit) => {
    if (tree.members().length > 0) await sleep(SETTLE_MS);
    sendToParent(exit);
  });

  function watch(deadline: Deadline): void {
    clearTimeout(deadlineTimer);
    const passedMs = Math.max(...readClocks().map((now, index) => now - (deadline.from[index] ?? 0)));
    const leftMs = deadline.withinMs - passedMs;
    if (leftMs > deadline.graceMs) {
      deadlineTimer = setTimeout(watch, Math.min(leftMs - deadline.graceMs, CLOCK_CHECK_MS), deadline);
      return;
    }
    sendToParent({ type: 'overdue' });
    void tree.end(leftMs);
  }

  function relay(signal: NodeJS.Signals): void {
    // Any other signal goes to the command's group alone, since a program such as `timeout` passes it on to its own.
    if (signal === 'SIGSTOP' || signal === 'SIGCONT') tree.signal(signal);
    else {
      const own = tree.members().find(({ pid }) => pid === child.pid);
      tree.signal(signal, ({ group }) => group === own?.group);
    }
  }

  process.on('message', async (message: ToWatchdog) => {
    if (message.type === 'signal') relay(message.signal);
    if (message.type === 'deadline') watch(message);
    if (message.type === 'end') {
      const survivors = await tree.end(message.graceMs);
      await Promise.race([exited, sleep(2 * SETTLE_MS)]);
      sendToParent({ type: 'ended', survivors });
    }
    if (message.type === 'dismiss') process.exit();
  });
  process.once('disconnect', async () => {
    const survivors = await tree.end(graceMs);
    const [next, ...nextArgs] = ifAbandoned ?? [];
    if (next) spawnSync(next, [...nextArgs, ...survivors], { stdio: 'ignore' });
    process.exit();
  });
}

// Only the wrapper, or its death, ends this process. A handler, unlike an ignored signal, is not inherited.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT', 'SIGTSTP', 'SIGUSR1', 'SIGUSR2']) {
  process.on(signal, () => {});
}
adoptOrphans();
process.once('message', (start: Start) => process.connected && supervise(start));
