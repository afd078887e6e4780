import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { PACKAGE_ROOT } from '../src/basics/package.ts';
import { temporaryDirectory } from './support/cli.ts';

const filesIn = (folder) =>
  readdirSync(join(PACKAGE_ROOT, folder), { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(join(PACKAGE_ROOT, path)).isFile());

t.test('the package holds its entry points, every module and every migration, and no test', async (t) => {
  const manifest = JSON.parse(readFileSync(join(PACKAGE_ROOT, 'package.json'), 'utf8'));
  // npm runs `prepare` even when told to ignore scripts, and a build would rewrite files under other tests.
  const args = ['pack', '--dry-run', '--json', '--offline', '--script-shell=true'];
  const [{ files }] = JSON.parse(execFileSync('npm', args, { cwd: PACKAGE_ROOT, encoding: 'utf8', stdio: 'pipe' }));
  const packed = files.map(({ path }) => path);
  const modules = [...filesIn('src'), ...filesIn('machines')].filter((path) => /(?<!\.d)\.ts$/.test(path));
  const needed = [
    'LICENSE',
    manifest.bin.leasehold,
    ...Object.values(manifest.exports['./client']).map((path) => join(path)),
    ...modules.map((path) => join('dist', path.replace(/ts$/, 'js'))),
    ...filesIn('migrations'),
  ];
  t.same(
    needed.filter((path) => !packed.includes(path)),
    [],
  );
  t.notMatch(packed.join('\n'), /^(dist\/)?(test|bench)\/|tsbuildinfo/m);
});

t.test('a missing system program is announced and installed, once', async (t) => {
  const bin = temporaryDirectory(t);
  const script = (name, body) => writeFileSync(join(bin, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  const install = () =>
    spawnSync(process.execPath, ['--import=tsx', 'scripts/install.ts', 'redis'], {
      cwd: PACKAGE_ROOT,
      env: { PATH: bin },
      encoding: 'utf8',
    });
  script('sudo', 'exec "$@"');
  script('apt-get', 'exit 100');
  t.match(install(), { status: 1, stderr: /redis could not be installed.*apt-get install .* redis-server/ });

  script('apt-get', `echo "called: $*"; [ "$1" = update ] || /bin/cp "$0" "${bin}/redis-server"`);
  t.match(install(), {
    status: 0,
    stdout: /redis is needed.*Running: .*redis-server\ncalled: install .* redis-server\n$/,
  });
  t.hasStrict(install(), { status: 0, stdout: '' });
});
