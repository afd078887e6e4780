import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { PACKAGE_ROOT } from '../../src/basics/package.ts';

export const BATCH_PROGRAM = 'scripts/test/batch.ts';

/** A young generation that starts large spares a short process many collections. */
const NODE_FLAGS = ['--enable-source-maps', '--min-semi-space-size=32', '--max-semi-space-size=32'];
/** For a process that hangs where tap cannot time it out. */
const TIMEOUT_MS = 1_800_000;
/** How long a process gets to end once it has been asked to. */
const GRACE_MS = 10_000;

export interface Run {
  readonly compiled: (file: string) => string;
  readonly env: NodeJS.ProcessEnv;
  readonly interrupted: AbortSignal;
}

export interface BatchResult {
  readonly passed: boolean;
  /** Its TAP and its standard error. */
  readonly output: string;
}

/** False if the group has no process left. */
function signalGroup(group: number, signal: NodeJS.Signals): boolean {
  try {
    return process.kill(-group, signal);
  } catch {
    return false;
  }
}

/** SIGTERM lets a server stop its cluster, and SIGCONT lets a frozen one hear it. */
async function endGroup(group: number): Promise<void> {
  signalGroup(group, 'SIGTERM');
  const giveUpAt = performance.now() + GRACE_MS;
  while (signalGroup(group, 'SIGCONT') && performance.now() < giveUpAt) await sleep(20);
  signalGroup(group, 'SIGKILL');
}

/** Runs test files in a process group of their own, all of which has ended when this resolves. */
export async function runBatch(files: string[], { compiled, env, interrupted }: Run): Promise<BatchResult> {
  const paths = JSON.stringify(Object.fromEntries(files.map((file) => [file, compiled(file)])));
  const child = spawn(process.execPath, [...NODE_FLAGS, compiled(BATCH_PROGRAM), paths], {
    cwd: PACKAGE_ROOT,
    env,
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: true,
    signal: interrupted,
    timeout: TIMEOUT_MS,
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', (text) => (output += text));
  const closed = new Promise((resolve) => child.once('close', resolve));
  await once(child, 'exit').catch((error) => (output += `${error.message}\n`));
  if (child.pid) await endGroup(child.pid);
  await closed;
  return { passed: child.exitCode === 0 && !child.killed, output };
}
