/** The seat helper as a vendor ships it: one executable, on computers that have no Node. */
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { PACKAGE_ROOT } from '../../src/basics/package.ts';
import { temporaryDirectory } from './cli.ts';
import { until } from './until.ts';

export const run = promisify(execFile);

/** Resolves to a directory that holds the executable, to serve as the whole PATH. */
export async function buildExecutable(t) {
  const directory = temporaryDirectory(t);
  await run('npm', ['run', 'build:executable', directory], { cwd: PACKAGE_ROOT });
  return directory;
}

/** Starts the helper with this process as its parent. */
export function startHelper(t, env, flags) {
  const child = spawn('leasehold-client', ['seat', ...flags], { env });
  let stderr = '';
  child.stderr.on('data', (text) => (stderr += text));
  const exited = once(child, 'close').then(([code]) => ({ code, stderr }));
  t.teardown(() => {
    child.kill('SIGKILL');
    return exited;
  });
  const answers = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  async function ask(name, fields = {}) {
    child.stdin.write(`${JSON.stringify({ do: name, ...fields })}\n`);
    return JSON.parse((await answers.next()).value);
  }
  const reaches = (state) =>
    until(async () => {
      const status = await ask('status');
      return status.state === state && status;
    });
  return { child, exited, ask, reaches };
}
