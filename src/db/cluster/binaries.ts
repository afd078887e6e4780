import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { installAdvice, postgresDirectories } from '../../basics/programs.ts';

export const OLDEST_POSTGRES = 15;

export interface Binaries {
  readonly directory: string;
  readonly major: number;
}

/** The installed versions of a program that Leasehold can use, the newest first. */
function installed(program: 'postgres' | 'pg_dump'): Binaries[] {
  return postgresDirectories(program)
    .map((directory) => {
      const { stdout } = spawnSync(join(directory, program), ['--version'], { encoding: 'utf8' });
      return { directory, major: Number(/\d+/.exec(stdout)?.[0]) };
    })
    .filter(({ major }) => major >= OLDEST_POSTGRES)
    .sort((a, b) => b.major - a.major);
}

/** The private cluster is reached by a Unix socket, and guarded by the mode of its directory. */
export function requireUnix(): void {
  if (process.platform !== 'win32') return;
  throw new Error(
    'Leasehold cannot run a private PostgreSQL cluster on Windows. Set DATABASE_URL to a database on your own PostgreSQL, ' +
      'and set it up with: leasehold migrate --apply. The demo and a rehearsal of migrations need Linux, macOS or WSL.',
  );
}

export function newestPostgres(): Binaries {
  const [newest] = installed('postgres');
  if (!newest) throw new Error(`PostgreSQL ${OLDEST_POSTGRES} or newer was not found. ${installAdvice('postgresql')}`);
  return newest;
}

/** A cluster opens only under the major version that made it. */
export function postgresFor(directory: string, major: number): Binaries {
  const binaries = installed('postgres').find((each) => each.major === major);
  if (binaries) return binaries;
  throw new Error(
    `${directory} was made by PostgreSQL ${major}, which is not installed. ${installAdvice('postgresql', major)}`,
  );
}

function noTools(major: number): never {
  throw new Error(`pg_dump ${major} or newer was not found. ${installAdvice('postgresql', major)}`);
}

/** The oldest client programs that can dump a server, since an older pg_restore cannot read what a newer pg_dump wrote. */
export function toolsFor(serverMajor: number): Binaries {
  return installed('pg_dump').findLast(({ major }) => major >= serverMajor) ?? noTools(serverMajor);
}

export function newestTools(): Binaries {
  return installed('pg_dump')[0] ?? noTools(OLDEST_POSTGRES);
}
