/** Runs PostgreSQL's client programs. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { rootCertificates } from 'node:tls';
import type { Binaries } from '../cluster/binaries.ts';
import { rootCertificate, sslMode, trustsNodeAuthorities, withParameters } from '../connections/tls.ts';

type Tool = 'pg_dump' | 'pg_restore' | 'psql';

interface ToolOptions {
  readonly url?: string;
  readonly signal?: AbortSignal;
}

interface RunningTool {
  readonly input: Writable;
  readonly output: Readable;
  /** Rejects with the tool's own message. */
  readonly done: Promise<void>;
}

/** How a tool is to reach the database as the driver does. `scratch` is a private directory. */
function target(url: string, scratch: string): { flags: string[]; env: NodeJS.ProcessEnv } {
  const address = new URL(url);
  // Any user of the machine can read a command line, so the password goes in the environment.
  const password = address.searchParams.get('password') ?? decodeURIComponent(address.password);
  address.password = '';
  const changes: Record<string, string | undefined> = { sslmode: sslMode(url), sslrootcert: rootCertificate(url) };
  if (trustsNodeAuthorities(url)) {
    const extra = process.env.NODE_EXTRA_CA_CERTS;
    changes.sslrootcert = join(scratch, 'authorities.pem');
    writeFileSync(changes.sslrootcert, [...rootCertificates, extra ? readFileSync(extra, 'utf8') : ''].join('\n'));
  }
  const dbname = withParameters(address.href, {
    ...changes,
    password: undefined,
    ssl: undefined,
    uselibpqcompat: undefined,
  });
  return { flags: ['--no-password', `--dbname=${dbname}`], env: password ? { PGPASSWORD: password } : {} };
}

export function startTool(
  { directory }: Binaries,
  tool: Tool,
  args: string[],
  { url, signal }: ToolOptions = {},
): RunningTool {
  const scratch = mkdtempSync(join(tmpdir(), 'leasehold-tool-'));
  const { flags = [], env } = url ? target(url, scratch) : {};
  const child = spawn(join(directory, tool), [...flags, ...args], { env: { ...process.env, ...env }, signal });
  // A tool that stops reading says why as it exits.
  child.stdin.on('error', () => {});
  const done = Promise.all([once(child, 'exit'), text(child.stderr)]).then(([[code, killedBy], message]) => {
    if (code !== 0) throw new Error(message.trim() || `${tool} failed (${code ?? killedBy}).`);
  });
  done.catch(() => {}).finally(() => rmSync(scratch, { recursive: true, force: true }));
  return { input: child.stdin, output: child.stdout, done };
}

export async function runTool(...call: Parameters<typeof startTool>): Promise<string> {
  const { input, output, done } = startTool(...call);
  input.end();
  return (await Promise.all([text(output), done]))[0];
}
