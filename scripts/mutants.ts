/**
 * Shows that the model-based suites can fail: `tsx scripts/mutants.ts [suite] [part of a bug's name]…`.
 *
 * Each test/model/NAME-mutants.ts lists bugs. They are planted one at a time in a copy of the tree, and each must make
 * test/model/NAME.test.ts fail.
 */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cp, mkdtemp, readdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { PACKAGE_ROOT } from '../src/basics/package.ts';

export interface Mutant {
  /** What goes wrong, as a sentence. */
  readonly name: string;
  readonly file: string;
  /** It must occur exactly once in the file. */
  readonly find: string;
  readonly replace: string;
}

const COPIED = ['package.json', 'tsconfig.json', 'machines', 'migrations', 'src', 'test', 'workers'];
const LIST_SUFFIX = '-mutants.ts';
const MODELS = join(PACKAGE_ROOT, 'test/model');

/** Ends the running suite, so that the copy is removed on the way out. */
const interrupted = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => interrupted.abort());

async function copyTree(tree: string): Promise<void> {
  for (const name of await readdir(PACKAGE_ROOT)) {
    if (COPIED.includes(name)) await cp(join(PACKAGE_ROOT, name), join(tree, name), { recursive: true });
  }
  await symlink(join(PACKAGE_ROOT, 'node_modules'), join(tree, 'node_modules'));
}

/** Only a counterexample from fast-check counts as caught: a suite that cannot start, or runs out of time, has found nothing. */
async function runSuite(tree: string, suite: string): Promise<{ verdict: string; output: string }> {
  const child = spawn(process.execPath, ['--import', 'tsx', `test/model/${suite}.test.ts`], {
    cwd: tree,
    signal: interrupted.signal,
    env: { ...process.env, MODEL_SHRINK: '0', TAP_TIMEOUT: '600' },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const [output, [code]] = await Promise.all([text(child.stdout), once(child, 'close')]);
  if (code === 0) return { verdict: 'survived', output };
  const found = /Property failed after \d+ tests/.test(output) && !output.includes('timeout!');
  return { verdict: found ? 'caught' : 'broken', output };
}

async function tryMutant(tree: string, suite: string, { file, find, replace }: Mutant): Promise<string> {
  const path = join(tree, file);
  const original = await readFile(path, 'utf8');
  const parts = original.split(find);
  if (parts.length !== 2) return 'outdated';
  await writeFile(path, parts.join(replace));
  const { verdict, output } = await runSuite(tree, suite);
  await writeFile(path, original);
  if (verdict === 'broken') console.error(output);
  return verdict;
}

async function trySuite(tree: string, suite: string, nameParts: string[]): Promise<string[]> {
  const { mutants }: { mutants: Mutant[] } = await import(pathToFileURL(join(MODELS, suite + LIST_SUFFIX)).href);
  const clean = await runSuite(tree, suite);
  if (clean.verdict !== 'survived') throw new Error(`The ${suite} suite fails with no bug planted:\n${clean.output}`);
  const verdicts: string[] = [];
  for (const mutant of mutants.filter(
    ({ name }) => nameParts.length === 0 || nameParts.some((part) => name.includes(part)),
  )) {
    const verdict = await tryMutant(tree, suite, mutant);
    console.log(`${verdict.padEnd(8)}  ${suite}: ${mutant.name}`);
    verdicts.push(verdict);
  }
  return verdicts;
}

const [chosen, ...nameParts] = process.argv.slice(2);
const suites = (await readdir(MODELS))
  .filter((name) => name.endsWith(LIST_SUFFIX))
  .map((name) => name.slice(0, -LIST_SUFFIX.length));
if (chosen && !suites.includes(chosen)) {
  console.error(`There is no suite ${chosen}. Choose from: ${suites.join(', ')}.`);
  process.exit(2);
}

const tree = await mkdtemp(join(tmpdir(), 'leasehold-mutants-'));
try {
  await copyTree(tree);
  const verdicts: string[] = [];
  for (const suite of chosen ? [chosen] : suites) verdicts.push(...(await trySuite(tree, suite, nameParts)));
  const caught = verdicts.filter((verdict) => verdict === 'caught').length;
  console.log(`${caught} of ${verdicts.length} planted bugs were caught.`);
  process.exitCode = caught > 0 && caught === verdicts.length ? 0 : 1;
} finally {
  await rm(tree, { recursive: true });
}
