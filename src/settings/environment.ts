/** Readers for environment variables. A bad value throws a message that names the variable and what it allows. */
import { isIP } from 'node:net';
import type { Variable } from './variables.ts';

export function badSetting(name: Variable, allowed: string): Error {
  return new Error(`${name} must be ${allowed}.`);
}

/** An empty variable counts as unset, and the spaces or carriage return that a settings file leaves are dropped. */
export function readText(env: NodeJS.ProcessEnv, name: Variable): string | undefined {
  return env[name]?.trim() || undefined;
}

export function readInteger(env: NodeJS.ProcessEnv, name: Variable, min: number, max: number): number | undefined {
  const text = readText(env, name);
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
  throw badSetting(name, `a whole number from ${min} to ${max}, not ${JSON.stringify(text)}`);
}

export function readChoice(env: NodeJS.ProcessEnv, name: Variable, choices: readonly string[]): string | undefined {
  const text = readText(env, name)?.toLowerCase();
  if (text === undefined || choices.includes(text)) return text;
  throw badSetting(name, `${choices.join(' or ')}, not ${JSON.stringify(text)}`);
}

/** The value is never echoed, since a URL may hold a password. */
export function readUrl(env: NodeJS.ProcessEnv, name: Variable, schemes: readonly string[]): string | undefined {
  const text = readText(env, name);
  if (text === undefined) return undefined;
  if (URL.canParse(text) && schemes.some((scheme) => text.startsWith(`${scheme}://`))) return text;
  throw badSetting(name, `a URL that begins with ${schemes.map((scheme) => `${scheme}://`).join(' or ')}`);
}

export function readOrigin(env: NodeJS.ProcessEnv, name: Variable): string | undefined {
  const text = readUrl(env, name, ['http', 'https']);
  if (text === undefined) return undefined;
  const { origin, href } = new URL(text);
  if (href !== `${origin}/`) throw badSetting(name, 'a scheme, a host and a port alone, such as https://example.com');
  return origin;
}

export function readSecret(env: NodeJS.ProcessEnv, name: Variable): string | undefined {
  const text = readText(env, name);
  if (text === undefined || /^[!-~]{32,}$/.test(text)) return text;
  throw badSetting(name, '32 characters or more of ASCII with no spaces (try `openssl rand -hex 32`)');
}

export function readAddressRanges(env: NodeJS.ProcessEnv, name: Variable): string[] {
  const ranges = (readText(env, name) ?? '').split(',').flatMap((range) => range.trim() || []);
  for (const range of ranges) {
    const [, address = '', bits = '1'] = /^([^/]+)(?:\/([1-9]\d*))?$/.exec(range) ?? [];
    if (!isIP(address) || Number(bits) > (isIP(address) === 4 ? 32 : 128)) {
      throw badSetting(name, `comma-separated addresses or CIDR ranges, which ${JSON.stringify(range)} is not`);
    }
  }
  return ranges;
}
