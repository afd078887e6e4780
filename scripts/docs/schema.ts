import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../../src/basics/package.ts';
import { newestPostgres } from '../../src/db/cluster/binaries.ts';

export const SCHEMA_FILE: string = join(PACKAGE_ROOT, 'docs/schema.sql');

const HEADING = "-- The schema that the migrations make, less pg-boss's own. `npm run docs` rewrites this file.";

/** Comments and session settings, which differ from one version of pg_dump to the next. */
const PREAMBLE = /^(--|SET |SELECT pg_catalog\.set_config|\\(un)?restrict ).*\n/gm;

function tidyDump(dump: string): string {
  return `${HEADING}\n\n${dump
    .replace(PREAMBLE, '')
    .replace(/\n{3,}/g, '\n\n')
    .trim()}\n`;
}

export function dumpSchema(url: string): string {
  const flags = ['--schema-only', '--schema=leasehold', '--no-owner', '--no-acl', `--dbname=${url}`];
  return tidyDump(execFileSync(join(newestPostgres().directory, 'pg_dump'), flags, { encoding: 'utf8' }));
}
