/** One bash that takes scripts in turn, as a terminal does. It and its background jobs are stopped when the test ends. */
import { spawn } from 'node:child_process';
import { on, once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryDirectory } from './cli.ts';

export function startShell(t, cwd, env) {
  const scripts = temporaryDirectory(t);
  const bash = spawn('bash', ['-e', '-o', 'pipefail'], { cwd, env, detached: true });
  const exited = once(bash, 'exit');
  const closed = once(bash, 'close');
  let received = '';
  let count = 0;
  bash.stdout.setEncoding('utf8').on('data', (text) => {
    received += text;
  });
  bash.stdin.on('error', () => {}).write(`exec 2>&1; trap 'trap "" TERM; kill 0; kill -CONT 0' EXIT\n`);
  t.teardown(() => {
    bash.kill('SIGTERM');
    return Promise.race([closed, once(AbortSignal.timeout(15_000), 'abort')]);
  });

  /** Standard output and standard error so far, less the marks that end each script. */
  const output = () => received.replace(/\0\d+\0/g, '');

  async function until(found, signal?) {
    const chunks = on(bash.stdout, 'data', { signal, close: ['close'] });
    try {
      while (!found() && !(await chunks.next()).done);
    } finally {
      await chunks.return();
    }
  }

  async function send(script, wrap) {
    const from = output().length;
    const number = ++count;
    const file = join(scripts, `${number}.sh`);
    const hasEnded = () => received.includes(`\0${number}\0`);
    writeFileSync(file, script);
    bash.stdin.write(`${wrap(`source '${file}' </dev/null`)}\nprintf '\\0%d\\0' ${number}\n`);
    await Promise.race([until(hasEnded), exited]);
    if (!hasEnded()) throw new Error(`This did not end as expected:\n${script}\nIt printed:\n${output().slice(from)}`);
    return output().slice(from);
  }

  return {
    output,
    run: (script) => send(script, (source) => source),
    runFailing: (script) => send(script, (source) => `set +e; (set -e; ${source}); [ $? != 0 ] || exit; set -e`),
    start: (script) => send(script, (source) => `${source} &`),
    /** Resolves to the match once it has been printed. */
    async printed(pattern, { from = 0, seconds = 30 } = {}) {
      const match = () => pattern.exec(output().slice(from));
      await until(match, AbortSignal.timeout(seconds * 1000)).catch(() => {});
      if (!match()) throw new Error(`Nothing printed ${pattern}:\n${output().slice(from)}`);
      return match();
    },
  };
}
