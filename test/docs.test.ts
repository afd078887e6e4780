import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import GithubSlugger from 'github-slugger';
import t from 'tap';
import { stalePages } from '../scripts/docs/pages.ts';
import { dumpSchema, SCHEMA_FILE } from '../scripts/docs/schema.ts';
import { PACKAGE_ROOT } from '../src/basics/package.ts';
import { migratedDatabase } from './support/database.ts';
import { startServer } from './support/server.ts';

t.test('the generated parts of the docs are current', async (t) => {
  const { app } = await startServer(t);
  t.same([...stalePages(app).keys()], [], 'if not, run: npm run docs');
});

t.test('docs/schema.sql is the schema that the migrations make', async (t) => {
  const { url } = await migratedDatabase(t);
  t.equal(readFileSync(SCHEMA_FILE, 'utf8'), dumpSchema(url), 'if not, run: npm run docs');
});

/** A page's text, less its code blocks. */
const proseOf = (page) => readFileSync(join(PACKAGE_ROOT, page), 'utf8').replace(/^ *```.*?^ *```/gms, '');

function anchorsOf(page) {
  const slugger = new GithubSlugger();
  return [...proseOf(page).matchAll(/^#+ (.+)/gm)].map(([, heading]) => slugger.slug(heading));
}

t.test('every link between the pages leads to a file, and to its heading', async (t) => {
  const pages = [
    ...readdirSync(PACKAGE_ROOT),
    ...readdirSync(join(PACKAGE_ROOT, 'docs')).map((name) => `docs/${name}`),
  ].filter((name) => name.endsWith('.md'));
  const anchors = new Map(pages.map((page) => [page, anchorsOf(page)]));
  const links = pages.flatMap((page) =>
    [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(([, path, anchor]) => ({
      page,
      file: path ? join(dirname(page), path) : page,
      anchor,
    })),
  );
  const isBroken = ({ file, anchor }) =>
    anchor ? !anchors.get(file)?.includes(anchor) : !existsSync(join(PACKAGE_ROOT, file));
  t.ok(links.length > pages.length);
  t.same(
    links.filter(isBroken).map(({ page, file, anchor }) => `${page}: ${file}#${anchor}`),
    [],
  );
});
