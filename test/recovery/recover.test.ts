import { randomUUID } from 'node:crypto';
import t from 'tap';
import { restoreBackup } from '../../src/db/backup.ts';
import { requireCurrentSchema } from '../../src/db/migrations/migrate.ts';
import { backUp, recover, restore } from '../../src/recovery/recover.ts';
import { apiAs } from '../support/api.ts';
import { temporaryDirectory } from '../support/cli.ts';
import { emptyDatabase } from '../support/database.ts';
import { accept, jobBecomes, skipBackoff, startExecutor } from '../support/executor.ts';
import { mismatches, openLab, unavailable } from '../support/lab.ts';
import { device, licensedPair, openShop } from '../support/licensing.ts';
import { startServer } from '../support/server.ts';
import { until } from '../support/until.ts';

const backupOf = (t, { url }) => backUp(url, temporaryDirectory(t));
const at = ({ url }, { token }) => apiAs(url, token);

async function restored(t, backup, longestTtl = 600) {
  const database = await emptyDatabase(t);
  const report = await restore(database.url, backup, longestTtl);
  return { ...(await startServer(t, { database })), report };
}

t.test('seats after a restore', async (t) => {
  const old = await startServer(t);
  const shop = await openShop(old.admin, { max_devices: 3 });
  const { customer, authorization_id } = await shop.sell();
  const unusedCode = await shop.issueCode();
  const [laptopId, desktopId] = [randomUUID(), randomUUID()];
  const laptop = (server) => device(at(server, customer), authorization_id, laptopId);
  const desktop = (server) => device(at(server, customer), authorization_id, desktopId);
  const known = await laptop(old).acquire();
  const backup = await backupOf(t, old.database);
  await laptop(old).release(known);
  const lost = await desktop(old).acquire();
  await old.stop();

  const server = await restored(t, backup);
  const clock = await server.database.stopClock();
  const { heldUntil } = server.report;
  const held = { error: 'lease_conflict', retry_after: heldUntil };
  const activated = await at(server, customer).post('/authorizations/activate', { code: unusedCode });
  const newcomer = device(at(server, customer), activated.authorization_id);

  await t.test('no lease from before is renewed, released or let through the fence', async (t) => {
    for (const [holder, lease] of [
      [laptop(server), known],
      [desktop(server), lost],
    ]) {
      t.has(await holder.tryHeartbeat(lease), { error: 'lease_stale' });
      t.has(await holder.tryRelease(lease), { error: 'lease_stale' });
    }
    t.has(await laptop(server).tryAcquire({ instance_id: known.instance_id }), { error: 'lease_stale' });
    const floor = (await server.admin.get(`/admin/authorizations/${authorization_id}`)).generation;
    for (const generation of [known.generation, lost.generation, floor]) {
      t.has(await server.admin.post('/fence/check', { authorization_id, generation }), { valid: false });
    }
  });

  await t.test(
    'none is granted during the hold, not by transfer and not on a code that is activated again',
    async (t) => {
      t.ok(Date.parse(heldUntil) >= Date.parse(lost.server_time) + 600_000);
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
    const again = await restored(t, backup, 120);
    const clock = await again.database.stopClock();
    t.ok(Date.parse(again.report.heldUntil) <= Date.parse(await clock.now()) + 120_000);
    await clock.advanceTo(again.report.heldUntil);
    t.ok((await laptop(again).acquire()).generation > first.generation);
  });

  await t.test('a backup that was restored by hand is not served until it is recovered', async (t) => {
    const { url } = await emptyDatabase(t);
    await restoreBackup(url, backup);
    await t.rejects(requireCurrentSchema(url), /Run: leasehold recover/);
    await recover(url, 600);
    await t.resolves(requireCurrentSchema(url));
    await t.rejects(restore(url, backup, 600), /already set up/);
  });
});

t.test('recovery refuses a running server and a clock that went back, and never shortens a hold', async (t) => {
  const { server, database, clock, laptop } = await licensedPair(t);
  await laptop.acquire();
  await t.rejects(recover(database.url, 600), /still connected/);
  await server.stop();
  const first = await until(() => recover(database.url, 600).catch(() => false));
  await clock.advance(1);
  t.has(await until(() => recover(database.url, 60).catch(() => false)), { heldUntil: first.heldUntil });
  await clock.advance(-60);
  const before = await database.sql('select * from leases');
  await t.rejects(recover(database.url, 600), /clock is earlier/);
  t.same(await database.sql('select * from leases'), before);
});

t.test('only the seats of a product that lends are held for as long as a loan', async (t) => {
  const { server, database, clock, customer, authorization_id } = await licensedPair(t, { max_borrow_seconds: 86_400 });
  const plain = await (await openShop(server.admin)).sell();
  await server.stop();
  await until(() => recover(database.url, 600).catch(() => false));
  const again = await startServer(t, { database });
  const now = Date.parse(await clock.now());
  const heldSeconds = async (user, seat) =>
    (Date.parse((await device(at(again, user), seat).tryAcquire()).retry_after) - now) / 1000;
  t.equal(await heldSeconds(customer, authorization_id), 86_400);
  t.equal(await heldSeconds(plain.customer, plain.authorization_id), 600);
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
  t.has(server.report, { keys: 3, jobs: 1 });
  t.same(await mismatches(admin), [], 'the log replays straight after recovery');

  await t.test('a holder on record carries on under a new token, and one that came later has nothing', async (t) => {
    t.same(await alice.checkIn(kept), { keys: ['lab/busy', 'lab/kept'] });
    t.ok((await tokenOf(alice, kept, 'lab/kept')) > lostToken);
    t.has(await bob.send('POST', `/runs/${lostRun.run_id}/check-in`), { error: 'run_not_found' });
  });

  await t.test('a key that the backup never saw starts above its lost token', async (t) => {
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
    await bob.at(again).acquire('lab/free');
    t.same(await mismatches(admin.at(again)), []);
    await again.database.sql(`update leases set generation = generation + 1 where key = 'lab/kept'`);
    t.match(await mismatches(admin.at(again)), [{ subject: 'lab/kept', problem: /token/ }]);
  });
});
