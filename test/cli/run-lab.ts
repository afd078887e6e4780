import { execFileSync } from 'node:child_process';
import { startCli } from '../support/cli.ts';
import { until } from '../support/until.ts';

/** Starts `leasehold run OPTIONS -- sh -c SCRIPT` as a user of a bed lab. */
export function startRun(t, user, options, script, spawnOptions?) {
  return startCli(t, ['run', ...options.split(' '), '--', 'sh', '-c', script], user.env, spawnOptions);
}

/** A script that has a child in the background, and prints both their ids. */
export const BUSY = 'sleep 600 & echo "pids $$ $!"; wait';

export async function pidsOf(run) {
  return (await run.printed(/pids (\d+) (\d+)\s/)).slice(1);
}

/** The first letter of a process's state. A zombie counts as gone, since a container may have nothing to reap it. */
export function stateOf(pid) {
  const table = execFileSync('ps', ['-A', '-o', 'pid=', '-o', 'stat='], { encoding: 'utf8' });
  return new RegExp(`^ *${pid} +([^Z ])`, 'm').exec(table)?.[1] ?? 'gone';
}

export const allGone = (pids) => until(() => pids.every((pid) => stateOf(pid) === 'gone'));
