/** Runs the built CLI as a process of its own, with none of this process's settings. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../../src/basics/package.ts';

export const CLI = join(PACKAGE_ROOT, 'dist/src/cli/main.js');

export function temporaryDirectory(t) {
  const directory = mkdtempSync(join(tmpdir(), 'leasehold-test-'));
  t.teardown(() => rmSync(directory, { recursive: true, force: true }));
  return directory;
}

/** Starts a command, which is stopped when the test ends. Unless `env` says otherwise, it has an empty data directory. */
export function startCli(t, args, env = {}, { main = CLI, ...options } = {}) {
  const home = temporaryDirectory(t);
  const child = spawn(process.execPath, [main, ...args], {
    env: { PATH: process.env.PATH, HOME: home, LEASEHOLD_DATA_DIR: join(home, 'data'), ...env },
    ...options,
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
      child.emit('output');
    });
  }
  const exited = once(child, 'close').then(([code, signal]) => ({ code, signal, ...output }));
  t.teardown(() => {
    child.kill('SIGTERM');
    child.kill('SIGCONT');
    return exited;
  });

  /** Resolves to the match once either stream has printed it. */
  async function printed(pattern) {
    for (let ended = false; ; ended = await Promise.race([once(child, 'output').then(() => false), exited])) {
      const match = pattern.exec(output.stdout + output.stderr);
      if (match) return match;
      if (ended) throw new Error(`It ended without printing ${pattern}:\n${output.stdout}${output.stderr}`);
    }
  }
  return { child, output, exited, printed };
}

/** Resolves to `{code, stdout, stderr}`. */
export function runCli(t, args, env = {}, input = '') {
  const { child, exited } = startCli(t, args, env);
  child.stdin.on('error', () => {}).end(input);
  return exited;
}

export async function startServeProcess(t, env = {}, args = [], options = {}) {
  const started = startCli(t, ['serve', ...args], { PORT: '0', ...env }, options);
  const [, url] = await started.printed(/serving on (\S+)\n/);
  return { ...started, url };
}
