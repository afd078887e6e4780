import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { installAdvice, postgresDirectories } from '../../basics/programs.ts';

export const OLDEST_POSTGRES = 15;

export interface Binaries {
  readonly directory: string;
  readonly major: number;
}

/** The installed PostgreSQL versions that Leasehold can use, the newest first. */
function installedPostgres(): Binaries[] {
  return postgresDirectories()
    .map((directory) => {
      const version = execFileSync(join(directory, 'postgres'), ['--version'], { encoding: 'utf8' });
      return { directory, major: Number(/\d+/.exec(version)) };
    })
    .filter(({ major }) => major >= OLDEST_POSTGRES)
    .sort((a, b) => b.major - a.major);
}

export function newestPostgres(): Binaries {
  const [newest] = installedPostgres();
  if (!newest) throw new Error(`PostgreSQL ${OLDEST_POSTGRES} or newer was not found. ${installAdvice('postgresql')}`);
  return newest;
}

/** A cluster opens only under the major version that made it. */
export function postgresFor(directory: string, major: number): Binaries {
  const binaries = installedPostgres().find((each) => each.major === major);
  if (binaries) return binaries;
  throw new Error(
    `${directory} was made by PostgreSQL ${major}, which is not installed. ${installAdvice('postgresql', major)}`,
  );
}
