import { getSystemErrorMap } from 'node:util';

/** For the `catch` of reading a file that the user named. Node's own message may leave the name out. */
export const cannotRead =
  (file: string) =>
  ({ errno = 0, message }: NodeJS.ErrnoException): never => {
    throw new Error(`${file} cannot be read: ${getSystemErrorMap().get(errno)?.[1] ?? message}.`);
  };
