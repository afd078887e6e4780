#!/usr/bin/env node
import { REFUSALS } from '../basics/refusals.ts';
import { LeaseholdError } from '../client/errors.ts';
import { printable } from './output.ts';
import { buildProgram } from './program.ts';

/** Such as a refused connection, a certificate that is not trusted or a proxy's answer. */
function firstCause({ cause }: Error): Error | undefined {
  return cause instanceof Error ? (firstCause(cause) ?? cause) : undefined;
}

function describe(error: unknown): string[] {
  if (!(error instanceof LeaseholdError)) return (error instanceof Error ? error.message : String(error)).split('\n');
  const meanings: Record<string, readonly [number, string]> = REFUSALS;
  const { reason, detail = meanings[error.code]?.[1], fix } = error.body;
  const cause = firstCause(error)?.message;
  return [
    `${error.code}${reason ? ` (${reason})` : ''}${detail ? `: ${detail}` : ''}`,
    ...(cause ? [`cause: ${cause}`] : []),
    ...(fix ? [`fix: ${fix}`] : []),
  ];
}

await buildProgram()
  .parseAsync()
  .catch((error) => {
    console.error(`error: ${describe(error).map(printable).join('\n')}`);
    process.exitCode = 1;
  });
