/** Installs whichever of the named system programs this machine lacks, saying so first. */
import { spawnSync } from 'node:child_process';
import { parseArgs } from 'node:util';
import { findProgram, installAdvice, installCommands, type ProgramName } from '../src/basics/programs.ts';
import { requireUnix } from '../src/db/cluster/binaries.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { 'unless-database-url': { type: 'boolean' } },
});
const needed = values['unless-database-url'] && process.env.DATABASE_URL ? [] : (positionals as ProgramName[]);

if (needed.includes('postgresql')) requireUnix();

for (const name of needed.filter((each) => !findProgram(each))) {
  for (const [command = '', ...words] of installCommands(name)) {
    console.log(`${name} is needed and is not installed. Running: ${command} ${words.join(' ')}`);
    spawnSync(command, words, { stdio: 'inherit', env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' } });
  }
  if (!findProgram(name)) {
    console.error(`${name} could not be installed. ${installAdvice(name)}`);
    process.exit(1);
  }
}
