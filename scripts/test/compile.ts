/** Compiles test files once, so that no process needs a module loader. tsx's and tap's triple the time that the server takes to load. */
import { readFile } from 'node:fs/promises';
import { join, relative, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build, type Plugin } from 'esbuild';
import { PACKAGE_ROOT } from '../../src/basics/package.ts';

const PRODUCT = /^(src|machines|workers)\//;

const asJavaScript = (path: string): string => path.replace(/\.ts$/, '.js');

/** Tests run the files of dist/, which are what users get. */
const builtProduct: Plugin = {
  name: 'built-product',
  setup({ onResolve }) {
    onResolve({ filter: /^\./ }, ({ resolveDir, path }) => {
      const file = relative(PACKAGE_ROOT, resolve(resolveDir, path));
      if (!PRODUCT.test(file)) return undefined;
      return { path: pathToFileURL(join(PACKAGE_ROOT, 'dist', asJavaScript(file))).href, external: true };
    });
  },
};

/** A test finds the files that lie beside its source. */
const sourceUrls: Plugin = {
  name: 'source-urls',
  setup({ onLoad }) {
    onLoad({ namespace: 'file', filter: /\.ts$/ }, async ({ path }) => ({
      contents: (await readFile(path, 'utf8')).replaceAll('import.meta.url', JSON.stringify(pathToFileURL(path))),
      loader: 'ts',
    }));
  },
};

/** Several files share a process, so a file's `t` is its own subtest, which batch.ts makes, and not the root. */
const subtestPerFile: Plugin = {
  name: 'subtest-per-file',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^tap$/ }, ({ importer }) =>
      importer.endsWith('.test.ts') ? { namespace: 'subtest', path: importer } : undefined,
    );
    onLoad({ namespace: 'subtest', filter: /./ }, () => ({ contents: 'export default globalThis.subtestOfFile' }));
  },
};

/** Resolves to a function from a file to its compiled form. `directory` must be able to reach node_modules. */
export async function compileTests(files: string[], directory: string): Promise<(file: string) => string> {
  await build({
    absWorkingDir: PACKAGE_ROOT,
    entryPoints: files,
    outbase: '.',
    outdir: directory,
    bundle: true,
    splitting: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    sourcemap: true,
    plugins: [builtProduct, sourceUrls, subtestPerFile],
  });
  return (file) => join(directory, asJavaScript(file));
}
