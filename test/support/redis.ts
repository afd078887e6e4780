import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { findProgram, installAdvice } from '../../src/basics/programs.ts';
import { freePort } from './ports.ts';

/** Resolves once it takes connections, or to nothing if it ends first. */
function launch(port) {
  const program = findProgram('redis');
  if (!program) throw new Error(`Redis is not installed. ${installAdvice('redis')}`);
  const child = spawn(program, ['--port', port, '--bind', '127.0.0.1', '--save', ''], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(child, 'close');
  return new Promise((resolve) => {
    let output = '';
    child.stdout.on('data', (text) => {
      output += text;
      if (/ready to accept connections/i.test(output)) resolve({ child, exited });
    });
    exited.then(() => resolve(undefined));
  });
}

/** A real Redis that keeps nothing on disk and ends with the test. */
export async function startRedis(t) {
  let port;
  let running;
  // Redis cannot choose a port itself, and another process may take the one that was just free.
  for (let attempt = 0; !running; attempt++) {
    if (attempt === 5) throw new Error('Redis did not start');
    port = await freePort();
    running = await launch(port);
  }
  async function kill() {
    running?.child.kill('SIGKILL');
    await running?.exited;
  }
  t.teardown(kill);
  return {
    url: `redis://127.0.0.1:${port}`,
    kill,
    /** Its connections stay open, and it answers nothing. */
    freeze: () => running.child.kill('SIGSTOP'),
    async restart() {
      await kill();
      running = await launch(port);
      if (!running) throw new Error('Redis did not start again');
    },
  };
}
