/** The calls of the C library that Node lacks. */
import koffi from 'koffi';

const PR_SET_CHILD_SUBREAPER = 36;
const WNOHANG = 1;

const libc = koffi.load(null);
const waitpid = libc.func('int waitpid(int pid, void *status, int options)');
const setpgid = libc.func('int setpgid(int pid, int group)');

export const sessionOf: (pid: number) => number = libc.func('int getsid(int pid)');

/** On Linux, a descendant whose parent ends then becomes a child of this process, and so stays a descendant. */
export function adoptOrphans(): void {
  if (process.platform !== 'linux') return;
  const prctl = libc.func('int prctl(int option, ulong value, ulong, ulong, ulong)');
  if (prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) !== 0) throw new Error(`prctl failed with errno ${koffi.errno()}`);
}

/** For an adopted child that has ended. Node reaps only those that it started. */
export function reap(pid: number): void {
  waitpid(pid, null, WNOHANG);
}

export function leaveProcessGroup(): void {
  setpgid(0, 0);
}
