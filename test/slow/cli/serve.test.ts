import { existsSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { apiAs } from '../../support/api.ts';
import { runCli, startServeProcess, temporaryDirectory } from '../../support/cli.ts';
import { migratedDatabase } from '../../support/database.ts';
import { device, openShop } from '../../support/licensing.ts';
import { lockWaiters } from '../../support/locks.ts';
import { ADMIN_TOKEN } from '../../support/server.ts';
import { until } from '../../support/until.ts';

t.test('a bad setting stops the start with one line, before anything is made', async (t) => {
  const LEASEHOLD_DATA_DIR = join(temporaryDirectory(t), 'data');
  t.has(await runCli(t, ['serve'], { LEASEHOLD_DATA_DIR, LICENSE_LEASE_TTL_SECONDS: '59' }), {
    code: 1,
    stderr: 'error: LICENSE_LEASE_TTL_SECONDS must be a whole number from 60 to 600, not "59".\n',
  });
  t.notOk(existsSync(LEASEHOLD_DATA_DIR));
});

t.test('a database that cannot be reached is named, and its password is not', async (t) => {
  const DATABASE_URL = `postgresql://user:hunter22@${encodeURIComponent(temporaryDirectory(t))}/leasehold`;
  const { code, stderr } = await runCli(t, ['serve'], { DATABASE_URL });
  t.match({ code, stderr }, { code: 1, stderr: /^error: .*DATABASE_URL\.\n$/ });
  t.notMatch(stderr, 'hunter22');
});

t.test('a server on DATABASE_URL', async (t) => {
  const database = await migratedDatabase(t);
  const env = { DATABASE_URL: database.url, LEASEHOLD_ADMIN_TOKEN: ADMIN_TOKEN };
  const { url, child, exited } = await startServeProcess(t, env);
  const { customer, authorization_id, code } = await (await openShop(apiAs(url, ADMIN_TOKEN))).sell();

  await t.test('keeps its port from a second one, which says so', async (t) => {
    const second = await runCli(t, ['serve'], { ...env, PORT: new URL(url).port });
    t.match(second, { code: 1, stderr: /EADDRINUSE.*PORT/ });
  });

  await t.test('finishes the request in flight on SIGTERM, exits 0 and has logged no secret', async (t) => {
    const resume = await database.hold('lock table tombstones in share mode');
    const acquiring = device(customer, authorization_id).acquire();
    await until(() => lockWaiters(database));
    child.kill('SIGTERM');
    await until(async () => (await fetch(`${url}/readyz`).catch(() => {}))?.status !== 200);
    await resume();
    const { generation, instance_id } = await acquiring;
    t.equal(generation, 1);
    const { code: exitCode, stdout, stderr } = await exited;
    t.equal(exitCode, 0);
    t.notMatch(stdout + stderr, new RegExp([ADMIN_TOKEN, customer.token, code, instance_id].join('|')));
    t.doesNotThrow(() => stderr.match(/.+/g)?.map((line) => JSON.parse(line)), 'every log line is JSON');
  });
});
