/**
 * `npm run faults`, which docs/guarantees.md describes.
 *
 * rig/ starts the processes, and a proxy between them and PostgreSQL. traffic/ calls them, and history.ts keeps each request
 * with its times and its outcome: granted, refused or unknown. faults.ts injects the faults, under
 * LEASEHOLD_FAILOVER=lossless, and lost-history.ts ends the run with a lagging failover under the default settings.
 * checker/ judges the history and the final rows, and checker.test.ts shows it a bad history of each kind.
 *
 * The seed fixes the order of the faults and the driver's choices, but not their timing.
 */
import { randomInt } from 'node:crypto';
import { Command } from 'commander';
import { wholeNumber } from '../../src/cli/api-command.ts';
import { check } from './checker/check.ts';
import { History, loadHistory } from './history.ts';
import { LONG, runFaults, SHORT } from './run.ts';
import { summarise } from './summary.ts';

const PROGRESS_MS = 10_000;

const options = new Command('npm run faults --')
  .option('--seed <number>', 'for the choice of traffic and faults; the default is random', wholeNumber)
  .option('--operations <count>', 'go on until this many were answered; the default is a million', wholeNumber)
  .option('--seconds <count>', 'go on for this long', wholeNumber)
  .option('--short', 'the run of `npm run test:slow`: light traffic, and each fault in brief')
  .option('--only <text...>', 'inject only the faults whose names hold one of these')
  .option('--check <file>', 'check a saved history instead')
  .parse()
  .opts();

async function run({
  seed = randomInt(1, 1_000_000),
  short,
  only,
  seconds,
  operations = short || seconds ? 0 : 1_000_000,
}) {
  console.log(`Seed ${seed}`);
  const history = new History();
  const progress = () => console.log(`${Math.round(performance.now() / 1000)} s: ${history.answered} operations`);
  setInterval(progress, PROGRESS_MS).unref();
  return runFaults({ seed, only, seconds, operations, pace: short ? SHORT : LONG }, history);
}

const records = options.check && (await loadHistory(options.check));
const verdict = records ? { records, ...check(records) } : await run(options);
console.log(summarise(verdict));
process.exitCode = verdict.findings.length > 0 ? 1 : 0;
