import { cpSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { PACKAGE_ROOT } from '../../src/basics/package.ts';
import { CLI, temporaryDirectory } from './cli.ts';

/** A copy of the built package with more migrations, as a later release would be. */
export function nextRelease(t, migrations) {
  const root = temporaryDirectory(t);
  for (const name of ['package.json', 'dist', 'migrations', 'src/http/pages/assets']) {
    cpSync(join(PACKAGE_ROOT, name), join(root, name), { recursive: true });
  }
  symlinkSync(join(PACKAGE_ROOT, 'node_modules'), join(root, 'node_modules'));
  for (const [name, sql] of Object.entries(migrations)) writeFileSync(join(root, 'migrations', name), sql);
  return { main: join(root, relative(PACKAGE_ROOT, CLI)) };
}
