import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { PACKAGE_ROOT } from '../../src/basics/package.ts';
import { apiAs } from '../support/api.ts';
import { startCli, temporaryDirectory } from '../support/cli.ts';
import { migratedDatabase } from '../support/database.ts';
import { openKeyShop } from '../support/licensing.ts';
import { run } from '../support/seat-helper.ts';
import { ADMIN_TOKEN } from '../support/server.ts';

const filesIn = (folder) =>
  readdirSync(join(PACKAGE_ROOT, folder), { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(join(PACKAGE_ROOT, path)).isFile());

/** Installs a packed file in a new project outside the checkout. */
async function install(file) {
  const project = temporaryDirectory(t);
  writeFileSync(join(project, 'package.json'), '{"private": true}');
  const { stderr } = await run('npm', ['install', '--prefer-offline', '--no-audit', file], { cwd: project });
  return { project, modules: join(project, 'node_modules'), warnings: stderr.match(/^npm warn.*/gim) ?? [] };
}

const tarballs = temporaryDirectory(t);
const inCheckout = async (...args) => (await run('npm', args, { cwd: PACKAGE_ROOT })).stdout;
// npm runs `prepare` even when told to ignore scripts, and its build would rewrite files under other tests.
await run(process.execPath, ['--import=tsx', 'scripts/client-types.ts'], { cwd: PACKAGE_ROOT });
const [whole] = JSON.parse(await inCheckout('pack', '--json', '--script-shell=true', '--pack-destination', tarballs));
const server = await install(join(tarballs, whole.filename));
const client = await install((await inCheckout('run', '--silent', 'pack:client', tarballs)).trim());

const consumer = (name) => `
import { Api, type AnswerOf, Beds, Jobs, LicenseClient, Reservations } from '${name}';

export async function main() {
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
}
`;

const program = (imports) => `${imports}
(async () => {
  const { URL: url, CLIENT_ID: clientId, KEY, PROOF_KEY } = process.env;
  const client = new leasehold.LicenseClient({ url, clientId, proofKeys: [JSON.parse(PROOF_KEY)] });
  await client.signInWithKey(KEY);
  const seat = client.holdSeat(await client.findLicense(), { work: async () => console.log(seat.features.join()) });
  await seat.ended;
  console.log(Object.keys(leasehold).sort().join());
})();`;

t.test('leasehold-client is at most 10 packages and 3 MB, and installs without a warning', async (t) => {
  const { packages } = JSON.parse(readFileSync(join(client.project, 'package-lock.json'), 'utf8'));
  t.same(Object.keys(packages), ['', 'node_modules/leasehold-client']);
  const kilobytes = Number.parseInt((await run('du', ['-sk', client.modules])).stdout, 10);
  t.ok(kilobytes * 1024 <= 3e6, `it takes ${kilobytes} KiB`);
  t.same(client.warnings, []);
  t.match(readFileSync(join(client.modules, 'leasehold-client/NOTICES.txt'), 'utf8'), /^jose \d.*\n\n.*MIT/m);
});

t.test("both packages' declarations check a program's calls", async (t) => {
  const modules = join(PACKAGE_ROOT, 'node_modules');
  const options = '--noEmit --strict --skipLibCheck false --module node16 --lib es2023 --types node'.split(' ');
  for (const [{ project }, name, files] of [
    [client, 'leasehold-client', ['program.mts', 'program.cts']],
    [server, 'leasehold/client', ['program.mts']],
  ]) {
    for (const file of files) writeFileSync(join(project, file), consumer(name));
    const tsc = [join(modules, 'typescript/bin/tsc'), ...options, '--typeRoots', join(modules, '@types'), ...files];
    t.hasStrict(spawnSync(process.execPath, tsc, { cwd: project, encoding: 'utf8' }), { stdout: '', status: 0 }, name);
  }
});

t.test('the installed server gives a seat to each form of the client, and none prints a warning', async (t) => {
  const settings = { PORT: '0', DATABASE_URL: (await migratedDatabase(t)).url, LEASEHOLD_ADMIN_TOKEN: ADMIN_TOKEN };
  const serving = startCli(t, ['serve'], settings, { main: join(server.modules, '.bin/leasehold') });
  const [, url] = await serving.printed(/serving on (\S+)\n/);
  const admin = apiAs(url, ADMIN_TOKEN);
  const shop = await openKeyShop(admin, { features: ['raw'] });
  const [{ public_key }] = (await admin.get('/admin/proof-keys')).keys;
  const env = {
    URL: url,
    CLIENT_ID: shop.client_id,
    KEY: await shop.issueCode(),
    PROOF_KEY: JSON.stringify(public_key),
  };
  const options = { env: { ...env, HOME: temporaryDirectory(t), PATH: process.env.PATH } };
  const stdout = `raw\n${Object.keys(await import('../../src/client/index.ts')).sort()}\n`;

  for (const [{ project }, file, imports, ...flags] of [
    [server, 'whole.mjs', "import * as leasehold from 'leasehold/client';"],
    [client, 'esm.mjs', "import * as leasehold from 'leasehold-client';"],
    [client, 'required.cjs', "const leasehold = require('leasehold-client');"],
    [client, 'commonjs.cjs', "const leasehold = require('leasehold-client');", '--no-experimental-require-module'],
  ]) {
    writeFileSync(join(project, file), program(imports));
    t.same(await run(process.execPath, [...flags, join(project, file)], options), { stdout, stderr: '' }, file);
  }

  const flags = ['seat', '--url', url, '--client-id', shop.client_id];
  const helper = run(join(client.modules, '.bin/leasehold-client'), flags, options);
  helper.child.stdin.end('{"do": "status"}\n');
  t.same(await helper, { stdout: '{"signed_in":true,"state":"idle"}\n', stderr: '' });
  serving.child.kill();
  await serving.exited;
});

t.test('a program that both imports and requires leasehold-client has one copy of it', async (t) => {
  const code = "import('leasehold-client').then(({ Api }) => console.log(Api === require('leasehold-client').Api))";
  t.same(await run(process.execPath, ['-e', code], { cwd: client.project }), { stdout: 'true\n', stderr: '' });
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
  const packed = whole.files.map(({ path }) => path);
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
