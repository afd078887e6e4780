/** Does what a container engine and systemd would with the shipped files, as far as that needs neither. */
import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync, chownSync, cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { parse } from 'yaml';
import { PACKAGE_ROOT } from '../../../src/basics/package.ts';
import { startServeProcess, temporaryDirectory } from '../../support/cli.ts';
import { openGuide } from '../../support/guide.ts';
import { freePort } from '../../support/ports.ts';
import { readExample, requireProgram, startCaddy } from '../../support/reverse-proxies.ts';

t.setTimeout(900_000);
const read = (name) => readFileSync(join(PACKAGE_ROOT, name), 'utf8');
const [, BUILD_STAGE, FINAL_STAGE] = read('Dockerfile')
  .replaceAll('\\\n', '')
  .split(/^FROM .*$/m);
const UNIT = readExample('leasehold.service');
const NOBODY = 65534;
const USER = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;

/** The rest of each line that begins so. */
const valuesOf = (text, start) => [...text.matchAll(new RegExp(`^${start}(.*)`, 'gm'))].map(([, rest]) => rest);
const variablesIn = (lines) =>
  Object.fromEntries(
    lines
      .join(' ')
      .split(' ')
      .map((pair) => pair.split('=')),
  );

function composeConfig(t, settings) {
  const cwd = temporaryDirectory(t);
  writeFileSync(join(cwd, 'compose.yaml'), read('compose.yaml'));
  writeFileSync(join(cwd, '.env'), settings);
  return spawnSync(requireProgram('docker-compose'), ['config'], { cwd, encoding: 'utf8' });
}

t.test('systemd finds nothing wrong with the unit', async (t) => {
  const path = join(PACKAGE_ROOT, 'docs/examples/leasehold.service');
  const { status, stderr } = spawnSync(requireProgram('systemd'), ['verify', path], { encoding: 'utf8' });
  t.equal(status, 0);
  t.notMatch(stderr, 'leasehold');
});

t.test('the compose file needs a name, publishes Caddy alone, and keeps data and backups on volumes', async (t) => {
  t.match(composeConfig(t, ''), { stderr: 'Put LEASEHOLD_DOMAIN=' });
  const { leasehold, caddy } = parse(composeConfig(t, 'LEASEHOLD_DOMAIN=example.com').stdout).services;
  t.same([leasehold.ports, caddy.ports.length], [undefined, 2]);
  t.equal(leasehold.environment.LEASEHOLD_PUBLIC_URL, 'https://example.com');
  const { LEASEHOLD_DATA_DIR } = variablesIn(valuesOf(FINAL_STAGE, 'ENV '));
  t.match(JSON.stringify(leasehold.volumes), new RegExp(`${LEASEHOLD_DATA_DIR}\\b.*${LEASEHOLD_DATA_DIR}/backups`));
  t.same(valuesOf(FINAL_STAGE, 'USER '), ['node']);
});

t.test("the image's build serves the guide's reader behind Caddy", async (t) => {
  const [root, dataDir] = [temporaryDirectory(t), temporaryDirectory(t)];
  chmodSync(root, 0o755);
  for (const name of valuesOf(read('.dockerignore'), '!'))
    cpSync(join(PACKAGE_ROOT, name), join(root, name), { recursive: true });
  const npmEnv = { ...process.env, npm_config_prefer_offline: 'true', npm_config_audit: 'false' };
  for (const step of valuesOf(BUILD_STAGE, 'RUN '))
    execFileSync('sh', ['-c', step], { cwd: root, env: npmEnv, stdio: 'pipe' });
  t.notOk(existsSync(join(root, 'node_modules/typescript')), 'it holds no tool for development');
  mkdirSync(join(dataDir, 'backups'));
  if (USER) for (const path of [dataDir, join(dataDir, 'backups')]) chownSync(path, USER.uid, USER.gid);

  const [port, securePort] = [await freePort(), await freePort()];
  const url = `https://localhost:${securePort}`;
  const main = /ExecStart=.* node (\S+) serve$/m.exec(UNIT)[1].replace('/opt/leasehold', root);
  const here = { HOST: '127.0.0.1', PORT: `${port}`, LEASEHOLD_DATA_DIR: dataDir, LEASEHOLD_PUBLIC_URL: url };
  const serve = (env) => startServeProcess(t, { ...env, ...here }, [], { main, cwd: '/', ...USER });
  const { environment } = parse(composeConfig(t, 'LEASEHOLD_DOMAIN=localhost').stdout).services.leasehold;
  const inImage = await serve({ ...variablesIn(valuesOf(FINAL_STAGE, 'ENV ')), ...environment });
  const [healthCheck] = valuesOf(FINAL_STAGE, 'HEALTHCHECK .* CMD ');
  const isHealthy = () => spawnSync('sh', ['-c', healthCheck], { env: { ...process.env, ...here } }).status === 0;
  t.ok(isHealthy());

  const { ca } = await startCaddy(t, securePort, [`127.0.0.1:${port}`]);
  const trusted = join(root, 'ca.pem');
  writeFileSync(trusted, readFileSync(ca), { mode: 0o644 });
  const guide = await openGuide(t, 'docs/production.md', {
    server: null,
    env: { LEASEHOLD_DATA_DIR: dataDir, CURL_CA_BUNDLE: trusted, NODE_EXTRA_CA_CERTS: trusted },
    replace: { 'https://leasehold.example.com': url, '/var/lib/leasehold': dataDir },
  });
  const asUser = USER ? `setpriv --reuid ${USER.uid} --regid ${USER.gid} --clear-groups` : '';
  await guide.sh(`cd /; leasehold() { ${asUser} ${main} "$@"; }`);
  [guide.replace.FILE] = /\S+\.dump/.exec(await guide.runUntil('Restore one'));

  inImage.child.kill('SIGTERM');
  t.has(await inImage.exited, { code: 0 });
  t.notOk(isHealthy());
  await guide.runToEnd();
  const inUnit = await serve(variablesIn(valuesOf(UNIT, 'Environment=')));
  t.match(await guide.sh('leasehold whoami'), 'admin', 'the restored cluster is served');
  await inUnit.printed(/The daily backup was written/);
});
