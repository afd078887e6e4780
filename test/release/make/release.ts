/** A built checkout of the release. Its server, its client and its tests' helpers make the fixture; none of today's do. */
import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { PACKAGE_ROOT } from '../../../src/basics/package.ts';

const COMMIT = 'b126697';

const MODULES = [
  'dist/src/client/index.js',
  'dist/src/db/cluster/binaries.js',
  'dist/src/db/cluster/cluster.js',
  'dist/src/client/code-import.js',
  ...['api', 'cli', 'executor', 'form-browser', 'lab', 'licensing', 'pools', 'provider', 'until'].map(
    (name) => `test/support/${name}.ts`,
  ),
  'test/subscriptions/feeds.ts',
  'test/subscriptions/gateways.ts',
  'test/webhooks/receiver.ts',
];

/** A shallow clone, or a source archive, lacks the commit. */
export const hasRelease = () =>
  spawnSync('git', ['cat-file', '-e', `${COMMIT}^{commit}`], { cwd: PACKAGE_ROOT }).status === 0;

export function buildRelease(directory) {
  const input = execFileSync('git', ['archive', COMMIT], { cwd: PACKAGE_ROOT, maxBuffer: Number.POSITIVE_INFINITY });
  execFileSync('tar', ['-x'], { cwd: directory, input });
  execFileSync('npm', ['ci', '--prefer-offline', '--no-audit'], { cwd: directory, stdio: 'pipe' });
}

/** Resolves to all that those modules export, and to the `tap` on which they register. */
export async function checkOutRelease(directory) {
  buildRelease(directory);
  const load = (path) => import(pathToFileURL(join(directory, path)).href);
  const { default: tap } = await load('node_modules/tap/dist/esm/index.js');
  return Object.assign({ tap }, ...(await Promise.all(MODULES.map(load))).map((module) => ({ ...module })));
}
