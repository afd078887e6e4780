import t from 'tap';
import { BACKUP, facts } from '../../release/fixture.ts';
import { serveDatabase } from '../../release/site.ts';
import { useAccounts } from '../../release/uses/accounts.ts';
import { useFeeds } from '../../release/uses/feeds.ts';
import { useLab } from '../../release/uses/lab.ts';
import { useSales } from '../../release/uses/licences.ts';
import { useRepeats } from '../../release/uses/repeats.ts';
import { expectDeliveriesSent, useReports } from '../../release/uses/work.ts';
import { runCli } from '../../support/cli.ts';
import { emptyDatabase } from '../../support/database.ts';
import { device } from '../../support/licensing.ts';
import { endHold } from '../../support/recovery.ts';

t.test("the release's backup is restored, and all of it can be used", async (t) => {
  const database = await emptyDatabase(t);
  const recovery = await runCli(t, ['recover', '--from', BACKUP], { DATABASE_URL: database.url });
  t.match(recovery, { code: 0, stdout: /jobs in doubt: 7/ });
  const site = await serveDatabase(t, database);

  t.test('a lease on record goes on, and its seat is granted after the hold under a higher token', async (t) => {
    const { token, claim } = facts.licences.seats.open;
    const laptop = device(site.as(token), claim.authorization_id, claim.device_id);
    t.has(await laptop.heartbeat(claim), { generation: claim.generation });
    await laptop.release(claim);
    const refusal = await laptop.tryAcquire();
    t.has(refusal, { reason: 'recovery' });
    await endHold(database);
    t.ok((await laptop.acquire()).generation > claim.generation + 1);
  });
  for (const use of [useRepeats, useLab, useReports, useAccounts, useSales]) use(t, site);

  t.test('pending deliveries are sent, and no job is sent again', async (t) => {
    await site.startWorkers(t);
    await expectDeliveriesSent(t, site);
    t.has(await site.admin.get(`/jobs/${facts.work.jobs.queued}`), { status: 'unknown', attempts: 0 });
    t.strictSame([site.received.labJobs, site.received.seatJobs], [[], []]);
  });
  useFeeds(t, site);
});
