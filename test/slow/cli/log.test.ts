import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, constants, openSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import t from 'tap';
import { createLog } from '../../../src/runtime/log.ts';
import { LogDestination } from '../../../src/runtime/log-destination.ts';
import { apiAs } from '../../support/api.ts';
import { CLI, temporaryDirectory } from '../../support/cli.ts';
import { migratedDatabase } from '../../support/database.ts';
import { ADMIN_TOKEN } from '../../support/server.ts';

t.test('a server whose log is on a full disk serves on, and stops when told to', async (t) => {
  const database = await migratedDatabase(t);
  const full = openSync('/dev/full', 'w');
  const env = {
    PORT: '0',
    DATABASE_URL: database.url,
    LEASEHOLD_ADMIN_TOKEN: ADMIN_TOKEN,
    LEASEHOLD_DATA_DIR: temporaryDirectory(t),
  };
  const child = spawn(process.execPath, [CLI, 'serve'], { env, stdio: ['ignore', 'pipe', full] });
  t.teardown(() => child.kill('SIGKILL'));
  closeSync(full);
  const admin = apiAs(/serving on (\S+)/.exec(await once(child.stdout, 'data'))[1], ADMIN_TOKEN);

  await database.sql('alter table users add constraint broken check (false) not valid');
  t.has(await admin.send('POST', '/admin/users', { name: 'logged', role: 'member' }), { status: 500 });
  t.has(await admin.send('GET', '/admin/users'), { status: 200 });
  child.kill('SIGTERM');
  t.same(await once(child, 'exit'), [0, null]);
});

t.test('once a log has room again, it gets whole lines in order, and the number that were dropped', async (t) => {
  const pipe = join(temporaryDirectory(t), 'pipe');
  execFileSync('mkfifo', [pipe]);
  const [readFd, writeFd] = [constants.O_RDONLY, constants.O_WRONLY].map((mode) =>
    openSync(pipe, mode | constants.O_NONBLOCK),
  );
  const log = createLog(new LogDestination(writeFd));
  for (let n = 0; n < 300; n++) log.info({ n }, 'x'.repeat(10_000));

  const input = new Socket({ fd: readFd, writable: false });
  t.teardown(() => closeSync(writeFd) ?? input.destroy());
  const lines = [];
  for await (const line of createInterface({ input })) {
    lines.push(JSON.parse(line));
    if (lines.at(-1).dropped) break;
  }
  const { dropped } = lines.pop();
  t.same(
    lines.map(({ n }) => n),
    [...Array(300 - dropped).keys()],
  );
});
