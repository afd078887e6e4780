import { randomUUID } from 'node:crypto';
import t from 'tap';
import { HeldLeases } from '../../../src/cli/run/held-leases.ts';
import { Api } from '../../../src/client/index.ts';
import { restoreBackup, writeBackup } from '../../../src/db/backup.ts';
import { recover, restore } from '../../../src/recovery/recover.ts';
import { apiAs } from '../../support/api.ts';
import { temporaryDirectory } from '../../support/cli.ts';
import { emptyDatabase } from '../../support/database.ts';
import { accept, jobBecomes, skipBackoff, startExecutor } from '../../support/executor.ts';
import { mismatches, openLab, unavailable } from '../../support/lab.ts';
import { device, licensedPair, openShop } from '../../support/licensing.ts';
import { commandSettings } from '../../support/recovery.ts';
import { startServer } from '../../support/server.ts';
import { until } from '../../support/until.ts';

const backupOf = (t, { url }) => writeBackup(url, temporaryDirectory(t));
const at = ({ url }, { token }) => apiAs(url, token);

async function restored(t, backup, longestTtl?) {
  const database = await emptyDatabase(t);
  const report = await restore(database.url, backup, commandSettings(t, database), longestTtl);
  return { ...(await startServer(t, { database })), report };
}

t.test('seats after a restore', async (t) => {
  const old = await startServer(t);
  const shop = await openShop(old.admin, { max_devices: 3 });
  const { customer, authorization_id } = await shop.sell();
  const other = await shop.sell();
  const steady = (server) => device(at(server, other.customer), other.authorization_id, laptopId);
  const unusedCode = await shop.issueCode();
  const [laptopId, desktopId] = [randomUUID(), randomUUID()];
  const laptop = (server) => device(at(server, customer), authorization_id, laptopId);
  const desktop = (server) => device(at(server, customer), authorization_id, desktopId);
  const known = await laptop(old).acquire();
  const running = await steady(old).acquire();
  const backup = await backupOf(t, old.database);
  await laptop(old).release(known);
  const lost = await desktop(old).acquire();
  await old.stop();

  const server = await restored(t, backup);
  const clock = await server.database.stopClock();
  const heldUntil = server.report.held_until;
  const held = { error: 'lease_conflict', retry_after: heldUntil };
  const activated = await at(server, customer).post('/authorizations/activate', { code: unusedCode });
  const newcomer = device(at(server, customer), activated.authorization_id);

  await t.test('a holder on record keeps running, and one that was forgotten is refused', async (t) => {
    t.has(await steady(server).heartbeat(running), { generation: running.generation });
    const fence = (sale, { generation }) =>
      server.admin.post('/fence/check', { authorization_id: sale.authorization_id, generation });
    t.has(await fence(other, running), { valid: true });
    t.has(await desktop(server).tryHeartbeat(lost), { error: 'lease_stale' });
    t.has(await desktop(server).tryRelease(lost), { error: 'lease_stale' });
    t.has(await fence({ authorization_id }, lost), { valid: false });
  });

  await t.test(
    'none is granted during the hold, not by transfer and not on a code that is activated again',
    async (t) => {
      t.ok(Date.parse(heldUntil) >= Date.parse(lost.server_time) + 120_000);
      await clock.advanceTo(Date.parse(heldUntil) - 1);
      t.has(await laptop(server).tryAcquire(), held);
      t.has(await desktop(server).transfer(), { retry_after: heldUntil });
      t.has(await desktop(server).tryAcquire(), held);
      t.has(await newcomer.tryAcquire(), held);
    },
  );

  await clock.advanceTo(heldUntil);
  const first = await desktop(server).acquire();

  await t.test('afterwards old and new seats are granted above every lost token', async (t) => {
    t.ok(first.generation > lost.generation && Number.isSafeInteger(first.generation));
    t.has(await desktop(server).heartbeat(first), { generation: first.generation });
    t.equal((await newcomer.acquire()).generation, first.generation);
    const later = await (await openShop(server.admin)).sell();
    t.equal((await device(later.customer, later.authorization_id).acquire()).generation, first.generation);
  });

  await t.test('the same backup restored again goes above the tokens of the first restore', async (t) => {
    const again = await restored(t, backup, 300);
    const clock = await again.database.stopClock();
    t.equal(Math.round((Date.parse(again.report.held_until) - Date.parse(again.report.at)) / 1000), 300);
    await clock.advanceTo(again.report.held_until);
    t.ok((await laptop(again).acquire()).generation > first.generation);
  });

  await t.test(
    'a dump that was restored by hand is not served until it is recovered, the second time too',
    async (t) => {
      for (let dump = backup, round = 0; round < 2; round++) {
        const database = await emptyDatabase(t);
        const settings = commandSettings(t, database);
        await restoreBackup(database.url, dump);
        await t.rejects(startServer(t, { database }), /Run: leasehold recover/);
        await database.serversGone();
        await recover(database.url, settings);
        await (await startServer(t, { database })).stop();
        await database.serversGone();
        await t.rejects(restore(database.url, dump, settings), /already set up/);
        dump = await backupOf(t, database);
      }
    },
  );
});

t.test('the command refuses a running server, and never shortens a hold', async (t) => {
  const { server, database, clock } = await licensedPair(t);
  const settings = commandSettings(t, database);
  await t.rejects(recover(database.url, settings), /still connected/);
  await server.stop();
  await database.serversGone();
  const { held_until } = await recover(database.url, settings, 600);
  await clock.advance(1);
  await database.serversGone();
  t.has(await recover(database.url, settings), { held_until });
});

t.test('a running server decides nothing on a dump that is restored under it', async (t) => {
  const { database, laptop } = await licensedPair(t);
  await database.sql('with old as (delete from continuity returning *) insert into continuity table old');
  t.has(await laptop.tryAcquire(), { status: 503 });
});

t.test('keys and jobs after a restore', async (t) => {
  const lab = await openLab(t);
  const executor = await startExecutor(t, lab.admin, { prefix: 'lab/' }, () => ({ status: 429 }));
  const submit = (user, { run_id }, key) => user.post('/jobs', { executor: executor.name, run_id, keys: [key] });
  const tokenOf = async (user, run, key) =>
    (await executor.arrival((await submit(user, run, key)).job_id)).fences[0].token;

  const kept = await lab.alice.acquire(['lab/kept', 'lab/busy']);
  await lab.alice.release(await lab.alice.acquire('lab/free'), 'lab/free');
  await lab.alice.register('lab/mine/');
  const { job_id } = await submit(lab.alice, kept, 'lab/busy');
  await jobBecomes(lab.alice, job_id, ({ status, attempts }) => status === 'queued' && attempts > 0);
  const backup = await backupOf(t, lab.database);
  executor.answer = accept;
  await skipBackoff(lab.database);
  await jobBecomes(lab.alice, job_id, 'running');
  const lostRun = await lab.bob.acquire('lab/unseen');
  const lostToken = await tokenOf(lab.bob, lostRun, 'lab/unseen');
  await lab.server.stop();
  const sends = () => executor.received.filter((job) => job.job_id === job_id).length;
  const sendsBefore = sends();

  const server = await restored(t, backup);
  const [admin, alice, bob] = [lab.admin, lab.alice, lab.bob].map((user) => user.at(server));
  t.has(server.report, { jobs_in_doubt: 1 });
  const clock = await server.database.stopClock();
  t.same(await mismatches(admin), [], 'the log replays straight after recovery');

  await t.test('a holder on record carries on under a new token, and one that came later has nothing', async (t) => {
    t.same(await alice.checkIn(kept), { keys: ['lab/busy', 'lab/kept'] });
    t.ok((await tokenOf(alice, kept, 'lab/kept')) > lostToken);
    t.has(await bob.send('POST', `/runs/${lostRun.run_id}/check-in`), { error: 'run_not_found' });
    t.match(
      await new HeldLeases(new Api(bob), lostRun).release(new AbortController().signal),
      /lease on lab\/unseen was lost/,
    );
  });

  await t.test('a key that the backup never saw waits for the hold, and starts above its lost token', async (t) => {
    t.match(await bob.tryAcquire('lab/unseen'), unavailable('recovery'));
    const waiter = await bob.acquire('lab/free', { wait_seconds: 600 });
    t.has(waiter, { status: 'waiting' });
    await bob.cancel(waiter);
    await clock.advanceTo(server.report.held_until);
    t.ok((await tokenOf(bob, await bob.acquire('lab/unseen'), 'lab/unseen')) > lostToken);
  });

  await t.test('a job that was queued is in doubt, and keeps its key until its executor reports', async (t) => {
    await skipBackoff(server.database);
    const itsTask = `select from leasehold_tasks.job where data ->> 'subjectId' = $1 and state = 'completed'`;
    await until(async () => (await server.database.sql(itsTask, [job_id]))[0]);
    t.match(await alice.get(`/jobs/${job_id}`), { status: 'unknown', detail: /recovered/, fix: /not be sent again/ });
    t.equal(sends(), sendsBefore);
    await alice.release(kept, 'lab/busy');
    t.match(await bob.tryAcquire('lab/busy'), unavailable('job_unfinished'));
    const { report_token } = await executor.arrival(job_id);
    await apiAs(server.url, report_token).post(`/jobs/${job_id}/report`, { status: 'succeeded' });
    t.has(await bob.acquire('lab/busy'), { status: 'done' });
  });

  await t.test('the log replays after more grants and a second recovery, and still shows a wrong token', async (t) => {
    await bob.acquire('lab/free');
    await admin.forceRelease('lab/free', 'a test');
    await bob.tryAcquire(['lab/never-granted', 'lab/kept']);
    t.same(await mismatches(admin), []);
    const again = await restored(t, await backupOf(t, server.database));
    await again.database.sql('update test_clock set at = $1', [again.report.held_until]);
    await bob.at(again).acquire('lab/free');
    t.same(await mismatches(admin.at(again)), []);
    await again.database.sql(`update leases set generation = generation + 1 where key = 'lab/kept'`);
    t.match(await mismatches(admin.at(again)), [{ subject: 'lab/kept', problem: /token/ }]);
  });
});
