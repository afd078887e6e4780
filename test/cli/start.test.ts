import { build } from 'esbuild';
import t from 'tap';
import { CLI } from '../support/cli.ts';

t.test('the command line loads only small packages before it knows its command', async (t) => {
  const packages = new Set();
  const staticImports = {
    name: 'static-imports',
    setup: ({ onResolve }) =>
      onResolve({ filter: /./ }, ({ path, kind }) => {
        if (kind === 'import-statement' && !/^(\.|node:)/.test(path)) packages.add(path);
        return kind === 'dynamic-import' ? { external: true } : undefined;
      }),
  };
  const options = { bundle: true, write: false, packages: 'external', platform: 'node', format: 'esm' };
  await build({ ...options, entryPoints: [CLI], plugins: [staticImports] });
  t.same([...packages].sort(), ['commander', 'env-paths', 'string-width']);
});
