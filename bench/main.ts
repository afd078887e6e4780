/** npm run bench -- [--quick] [all | SUITE...]. With no suite named it runs the comparison with etcd. */
import { readdirSync } from 'node:fs';
import { availableParallelism, machine, totalmem } from 'node:os';
import { parseArgs } from 'node:util';
import { type Bench, figure } from './harness/bench.ts';

const SUITES = readdirSync(import.meta.dirname)
  .filter((file) => file.endsWith('.ts') && file !== 'main.ts')
  .map((file) => file.slice(0, -'.ts'.length));

const { values, positionals } = parseArgs({ allowPositionals: true, options: { quick: { type: 'boolean' } } });
const chosen = positionals.includes('all') ? SUITES : positionals.length > 0 ? positionals : ['etcd'];
const unknown = chosen.find((name) => !SUITES.includes(name));
if (unknown) {
  console.error(`There is no suite named ${unknown}. Choose from: all, ${SUITES.join(', ')}`);
  process.exit(1);
}

const cleanUps: (() => unknown)[] = [];
async function cleanUp(): Promise<void> {
  while (cleanUps.length > 0) await cleanUps.pop()?.();
}
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => cleanUp().finally(() => process.exit(1)));

const bench: Bench = {
  quick: values.quick ?? false,
  defer: (action) => cleanUps.push(action),
  progress: (text) => console.error(`… ${text}`),
  report(title, rows) {
    const names = Object.keys(rows[0] ?? {});
    const cells = rows.map((row) => Object.values(row).map((cell) => (typeof cell === 'number' ? figure(cell) : cell)));
    const lines = [names, names.map(() => '---'), ...cells].map((line) => `| ${line.join(' | ')} |`);
    console.log(`\n${title}\n\n${lines.join('\n')}\n`);
  },
};

console.log(
  `Node ${process.version}, ${availableParallelism()} ${machine()} cores, ${Math.round(totalmem() / 2 ** 30)} GiB`,
);
for (const name of chosen) await (await import(`./${name}.ts`)).default(bench).finally(cleanUp);
