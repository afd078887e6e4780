/**
 * Builds `leasehold-client` as one executable, in the directory that is given or else in build/. It is a copy of the
 * Node that runs this script with the command inside: https://nodejs.org/api/single-executable-applications.html
 */
import { execFileSync } from 'node:child_process';
import { chmodSync, copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { inject } from 'postject';
import { PACKAGE_ROOT } from '../../src/basics/package.ts';
import { bundle, COMMAND, notices } from './bundle.ts';

if (process.config.variables.node_shared) {
  console.error('This Node needs a shared library, so a copy would not run alone. Use a Node from nodejs.org.');
  process.exit(1);
}

const destination = resolve(process.argv[2] ?? 'build');
const executable = join(destination, process.platform === 'win32' ? 'leasehold-client.exe' : 'leasehold-client');
const folder = mkdtempSync(join(tmpdir(), 'leasehold-client-'));

function codesign(...args: string[]): void {
  if (process.platform === 'darwin') execFileSync('codesign', [...args, executable]);
}

try {
  const config = { main: 'main.cjs', output: 'main.blob', disableExperimentalSEAWarning: true, useCodeCache: true };
  const bundled = await bundle(COMMAND, 'cjs', join(folder, config.main));
  writeFileSync(join(folder, 'config.json'), JSON.stringify(config));
  execFileSync(process.execPath, ['--experimental-sea-config', 'config.json'], { cwd: folder, stdio: 'pipe' });

  mkdirSync(destination, { recursive: true });
  copyFileSync(process.execPath, executable);
  chmodSync(executable, 0o755);
  codesign('--remove-signature');
  await inject(executable, 'NODE_SEA_BLOB', readFileSync(join(folder, config.output)), {
    sentinelFuse: 'NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2',
    machoSegmentName: 'NODE_SEA',
  });
  codesign('--sign', '-');
  copyFileSync(join(PACKAGE_ROOT, 'LICENSE'), join(destination, 'LICENSE'));
  writeFileSync(join(destination, 'NOTICES.txt'), notices(bundled));
  console.log(executable);
} finally {
  rmSync(folder, { recursive: true });
}
