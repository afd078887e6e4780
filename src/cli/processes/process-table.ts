/** The machine's processes: from /proc on Linux, and from `ps` on macOS. */
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { sessionOf } from './system-calls.ts';

export interface ProcessRow {
  readonly pid: number;
  readonly parent: number;
  readonly group: number;
  readonly session: number;
  readonly name: string;
  /** It has ended, and has not been reaped yet. */
  readonly zombie: boolean;
}

const IS_LINUX = process.platform === 'linux';

/** Empty for a process that has just ended, and for what only its own user may read. */
function readProc(pid: number | string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

/** The fields are those of proc_pid_stat(5). */
function fromProc(pid: string): ProcessRow[] {
  const [, name, rest] = /\((.*)\) (.*)/s.exec(readProc(pid, 'stat')) ?? [];
  if (name === undefined || rest === undefined) return [];
  const [state, parent, group, session, ...others] = rest.split(' ');
  // A process also shows as a zombie when only its first thread has ended.
  const zombie = state === 'Z' && Number(others[13]) <= 1;
  return [{ pid: Number(pid), parent: Number(parent), group: Number(group), session: Number(session), name, zombie }];
}

function fromPs(): ProcessRow[] {
  const ps = spawnSync('/bin/ps', ['-Ao', 'pid=,ppid=,pgid=,stat=,ucomm='], { encoding: 'utf8' });
  return [...ps.stdout.matchAll(/^ *(\d+) +(\d+) +(\d+) +(\S+) +(.*)$/gm)]
    .map(([, pid, parent, group, state = '', name = '']) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      session: sessionOf(Number(pid)),
      name: name.trim(),
      zombie: state.startsWith('Z'),
    }))
    .filter(({ pid }) => pid !== ps.pid);
}

export function listProcesses(): ProcessRow[] {
  if (!IS_LINUX) return fromPs();
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap(fromProc);
}

/** The `NAME=value` entries that a process was started with. */
export function environmentOf(pid: number): string[] {
  if (IS_LINUX) return readProc(pid, 'environ').split('\0');
  return spawnSync('/bin/ps', ['-Ewwo', 'command=', '-p', `${pid}`], { encoding: 'utf8' }).stdout.split(/\s/);
}
