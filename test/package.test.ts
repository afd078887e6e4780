import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { PACKAGE_ROOT } from '../src/basics/package.ts';
import { temporaryDirectory } from './support/cli.ts';

const filesIn = (folder) =>
  readdirSync(join(PACKAGE_ROOT, folder), { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(join(PACKAGE_ROOT, path)).isFile());

// What `prepare` adds to the build.
execFileSync(process.execPath, ['--import=tsx', 'scripts/client-types.ts'], { cwd: PACKAGE_ROOT });

const CONSUMER = `
import { Api, type AnswerOf, Beds, Jobs, LicenseClient, Reservations } from './client/index.js';

const api = new Api({ url: '', token: '' });
const user: AnswerOf<'GET /admin/users/:id'> = await api.call('POST /admin/users', { body: { name: 'a', role: 'member' } });
for await (const token of api.list('GET /admin/tokens', 'tokens', { query: { user_id: user.user_id } })) token.scopes.includes('admin');
const keys = ['lab/a'] as const;
const run = await new Reservations(api).acquire(keys);
(await new Jobs(api).run({ executor: 'e', run_id: run.run_id, keys, payload: { any: 'thing' } })).status.trim();
(await new Beds(api).acquire({ need: { board: 'rpi5' } })).beds[0]?.devices.dut?.console;
await api.call('POST /admin/codes/import', { query: { product_id: 'p' }, body: new Uint8Array() });
(await new LicenseClient({ url: '', clientId: '' }).activate('code')).features.includes('export');

// @ts-expect-error: no such route
await api.call('GET /admin/nobody');
// @ts-expect-error: the parameter is missing
await api.call('GET /admin/users/:id');
// @ts-expect-error: no such parameter
await api.call('GET /admin/users/:id', { params: { user_id: '' } });
// @ts-expect-error: no such field of the query
await api.call('GET /admin/users', { query: { role: 'admin' } });
// @ts-expect-error: no such field of the body
await api.call('PATCH /admin/users/:id', { params: { id: '' }, body: { name: 'a', enabled: true } });
// @ts-expect-error: no such role
await api.call('POST /admin/users', { body: { name: 'a', role: 'owner' } });
// @ts-expect-error: no such field of the answer
user.password;
// @ts-expect-error: no such list
api.list('GET /admin/users', 'tokens');
`;

t.test("the client's declarations check a program's calls, with nothing of the server beside them", async (t) => {
  const directory = temporaryDirectory(t);
  cpSync(join(PACKAGE_ROOT, 'dist/src/client'), join(directory, 'client'), { recursive: true });
  writeFileSync(join(directory, 'package.json'), '{"type":"module"}');
  writeFileSync(join(directory, 'program.ts'), CONSUMER);
  const declarations = readdirSync(join(directory, 'client')).filter((name) => name.endsWith('.d.ts'));
  const options = '--noEmit --strict --skipLibCheck false --module nodenext --lib es2023 --types node'.split(' ');
  const modules = join(PACKAGE_ROOT, 'node_modules');
  const files = ['program.ts', ...declarations.map((name) => join('client', name))];
  const tsc = [join(modules, 'typescript/bin/tsc'), ...options, '--typeRoots', join(modules, '@types'), ...files];
  t.hasStrict(spawnSync(process.execPath, tsc, { cwd: directory, encoding: 'utf8' }), { stdout: '', status: 0 });
});

t.test("the client's code imports nothing of the server", async (t) => {
  const modules = filesIn('dist/src/client').filter((path) => path.endsWith('.js'));
  const code = modules.map((path) => readFileSync(join(PACKAGE_ROOT, path), 'utf8')).join('\n');
  const imported = [...code.matchAll(/(?:^(?:import|export) .* from |import\()['"](?!node:|\.\/)(.*?)['"]/gm)].map(
    ([, name]) => name,
  );
  t.same([...new Set(imported)].sort(), ['env-paths', 'jose', 'open', 'openid-client', 'standardwebhooks', 'ws']);
});

t.test('the package holds its entry points, every module and every migration, and no test', async (t) => {
  const manifest = JSON.parse(readFileSync(join(PACKAGE_ROOT, 'package.json'), 'utf8'));
  // npm runs `prepare` even when told to ignore scripts, and a build would rewrite files under other tests.
  const args = ['pack', '--dry-run', '--json', '--offline', '--script-shell=true'];
  const [{ files }] = JSON.parse(execFileSync('npm', args, { cwd: PACKAGE_ROOT, encoding: 'utf8', stdio: 'pipe' }));
  const packed = files.map(({ path }) => path);
  const modules = [...filesIn('src'), ...filesIn('machines')].filter((path) => /(?<!\.d)\.ts$/.test(path));
  const needed = [
    'LICENSE',
    'CHANGELOG.md',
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
