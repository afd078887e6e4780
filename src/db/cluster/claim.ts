import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { PrivateDirectory } from './directory.ts';

export async function isListening(socketPath: string): Promise<boolean> {
  const socket = connect(socketPath);
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

/**
 * Claims a data directory for this process, and returns the function that gives it up. The claim is a listening
 * socket, which the kernel closes however the process ends.
 */
export async function claimDirectory(path: string): Promise<() => Promise<void>> {
  const directory = new PrivateDirectory(path);
  const socketPath = join(directory.path, 'serve.sock');
  if (await isListening(socketPath)) {
    directory.close();
    throw new Error(
      `Leasehold is already running on ${path}. Stop it, or set LEASEHOLD_DATA_DIR to another directory.`,
    );
  }
  rmSync(socketPath, { force: true });
  const server = createServer((socket) => socket.destroy()).listen(socketPath);
  await once(server, 'listening');
  return async () => {
    await once(server.close(), 'close');
    directory.close();
  };
}
