/** A lock that the operating system holds for a process. A crash frees it, and no sleep or change of time does. */
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { constants, open } from 'node:fs/promises';
import { createServer } from 'node:net';

export type Unlock = () => Promise<void>;

/** Names for a socket that leave no file behind. */
const SOCKET_PREFIXES: Partial<Record<NodeJS.Platform, string>> = { linux: '\0', win32: '\\\\.\\pipe\\' };
/** open(2) on macOS and the BSDs. Node has no name for it. */
const O_EXLOCK = 0x20;

async function listenAt(path: string): Promise<Unlock> {
  const server = createServer((socket) => socket.destroy()).unref();
  await once(server.listen({ path, exclusive: true }), 'listening');
  return async () => void (await once(server.close(), 'close'));
}

async function openLocked(file: string): Promise<Unlock> {
  const handle = await open(file, constants.O_CREAT | constants.O_RDWR | constants.O_NONBLOCK | O_EXLOCK, 0o600);
  return () => handle.close();
}

/** Undefined if the lock is taken. `file` is a real path, which names the lock. */
export function tryLock(file: string): Promise<Unlock | undefined> {
  const prefix = SOCKET_PREFIXES[process.platform];
  const name = `leasehold-${createHash('sha256').update(file).digest('hex')}`;
  return (prefix ? listenAt(prefix + name) : openLocked(file)).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'EADDRINUSE' || error.code === 'EAGAIN') return undefined;
    throw error;
  });
}
