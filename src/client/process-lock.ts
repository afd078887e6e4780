/** A lock that the operating system holds for a process. A crash frees it, and no sleep or change of time does. */
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { constants, open } from 'node:fs/promises';
import { createServer } from 'node:net';

export type Unlock = () => Promise<void>;

/** The size of `sun_path` on Linux. Node 20 pads a shorter name with NULs and Node 22 does not, which makes two names. */
const ABSTRACT_NAME_BYTES = 108;
/** Names for a socket that leave no file behind. */
const SOCKET_NAMES: Partial<Record<NodeJS.Platform, (name: string) => string>> = {
  linux: (name) => `\0${name}`.padEnd(ABSTRACT_NAME_BYTES, '\0'),
  win32: (name) => `\\\\.\\pipe\\${name}`,
};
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
  const name = `leasehold-${createHash('sha256').update(file).digest('hex')}`;
  const socket = SOCKET_NAMES[process.platform]?.(name);
  return (socket ? listenAt(socket) : openLocked(file)).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'EADDRINUSE' || error.code === 'EAGAIN') return undefined;
    throw error;
  });
}
