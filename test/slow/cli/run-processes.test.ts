import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import t from 'tap';
import { SupervisedCommand } from '../../../src/cli/processes/supervised-command.ts';
import { openBedLab } from '../../beds/bed-lab.ts';
import { allGone, pidsOf, startRun, stateOf } from '../../cli/run-lab.ts';
import { CLI } from '../../support/cli.ts';
import { until } from '../../support/until.ts';

/** Prints the ids of a process in a group of its own, and of an orphan with its own session and no environment. */
const SCATTERED = `timeout 600 sleep 600 & echo "pids $! $(env -i setsid sh -c 'sleep 600 >/dev/null & echo $!')"`;

function atTerminal(t, user, command) {
  const line = `exec '${process.execPath}' '${CLI}' run --bed rack-1 -- ${command}`;
  const child = spawn('script', ['-qec', line, '/dev/null'], { env: { PATH: process.env.PATH, ...user.env } });
  t.teardown(() => child.kill());
  let screen = '';
  child.stdout.on('data', (output) => {
    screen += output;
  });
  return {
    exited: once(child, 'exit'),
    type: (keys) => child.stdin.write(keys),
    shows: (pattern) => until(() => pattern.exec(screen)),
    screen: () => screen,
  };
}

t.test('what the command starts', { skip: process.platform !== 'linux' }, async (t) => {
  const { alice, held } = await openBedLab(t);

  t.test('has ended before the release, wherever it has moved to', async (t) => {
    const run = startRun(t, alice, '--bed rack-1', `${SCATTERED}; wait`);
    const pids = await pidsOf(run);
    run.child.kill('SIGTERM');
    await run.printed(/Released/);
    t.same(pids.map(stateOf), ['gone', 'gone']);
    t.match(await run.exited, { code: 143 });
  });

  t.test('ends when the wrapper is killed, and when its watchdog is', async (t) => {
    for (const [key, victim] of [
      ['lab/wrapper', (run) => run.child.pid],
      ['lab/watchdog', async (run) => Number((await run.printed(/parent (\d+)/))[1])],
    ]) {
      const run = startRun(t, alice, `--key ${key}`, `echo parent $PPID; ${SCATTERED}; wait`);
      const pids = await pidsOf(run);
      process.kill(await victim(run), 'SIGKILL');
      await allGone(pids);
      await run.exited;
    }
    t.same(await held(), ['lab/wrapper']);
  });

  t.test('is left running if it opted out, and is reaped if it ends as an orphan', async (t) => {
    const orphan = `orphan=$(sh -c 'true & echo $!'); while kill -0 $orphan; do sleep 0.01; done`;
    const server = `LEASEHOLD_KEEP_RUNNING=1 sh -c 'sleep 600 >/dev/null 2>&1 & echo server $!'`;
    const run = startRun(t, alice, '--bed rack-1', `${orphan}; ${server}`);
    const [, pid] = await run.printed(/server (\d+)/);
    t.teardown(() => process.kill(Number(pid)));
    t.match(await run.exited, { code: 0, stderr: /Released/ });
    t.not(stateOf(pid), 'gone');
  });

  t.test(
    'quarantines the bed, which stays held, if it may not be signalled',
    { skip: process.getuid() !== 0 },
    async (t) => {
      // Without CAP_KILL, root cannot signal another user's process, just as a user cannot signal what sudo started.
      const script = `setpriv --reuid=65534 sh -c 'echo "pid $$"; exec sleep 600 >/dev/null' 2>/dev/null & read _`;
      const words = [process.execPath, CLI, 'run', '--bed', 'rack-3', '--grace', '0', '--', 'sh', '-c', script];
      const run = spawn('setpriv', ['--bounding-set=-kill', ...words], {
        env: { PATH: process.env.PATH, ...alice.env },
      });
      const pid = Number(/\d+/.exec(await once(run.stdout, 'data')));
      t.teardown(() => process.kill(pid));
      run.stdin.end('\n');
      t.match(await text(run.stderr), `could not end process ${pid} (sleep), which this user may not signal`);
      t.match(await alice.get('/beds/status?bed=rack-3'), {
        state: 'quarantined',
        quarantine: { reason: `process ${pid}` },
        leases: { length: 1 },
      });
    },
  );

  t.test('has the terminal: job control, and a prompt that hides what is typed', async (t) => {
    const terminal = atTerminal(t, alice, 'bash --norc -i');
    terminal.type(`read -sp "pass"word: word </dev/tty; echo "length \${#word} flags $-"\n`);
    await terminal.shows(/password:/);
    terminal.type('hunter2\n');
    await terminal.shows(/length 7 flags \w*m/);
    terminal.type('exit 4\n');
    t.same(await terminal.exited, [4, null]);
    t.notMatch(terminal.screen(), /hunter2|no job control/);
  });

  t.test('gets a Ctrl-C once, and an INT that was sent to the wrapper alone', async (t) => {
    const traps = 'trap "echo got INT" INT; trap "exit 5" USR1';
    const script = `${traps}; echo wrapper $(ps -o ppid= -p $PPID); while :; do sleep 0.05; done`;
    const terminal = atTerminal(t, alice, `sh -c '${script}'`);
    const wrapper = Number((await terminal.shows(/wrapper (\d+)\s/))[1]);
    terminal.type('\x03');
    await terminal.shows(/got INT/);
    process.kill(wrapper, 'SIGINT');
    await terminal.shows(/got INT.*got INT/s);
    process.kill(wrapper, 'SIGUSR1');
    t.same(await terminal.exited, [5, null]);
    t.equal(terminal.screen().match(/got INT/g).length, 2);
  });
});

t.test('the latest deadline is the one by which a command is ended', async (t) => {
  const command = new SupervisedCommand(['sleep', '600'], { env: process.env, graceMs: 60_000, stdio: [0, 2, 2] });
  command.endWithin(3_600_000);
  command.endWithin(50_000);
  await command.overdue;
  t.same([await command.exited, await command.end()], [143, []]);
});
