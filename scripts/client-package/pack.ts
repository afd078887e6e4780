/** Makes leasehold-client-VERSION.tgz, in the directory that is given or else the current one. */
import { execSync } from 'node:child_process';
import { copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { PACKAGE_ROOT } from '../../src/basics/package.ts';
import { bundle, COMMAND, LIBRARY, notices } from './bundle.ts';
import { clientDeclarations } from './declarations.ts';

const { version, license } = JSON.parse(readFileSync(join(PACKAGE_ROOT, 'package.json'), 'utf8'));
const MANIFEST = {
  name: 'leasehold-client',
  version,
  description: "Leasehold's client, for licences, locks, lab beds and jobs",
  license,
  type: 'module',
  engines: { node: '>=20.10' },
  bin: { 'leasehold-client': 'bin/main.cjs' },
  main: 'cjs/index.js',
  exports: {
    // A Node that can require ESM loads one copy for both ways, so `instanceof` holds between them.
    '.': { 'module-sync': './esm/index.js', import: './esm/index.js', default: './cjs/index.js' },
    './package.json': './package.json',
  },
};

const destination = resolve(process.argv[2] ?? '.');
const folder = mkdtempSync(join(tmpdir(), 'leasehold-client-'));
const write = (name: string, text: string): void => writeFileSync(join(folder, name), text);
try {
  const bundled = await Promise.all([
    bundle(LIBRARY, 'esm', join(folder, 'esm/index.js')),
    bundle(LIBRARY, 'cjs', join(folder, 'cjs/index.js')),
    bundle(COMMAND, 'cjs', join(folder, MANIFEST.bin['leasehold-client'])),
  ]);
  for (const [name, text] of clientDeclarations())
    for (const format of ['esm', 'cjs']) write(`${format}/${name}`, text);
  write('cjs/package.json', '{ "type": "commonjs" }\n');
  write('package.json', `${JSON.stringify(MANIFEST, null, 2)}\n`);
  write('NOTICES.txt', notices(bundled.flat()));
  copyFileSync(join(PACKAGE_ROOT, 'LICENSE'), join(folder, 'LICENSE'));
  copyFileSync(new URL('README.md', import.meta.url), join(folder, 'README.md'));
  execSync('npm pack', { cwd: folder, stdio: 'pipe' });
  const file = `${MANIFEST.name}-${version}.tgz`;
  copyFileSync(join(folder, file), join(destination, file));
  console.log(join(destination, file));
} finally {
  rmSync(folder, { recursive: true });
}
