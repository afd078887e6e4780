/** What a cluster's directory says about the PostgreSQL server that runs, or last ran, on it. */
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { PrivateDirectory } from './directory.ts';
import { isListening } from './directory-lock.ts';

const SOCKET = '.s.PGSQL.5432';
const PID_FILE = 'postmaster.pid';

export function isServing(directory: PrivateDirectory): Promise<boolean> {
  return isListening(join(directory.path, SOCKET));
}

/** The file's first line is the server's process id, and its eighth the status. */
export async function readPidFile(directory: PrivateDirectory): Promise<{ pid: number; ready: boolean }> {
  const lines = (await readFile(join(directory.path, PID_FILE), 'utf8').catch(() => '')).split('\n');
  return { pid: Number(lines[0]), ready: lines[7]?.trim() === 'ready' };
}

/** True only where Linux shows that the id is now a zombie's or another program's. */
function isAnotherProcess(pid: number): Promise<boolean> {
  return readFile(`/proc/${pid}/cmdline`, 'utf8').then(
    (words) => !words.includes('postgres\0'),
    () => false,
  );
}

/** Stops a server that a killed Leasehold left running, or removes the lock files of one that was killed itself. */
export async function clearEarlierServer(directory: PrivateDirectory): Promise<void> {
  const { pid } = await readPidFile(directory);
  if (!(pid > 0)) return;
  // The id is signalled only while the socket answers: after a reboot it may be any process's.
  if (await isServing(directory)) {
    try {
      process.kill(pid, 'SIGINT');
    } catch {
      // It has ended by itself.
    }
  } else if (await isAnotherProcess(pid)) {
    // PostgreSQL takes any process with that id for a live server, and a restarted container hands out the same ids
    // again. Its shared memory still keeps a new server out while a backend of the old one lives.
    for (const name of [`${SOCKET}.lock`, PID_FILE]) await rm(join(directory.path, name), { force: true });
  }
}
