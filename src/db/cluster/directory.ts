import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { closeSync, existsSync, fchownSync, mkdirSync, openSync, statSync } from 'node:fs';
import { dirname } from 'node:path';

const IS_LINUX = process.platform === 'linux';

/** PostgreSQL refuses to run as root. */
function unprivilegedUser(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const idOf = (flag: string): number =>
    Number(execFileSync('sh', ['-c', `id ${flag} postgres 2>/dev/null || id ${flag} nobody`], { encoding: 'utf8' }));
  return { uid: idOf('-u'), gid: idOf('-g') };
}

/** Root would hand the cluster to PostgreSQL's own user, and the service whose cluster it is could no longer open it. */
export function requireOwnCluster(path: string): void {
  const owner = existsSync(path) && statSync(path).uid;
  // Where root is the one who serves, the data directory is root's and only the cluster in it is not.
  if (!owner || process.getuid?.() !== 0 || statSync(dirname(path)).uid !== owner) return;
  if (owner === unprivilegedUser()?.uid) return;
  throw new Error(
    `${path} belongs to another user, who could not open it after root. Begin the command with: sudo -u '#${owner}' LEASEHOLD_DATA_DIR=${dirname(path)}`,
  );
}

/**
 * A directory that only its owner can enter, held open.
 *
 * On Linux it is named through its descriptor. That path is short enough for a Unix socket however deep the directory
 * lies, and an unprivileged child can use it although the directories above are closed to that user.
 */
export class PrivateDirectory {
  /** For this process, and for children that run as the same user. */
  readonly path: string;
  /** For a child started by `spawn`. */
  readonly childPath: string;
  readonly #descriptor: number;
  #owner: { uid: number; gid: number } | undefined;

  constructor(path: string) {
    mkdirSync(path, { recursive: true, mode: 0o700 });
    this.#descriptor = openSync(path, 'r');
    this.path = IS_LINUX ? `/proc/${process.pid}/fd/${this.#descriptor}` : path;
    this.childPath = IS_LINUX ? '/proc/self/fd/3' : path;
  }

  /** Runs a program as the directory's owner, in a session of its own so that Ctrl-C reaches Leasehold alone. */
  spawn(program: string, args: string[], output: number): ChildProcess {
    this.#owner ??= unprivilegedUser();
    if (this.#owner) fchownSync(this.#descriptor, this.#owner.uid, this.#owner.gid);
    return spawn(program, args, {
      ...this.#owner,
      cwd: '/',
      env: { PATH: process.env.PATH, LC_ALL: 'C' },
      detached: true,
      stdio: ['ignore', output, output, this.#descriptor],
    });
  }

  close(): void {
    closeSync(this.#descriptor);
  }
}
