import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { PACKAGE_ROOT } from '../../src/basics/package.ts';

const MODELS = join(PACKAGE_ROOT, 'test/model');

t.test('each bug that `npm run mutants` plants still has its one place in the source', async (t) => {
  for (const list of readdirSync(MODELS).filter((name) => name.endsWith('-mutants.ts'))) {
    const { mutants } = await import(`./${list.replace('-mutants.ts', '')}-mutants.ts`);
    const outdated = mutants.filter(
      ({ file, find }) => readFileSync(join(PACKAGE_ROOT, file), 'utf8').split(find).length !== 2,
    );
    t.same(outdated, [], list);
  }
});
