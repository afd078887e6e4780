/**
 * npm run bench -- [--quick | --record] [all | SUITE...]. With no suite named it runs the comparison with etcd.
 * `--record` also puts what each suite prints into docs/performance.md.
 */
import { readdirSync } from 'node:fs';
import { availableParallelism, machine, totalmem } from 'node:os';
import { parseArgs } from 'node:util';
import { type Bench, withCleanUps } from './harness/bench.ts';
import { markdownTable, recordTables } from './harness/page.ts';

const SUITES = readdirSync(import.meta.dirname)
  .filter((file) => file.endsWith('.ts') && file !== 'main.ts')
  .map((file) => file.slice(0, -'.ts'.length));

function refuse(message: string): never {
  console.error(message);
  process.exit(1);
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { quick: { type: 'boolean', default: false }, record: { type: 'boolean', default: false } },
});
const chosen = positionals.includes('all') ? SUITES : positionals.length > 0 ? positionals : ['etcd'];
const unknown = chosen.find((name) => !SUITES.includes(name));
if (unknown) refuse(`There is no suite named ${unknown}. Choose from: all, ${SUITES.join(', ')}`);
if (values.quick && values.record) refuse('The figures of a quick run mean nothing, so they cannot be recorded.');

let stopSuite: () => unknown = () => {};
for (const signal of ['SIGINT', 'SIGTERM']) {
  process.once(signal, async () => {
    await stopSuite();
    process.exit(1);
  });
}

async function runSuite(name: string): Promise<void> {
  const tables: string[] = [];
  const bench: Bench = {
    ...values,
    defer(cleanUp) {
      stopSuite = cleanUp;
    },
    progress: (text) => console.error(`… ${text}`),
    report(rows) {
      tables.push(markdownTable(rows));
      console.log(`\n${tables.at(-1)}\n`);
    },
  };
  const start = performance.now();
  await withCleanUps(bench, (await import(`./${name}.ts`)).default);
  if (values.record) recordTables(name, tables);
  bench.progress(`${name} took ${Math.round((performance.now() - start) / 1000)} s`);
}

console.error(
  `Node ${process.version}, ${availableParallelism()} ${machine()} cores, ${Math.round(totalmem() / 2 ** 30)} GiB`,
);
for (const name of chosen) {
  // One suite's failure does not cost the figures of the rest.
  await runSuite(name).catch((error: unknown) => {
    console.error(`${name} failed:`, error);
    process.exitCode = 1;
  });
}
