import { readdirSync, statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { PACKAGE_ROOT } from '../../src/basics/package.ts';

/** More would save little, and would leave a core idle at the end of the run. */
const FILES_PER_BATCH = 12;
/** These take long or wait in real time, and would hold up the end of the run if they started late. */
const STARTED_FIRST = ['test/slow', 'test/slow/cli', 'test/slow/guides', 'test/model', 'test/identity'];

function testFilesIn(path: string): string[] {
  const inside = statSync(path).isDirectory() ? readdirSync(path, { recursive: true, encoding: 'utf8' }) : [''];
  const files = inside.map((name) => join(path, name)).filter((file) => /\.test\.ts$/.test(file));
  if (files.length === 0) throw new Error(`${path} holds no test.`);
  return files.map((file) => relative(PACKAGE_ROOT, file));
}

/** The test files in these files and folders. With none given, all but those of test/slow/. */
export function findTestFiles(paths: string[]): string[] {
  if (paths.length > 0) return [...new Set(paths.flatMap(testFilesIn))].sort();
  return findTestFiles([join(PACKAGE_ROOT, 'test')]).filter((file) => !file.startsWith('test/slow/'));
}

/**
 * Loading the server and warming it up cost more than most files' tests, so neighbours share a process. A folder is
 * always divided in the same way, whatever else runs.
 */
export function inBatches(files: string[]): string[][] {
  return [...new Set([...STARTED_FIRST, ...files.map(dirname)])].flatMap((folder) => {
    const neighbours = files.filter((file) => dirname(file) === folder);
    const length = Math.ceil(neighbours.length / FILES_PER_BATCH);
    return Array.from({ length }, (_, batch) => neighbours.filter((_, index) => index % length === batch));
  });
}
