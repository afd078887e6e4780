import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, statSync, writeFileSync } from 'node:fs';
import fs from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { promisify } from 'node:util';
import t from 'tap';
import { FileStore, LicenseClient } from '../../src/client/index.ts';
import { temporaryDirectory } from '../support/cli.ts';

t.test('stores that start together agree on one device id', async (t) => {
  const directory = join(temporaryDirectory(t), 'new');
  const ids = await Promise.all(Array.from({ length: 20 }, () => new FileStore(directory).deviceId(randomUUID())));
  t.equal(new Set(ids).size, 1);
  t.same(readdirSync(directory), ['device-id']);
});

t.test('so do processes', async (t) => {
  const script = `
    import { FileStore } from '${new URL('../../dist/src/client/store.js', import.meta.url)}';
    console.log(await new FileStore(process.argv[1]).deviceId(crypto.randomUUID()));`;
  const args = ['--input-type=module', '-e', script, temporaryDirectory(t)];
  const runs = await Promise.all([1, 2, 3, 4].map(() => promisify(execFile)(process.execPath, args)));
  t.equal(new Set(runs.map(({ stdout }) => stdout)).size, 1);
});

t.test('only the owner can read the files, and a sign-out keeps the device id', async (t) => {
  const directory = join(temporaryDirectory(t), 'new');
  const store = new FileStore(directory);
  const id = await store.deviceId(randomUUID());
  await store.writeTokens({ access_token: 'a', refresh_token: 'r' });
  const modes = ['.', 'device-id', 'tokens'].map((name) => statSync(join(directory, name)).mode & 0o777);
  t.same(modes, [0o700, 0o600, 0o600]);
  await store.writeTokens(undefined);
  t.equal(await store.readTokens(), undefined);
  t.equal(await store.deviceId(randomUUID()), id);
});

t.test('a reader sees a whole pair of tokens while others write', async (t) => {
  const store = new FileStore(temporaryDirectory(t));
  const write = (n) => store.writeTokens({ access_token: `a${n}`, refresh_token: `r${n}` });
  await write(0);
  const seen = await Promise.all(Array.from({ length: 40 }, (_, n) => write(n).then(() => store.readTokens())));
  t.ok(seen.every(({ access_token, refresh_token }) => access_token.slice(1) === refresh_token.slice(1)));
});

t.test('a device id saved by an editor is the same id, and a damaged one is named', async (t) => {
  const directory = temporaryDirectory(t);
  const id = randomUUID();
  writeFileSync(join(directory, 'device-id'), `\uFEFF${id}\r\n`);
  t.equal(await new FileStore(directory).deviceId(randomUUID()), id);
  writeFileSync(join(directory, 'device-id'), '');
  await t.rejects(new FileStore(directory).deviceId(id), /device-id is damaged/);
});

t.test('a client refuses an address that would send tokens in the clear', async (t) => {
  for (const url of ['http://192.0.2.1', 'http://localhost.example.com', 'licences.example.com', undefined]) {
    t.throws(() => new LicenseClient({ url, clientId: 'x' }), /url must be an https address/);
  }
  t.throws(() => new LicenseClient({ url: 'https://licences.example.com', clientId: undefined }), /clientId/);
});

t.test("a loan's lock keeps other processes out, and a crash frees it", async (t) => {
  const directory = temporaryDirectory(t);
  const script = `
    import { FileStore } from '${new URL('../../dist/src/client/store.js', import.meta.url)}';
    console.log(typeof (await new FileStore(process.argv[1]).loans.lock('seat')));
    process.stdin.resume();`;
  const holder = execFile(process.execPath, ['--input-type=module', '-e', script, directory]);
  t.teardown(() => holder.kill());
  t.match(await once(holder.stdout, 'data'), ['function']);
  const { loans } = new FileStore(directory);
  t.equal(await loans.lock('seat'), undefined);
  holder.kill('SIGKILL');
  await once(holder, 'exit');
  const unlock = await loans.lock('seat');
  t.equal(await loans.lock('seat'), undefined, 'and a second seat of the same process');
  await unlock();
});

t.test('a file that a virus scanner holds for a moment is still replaced', async (t) => {
  const store = new FileStore(temporaryDirectory(t));
  const { rename } = fs;
  let failures = 2;
  fs.rename = (...names) => (failures-- > 0 ? Promise.reject({ code: 'EPERM' }) : rename(...names));
  syncBuiltinESMExports();
  t.teardown(() => Object.assign(fs, { rename }) && syncBuiltinESMExports());
  await store.writeTokens({ access_token: 'a', refresh_token: 'r' });
  t.same([failures, await store.readTokens()], [-1, { access_token: 'a', refresh_token: 'r' }]);
});
