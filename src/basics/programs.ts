/** The programs that Leasehold takes from the system, where they lie, and the commands that install them. */
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import which from 'which';

const INSTALLERS = {
  'apt-get': [['update'], ['install', '-y', '--no-install-recommends']],
  dnf: [['install', '-y']],
  apk: [['add']],
  pacman: [['-S', '--noconfirm', '--needed']],
  brew: [['install']],
} as const;

type PackageManager = keyof typeof INSTALLERS;

interface Program {
  readonly commands: readonly string[];
  /** Where it may lie, if it is a library and has no command. */
  readonly files?: readonly string[];
  /** Its package, where that is not named as the program is. */
  readonly packages: Partial<Record<PackageManager, string>>;
}

const PROGRAMS = {
  postgresql: { commands: [], packages: { dnf: 'postgresql-server', brew: 'postgresql@17' } },
  redis: { commands: ['redis-server', 'valkey-server'], packages: { 'apt-get': 'redis-server' } },
  chromium: { commands: ['chromium', 'chromium-browser', 'google-chrome'], packages: {} },
  etcd: { commands: ['etcd'], packages: { 'apt-get': 'etcd-server' } },
  pgbouncer: { commands: ['pgbouncer', '/usr/sbin/pgbouncer'], packages: {} },
  openssl: { commands: ['openssl'], packages: {} },
  faketime: {
    commands: ['faketime'],
    packages: { dnf: 'libfaketime', apk: 'libfaketime', pacman: 'libfaketime', brew: 'libfaketime' },
  },
  curl: { commands: ['curl'], packages: {} },
  python3: { commands: ['python3'], packages: { pacman: 'python' } },
  'g++': { commands: ['c++'], packages: { dnf: 'gcc-c++', pacman: 'gcc', brew: 'gcc' } },
  'nlohmann-json': {
    commands: [],
    files: ['/usr', '/usr/local', '/opt/homebrew'].map((prefix) => `${prefix}/include/nlohmann/json.hpp`),
    packages: { 'apt-get': 'nlohmann-json3-dev', dnf: 'json-devel' },
  },
  caddy: { commands: ['caddy'], packages: {} },
  systemd: { commands: ['systemd-analyze'], packages: {} },
  'docker-compose': { commands: ['docker-compose'], packages: {} },
  nginx: { commands: ['nginx', '/usr/sbin/nginx'], packages: { 'apt-get': 'nginx-light' } },
} as const satisfies Record<string, Program>;

export type ProgramName = keyof typeof PROGRAMS;

/** Where distributions keep each major version of PostgreSQL, off the PATH. */
const POSTGRES_HOMES = ['/usr/lib/postgresql', '/usr', '/usr/libexec', '/opt/homebrew/opt', '/usr/local/opt'];
const POSTGRES_FOLDER = /^(pgsql-|postgresql@?)?\d+$/;

/** Every directory that holds a PostgreSQL server, or its client programs. */
export function postgresDirectories(program: 'postgres' | 'pg_dump' = 'postgres'): string[] {
  const onPath = (which.sync(program === 'postgres' ? 'initdb' : program, { all: true, nothrow: true }) ?? []).map(
    (path) => dirname(realpathSync(path)),
  );
  const elsewhere = POSTGRES_HOMES.filter(existsSync).flatMap((home) =>
    readdirSync(home)
      .filter((name) => POSTGRES_FOLDER.test(name))
      .flatMap((name) => [join(home, name), join(home, name, 'bin')]),
  );
  return [...new Set([...onPath, ...elsewhere])].filter((directory) =>
    which.sync(program, { path: directory, nothrow: true }),
  );
}

export function findProgram(name: ProgramName): string | undefined {
  if (name === 'postgresql') return postgresDirectories()[0];
  const { commands, files }: Program = PROGRAMS[name];
  const paths = commands.map((command) => which.sync(command, { nothrow: true }));
  return paths.find((path) => path !== null) ?? files?.find(existsSync);
}

/** The commands that install a program on this machine, or none where no known package manager is found. */
export function installCommands(name: ProgramName, majorVersion?: number): string[][] {
  const manager = (Object.keys(INSTALLERS) as PackageManager[]).find((each) => which.sync(each, { nothrow: true }));
  if (!manager) return [];
  const { packages }: Program = PROGRAMS[name];
  const separator = { 'apt-get': '-', brew: '@', dnf: '', apk: '', pacman: '-' }[manager];
  const packageName = majorVersion ? `${name}${separator}${majorVersion}` : (packages[manager] ?? name);
  const sudo = manager === 'brew' || process.getuid?.() === 0 ? [] : ['sudo'];
  return INSTALLERS[manager].map((words, index, steps) => [
    ...sudo,
    manager,
    ...words,
    ...(index === steps.length - 1 ? [packageName] : []),
  ]);
}

export function installAdvice(name: ProgramName, majorVersion?: number): string {
  const commands = installCommands(name, majorVersion).map((words) => words.join(' '));
  return commands.length > 0 ? `Install it with: ${commands.join(' && ')}` : `Install ${name} and put it on the PATH.`;
}
