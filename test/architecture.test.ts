import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import t from 'tap';
import { PACKAGE_ROOT } from '../src/basics/package.ts';

const read = (file) => readFileSync(join(PACKAGE_ROOT, file), 'utf8');
const pathsIn = (text) => [...text.matchAll(/`((?:src|machines|workers|test)\/[^`]*)`/g)].map(([, path]) => path);

const page = read('docs/architecture.md');
const rows = page.match(/^\| `(src|machines)\/.*?\|/gm).map(pathsIn);
const rowOf = (file) => rows.findIndex((folders) => folders.some((folder) => file.startsWith(folder)));
const sources = ['machines', 'src', 'workers']
  .flatMap((top) => readdirSync(join(PACKAGE_ROOT, top), { recursive: true }).map((name) => join(top, name)))
  .filter((file) => file.endsWith('.ts'));

t.test('the page names every folder of the source, and only paths that exist', async (t) => {
  const unlisted = sources.filter((file) => rowOf(file) < 0);
  const missing = pathsIn(page).filter((path) => !existsSync(join(PACKAGE_ROOT, path)));
  t.same({ unlisted, missing }, { unlisted: [], missing: [] });
});

t.test('a folder imports only from its own row of the table and those above it', async (t) => {
  const imports = sources.flatMap((file) =>
    [...read(file).matchAll(/(?:from |import\()'(\.[^']+)'/g)].map(([, path]) => [file, join(dirname(file), path)]),
  );
  const backwards = imports.filter(([file, imported]) => rowOf(imported) > rowOf(file));
  t.ok(imports.length > sources.length);
  t.same(backwards, []);
});
