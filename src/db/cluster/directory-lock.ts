import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { dataPaths } from '../../settings/data-directory.ts';
import { requireUnix } from './binaries.ts';
import { PrivateDirectory, requireOwnCluster } from './directory.ts';

export async function isListening(socketPath: string): Promise<boolean> {
  const socket = connect(socketPath);
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

function unusable(path: string, { code }: NodeJS.ErrnoException): Error {
  return new Error(`${path} cannot be used (${code}). Set LEASEHOLD_DATA_DIR to a directory of your own.`);
}

function open(path: string): PrivateDirectory {
  try {
    return new PrivateDirectory(path);
  } catch (error) {
    throw unusable(path, error as NodeJS.ErrnoException);
  }
}

/**
 * Locks a data directory for this process, and returns the function that unlocks it. The lock is a listening
 * socket, which the kernel closes however the process ends.
 */
export async function lockDirectory(path: string): Promise<() => Promise<void>> {
  requireUnix();
  requireOwnCluster(dataPaths(path).cluster);
  const directory = open(path);
  const socketPath = join(directory.path, 'serve.sock');
  const server = createServer((socket) => socket.destroy());
  const bind = (): Promise<boolean> =>
    once(server.listen(socketPath), 'listening').then(
      () => true,
      (error) => {
        if (error.code === 'EADDRINUSE') return false;
        throw unusable(path, error);
      },
    );
  // Binding is atomic, so it comes first. A socket that nobody answers was left by a process that was killed.
  while (!(await bind())) {
    if (await isListening(socketPath)) {
      directory.close();
      throw new Error(
        `Leasehold is already running on ${path}. Stop it, or set LEASEHOLD_DATA_DIR to another directory.`,
      );
    }
    rmSync(socketPath, { force: true });
  }
  return async () => {
    await once(server.close(), 'close');
    directory.close();
  };
}
