import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import t from 'tap';
import { stalePages } from '../scripts/generated-docs.ts';
import { dumpSchema, SCHEMA_FILE } from '../scripts/schema-dump.ts';
import { PACKAGE_ROOT } from '../src/basics/package.ts';
import { migratedDatabase } from './support/database.ts';
import { startServer } from './support/server.ts';

t.test('the generated parts of the docs are current', async (t) => {
  const { app } = await startServer(t);
  t.same([...stalePages(app.operations).keys()], [], 'if not, run: npm run docs');
});

t.test('docs/schema.sql is the schema that the migrations make', async (t) => {
  const { url } = await migratedDatabase(t);
  t.equal(readFileSync(SCHEMA_FILE, 'utf8'), dumpSchema(url), 'if not, run: npm run docs');
});

t.test('every link between the pages leads to a file', async (t) => {
  const pages = readdirSync(join(PACKAGE_ROOT, 'docs')).filter((file) => file.endsWith('.md'));
  const links = ['README.md', 'CHANGELOG.md', ...pages.map((file) => `docs/${file}`)].flatMap((page) =>
    [...readFileSync(join(PACKAGE_ROOT, page), 'utf8').matchAll(/\]\((?!https?:)([^)#]+)/g)].map(([, target]) =>
      join(dirname(page), target),
    ),
  );
  t.ok(links.length > pages.length);
  t.same(
    links.filter((target) => !existsSync(join(PACKAGE_ROOT, target))),
    [],
  );
});
