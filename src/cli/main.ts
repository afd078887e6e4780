#!/usr/bin/env node
import { REFUSALS } from '../basics/refusals.ts';
import { LeaseholdError } from '../client/errors.ts';
import { printable } from './output.ts';
import { buildProgram } from './program.ts';

function describe(error: unknown): string[] {
  if (!(error instanceof LeaseholdError)) return (error instanceof Error ? error.message : String(error)).split('\n');
  const meanings: Record<string, readonly [number, string]> = REFUSALS;
  const { reason, detail = meanings[error.code]?.[1], fix } = error.body;
  return [
    `${error.code}${reason ? ` (${reason})` : ''}${detail ? `: ${detail}` : ''}`,
    ...(fix ? [`fix: ${fix}`] : []),
  ];
}

await buildProgram()
  .parseAsync()
  .catch((error) => {
    console.error(`error: ${describe(error).map(printable).join('\n')}`);
    process.exitCode = 1;
  });
