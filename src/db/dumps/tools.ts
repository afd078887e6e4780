/** Runs PostgreSQL's client programs. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import type { Binaries } from '../cluster/binaries.ts';

type Tool = 'pg_dump' | 'pg_restore' | 'psql';

interface RunningTool {
  readonly input: Writable;
  readonly output: Readable;
  /** Rejects with the tool's own message. */
  readonly done: Promise<void>;
}

export function startTool({ directory }: Binaries, tool: Tool, args: string[], url?: string): RunningTool {
  const env = { ...process.env };
  const target: string[] = [];
  if (url) {
    // Any user of the machine can read a command line, so the password goes in the environment.
    const address = new URL(url);
    const password = address.searchParams.get('password') ?? decodeURIComponent(address.password);
    if (password) env.PGPASSWORD = password;
    address.password = '';
    if (address.searchParams.has('password')) address.searchParams.delete('password');
    target.push('--no-password', `--dbname=${address}`);
  }
  const child = spawn(join(directory, tool), [...target, ...args], { env });
  // A tool that stops reading says why as it exits.
  child.stdin.on('error', () => {});
  const done = Promise.all([once(child, 'exit'), text(child.stderr)]).then(([[code, signal], message]) => {
    if (code !== 0) throw new Error(message.trim() || `${tool} failed (${code ?? signal}).`);
  });
  done.catch(() => {});
  return { input: child.stdin, output: child.stdout, done };
}

export async function runTool(...call: Parameters<typeof startTool>): Promise<string> {
  const { input, output, done } = startTool(...call);
  input.end();
  return (await Promise.all([text(output), done]))[0];
}
