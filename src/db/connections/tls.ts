/**
 * Reads a URL's TLS parameters as psql does (the manual's "SSL Support" for libpq), for the driver and for PostgreSQL's
 * own programs alike. It differs in one way: `verify-full` with no root certificate trusts the authorities that Node does.
 */
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { ConnectionOptions } from 'node:tls';
import type pg from 'pg';

const MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'];
/** What the driver alone takes, as `ssl` or `sslmode`. */
const DRIVER_MODES: Record<string, string> = {
  true: 'verify-full',
  1: 'verify-full',
  0: 'disable',
  'no-verify': 'require',
};
const DEFAULT_FILES = {
  sslrootcert: 'root.crt',
  sslcrl: 'root.crl',
  sslcert: 'postgresql.crt',
  sslkey: 'postgresql.key',
};

/** Sets or, for `undefined`, removes parameters. libpq would not read the `+` that URLSearchParams writes for a space. */
export function withParameters(url: string, changes: Record<string, string | undefined>): string {
  const address = new URL(url);
  address.search = Object.entries({ ...Object.fromEntries(address.searchParams), ...changes })
    .flatMap(([name, value]) => (value === undefined ? [] : `${name}=${encodeURIComponent(value)}`))
    .join('&');
  return address.href;
}

function parameter(url: string, name: string): string | undefined {
  return new URL(url).searchParams.get(name) || process.env[`PG${name.replace('_', '').toUpperCase()}`] || undefined;
}

function findFile(url: string, name: keyof typeof DEFAULT_FILES): string | undefined {
  const given = parameter(url, name);
  if (given === 'system') return undefined;
  const path = given ?? join(homedir(), '.postgresql', DEFAULT_FILES[name]);
  if (existsSync(path)) return path;
  if (given) throw new Error(`DATABASE_URL's ${name} names ${path}, which does not exist.`);
  return undefined;
}

function readFile(url: string, name: keyof typeof DEFAULT_FILES): string | undefined {
  const path = findFile(url, name);
  return path && readFileSync(path, 'utf8');
}

export function rootCertificate(url: string): string | undefined {
  return sslMode(url) === 'disable' ? undefined : findFile(url, 'sslrootcert');
}

export function sslMode(url: string): string {
  const { hostname, searchParams } = new URL(url);
  const host = searchParams.get('host') || decodeURIComponent(hostname) || process.env.PGHOST;
  if (host?.startsWith('/')) return 'disable';
  const usual = parameter(url, 'sslrootcert') === 'system' ? 'verify-full' : 'prefer';
  const given = searchParams.get('sslmode') || searchParams.get('ssl') || process.env.PGSSLMODE || usual;
  const mode = DRIVER_MODES[given] ?? given;
  if (MODES.includes(mode)) return mode;
  throw new Error(`DATABASE_URL's sslmode must be one of ${MODES.join(', ')}.`);
}

export function trustsNodeAuthorities(url: string): boolean {
  return sslMode(url) === 'verify-full' && rootCertificate(url) === undefined;
}

/** The URL as it is to be tried, in turn. The driver cannot fall back by itself, as `allow` and `prefer` ask. */
export function urlsToTry(url: string): string[] {
  const modes = { allow: ['disable', 'no-verify'], prefer: ['no-verify', 'disable'] }[sslMode(url)];
  return modes?.map((sslmode) => withParameters(url, { sslmode })) ?? [url];
}

function tlsOptions(url: string): ConnectionOptions | false {
  const mode = sslMode(url);
  if (!['require', 'verify-ca', 'verify-full'].includes(mode)) return false;
  const cert = readFile(url, 'sslcert');
  const identity = cert ? { cert, key: readFile(url, 'sslkey'), passphrase: parameter(url, 'sslpassword') } : {};
  const ca = parameter(url, 'sslmode') === 'no-verify' ? undefined : readFile(url, 'sslrootcert');
  const trust = { ca, crl: ca && readFile(url, 'sslcrl') };
  if (mode === 'verify-full') return { ...identity, ...trust };
  if (ca) return { ...identity, ...trust, checkServerIdentity: () => undefined };
  if (mode === 'require') return { ...identity, rejectUnauthorized: false };
  throw new Error("With sslmode=verify-ca, DATABASE_URL needs sslrootcert: the file of the server's authority.");
}

/** For one of `urlsToTry`. */
export function driverConfig(
  url: string,
): Pick<pg.ClientConfig, 'connectionString' | 'ssl' | 'sslnegotiation' | 'enableChannelBinding'> {
  // What the driver finds in a URL would override `ssl`.
  const read = ['ssl', 'sslmode', 'sslnegotiation', ...Object.keys(DEFAULT_FILES)];
  return {
    connectionString: withParameters(url, Object.fromEntries(read.map((name) => [name, undefined]))),
    ssl: tlsOptions(url),
    sslnegotiation: parameter(url, 'sslnegotiation') === 'direct' ? 'direct' : undefined,
    enableChannelBinding: parameter(url, 'channel_binding') === 'require',
  };
}
