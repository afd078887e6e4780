/**
 * `npm test -- [--verbose] [--jobs N] [file or folder]…` runs test files in batches, all on one PostgreSQL cluster. It
 * prints a line for each file, and the TAP of each failure.
 */
import { chmodSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import pLimit from 'p-limit';
import { PACKAGE_ROOT } from '../../src/basics/package.ts';
import { startTestCluster } from '../../test/support/cluster.ts';
import { compileTests } from './compile.ts';
import { findTestFiles, inBatches } from './files.ts';
import { Report } from './report.ts';
import { BATCH_PROGRAM, type Run, runBatch } from './run-batch.ts';

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    verbose: { type: 'boolean', default: false },
    // A test spends about half of its time waiting.
    jobs: { type: 'string', default: String(Math.min(2 * availableParallelism() + 1, 8)) },
  },
});

const interrupt = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => interrupt.abort());
// The reader of a pipe, such as `head`, may leave early.
process.stdout.on('error', () => interrupt.abort());

/** Resolves to whether every file passed. */
async function runAll(files: string[], run: Run): Promise<boolean> {
  const report = new Report(options.verbose);
  await pLimit(Number(options.jobs)).map(inBatches(files), async (batch) => {
    const result = run.interrupted.aborted ? undefined : await runBatch(batch, run);
    if (result && !run.interrupted.aborted) report.add(batch, result);
  });
  return !run.interrupted.aborted && report.conclude();
}

const files = findTestFiles(positionals);
mkdirSync(join(PACKAGE_ROOT, '.tap'), { recursive: true });
const build = mkdtempSync(join(PACKAGE_ROOT, '.tap/build-'));
const temporary = mkdtempSync(join(tmpdir(), 'leasehold-tests-'));
try {
  // Some tests run a program as another user.
  chmodSync(temporary, 0o755);
  const compiled = await compileTests([BATCH_PROGRAM, ...files], build);
  const cluster = await startTestCluster();
  const env = { ...process.env, TMPDIR: temporary, TEST_CLUSTER_URL: cluster.url };
  process.exitCode = (await runAll(files, { compiled, env, interrupted: interrupt.signal }).finally(cluster.stop))
    ? 0
    : 1;
} finally {
  rmSync(build, { recursive: true });
  // A fault run that fails leaves its history there, and has printed the path.
  const hasHistory =
    !interrupt.signal.aborted && readdirSync(temporary).some((name) => name.startsWith('leasehold-faults-'));
  if (!hasHistory) rmSync(temporary, { recursive: true, force: true, maxRetries: 5 });
}
