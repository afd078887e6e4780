import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Registry } from 'prom-client';
import t from 'tap';
import { checkBackup, writeBackup } from '../../../src/db/backup.ts';
import { backUpIfDue, startDailyBackups } from '../../../src/db/daily-backups.ts';
import { createLog } from '../../../src/runtime/log.ts';
import { startServeProcess, temporaryDirectory } from '../../support/cli.ts';
import { consoleAs } from '../../support/console.ts';
import { emptyDatabase, migratedDatabase } from '../../support/database.ts';
import { lockWaiters } from '../../support/locks.ts';
import { startServer } from '../../support/server.ts';
import { until } from '../../support/until.ts';

const log = createLog({ write() {} });
const daily = (day) => `daily-2020-01-0${day}T03-00-00-000Z.dump`;
const WEEK = [1, 2, 3, 4, 5, 6, 7].map(daily);
const PEOPLES = ['leasehold-2019-01-01T03-00-00-000Z.dump', `${daily(1)}.keep`, 'daily-before-upgrade.dump'];

function directoryWith(t, names) {
  const directory = temporaryDirectory(t);
  for (const name of names) writeFileSync(join(directory, name), '');
  return directory;
}

t.test("a day's one backup takes the place of the oldest, and never of a person's", async (t) => {
  const { url } = await migratedDatabase(t);
  const directory = directoryWith(t, [...WEEK, ...PEOPLES, `${daily(8)}.partial`]);
  const byHand = basename(await writeBackup(url, directory));
  for (const _ of ['due', 'done']) await backUpIfDue({ url, directory, kept: 7, log });
  const expected = [...WEEK.slice(1), ...PEOPLES, byHand];
  const [added, ...more] = readdirSync(directory).filter((name) => !expected.includes(name));
  t.strictSame([readdirSync(directory).length, more], [expected.length + 1, []]);
  t.equal(statSync(await checkBackup(join(directory, added))).mode & 0o777, 0o600);
});

t.test('a backup that fails shows in a metric and on the overview, and deletes nothing', async (t) => {
  const directory = directoryWith(t, WEEK);
  const server = await startServer(t, { workers: false });
  const { metrics } = server.app.services;
  const staff = await consoleAs(server);
  t.notMatch(await staff.words('/console/overview'), 'backup');
  const stop = startDailyBackups({ url: (await emptyDatabase(t)).url, directory, kept: 1, log }, metrics, false);
  await until(async () => (await metrics.metrics()).includes('\nleasehold_backup_failing 1'));
  await stop();
  t.match(await staff.words('/console/overview'), 'The daily backup failed');
  t.strictSame(readdirSync(directory).sort(), WEEK);
});

t.test('a backup that is cut off deletes and leaves nothing', async (t) => {
  const directory = directoryWith(t, WEEK);
  const database = await migratedDatabase(t);
  await database.hold('lock table leases');
  const stop = startDailyBackups({ url: database.url, directory, kept: 1, log }, new Registry(), false);
  await until(() => lockWaiters(database));
  await stop();
  t.strictSame(readdirSync(directory).sort(), WEEK);
});

t.test('serve backs its private cluster up unasked, unless it is told not to', async (t) => {
  const LEASEHOLD_DATA_DIR = temporaryDirectory(t);
  for (const LEASEHOLD_DAILY_BACKUPS of ['', '0']) {
    const { child, exited } = await startServeProcess(t, { LEASEHOLD_DATA_DIR, LEASEHOLD_DAILY_BACKUPS });
    child.kill();
    await exited;
  }
  t.notOk(readdirSync(LEASEHOLD_DATA_DIR).includes('backups'));
  const { printed } = await startServeProcess(t, { LEASEHOLD_DATA_DIR });
  const [, backup] = await printed(/"backup":"(.+?)".*The daily backup was written/);
  t.equal(await checkBackup(backup), join(LEASEHOLD_DATA_DIR, 'backups', basename(backup)));
});
