import t from 'tap';
import { emptyDatabase } from '../support/database.ts';
import { loadDatabase } from './fixture.ts';
import { upgradedSite } from './site.ts';
import { useAccounts } from './uses/accounts.ts';
import { useClientStore } from './uses/client.ts';
import { useFeeds } from './uses/feeds.ts';
import { useLab } from './uses/lab.ts';
import { useSales, useSeats } from './uses/licences.ts';
import { useRepeats } from './uses/repeats.ts';
import { expectDeliveriesSent, expectJobsSent, useReports } from './uses/work.ts';

t.test("the release's database has every kind of row", async (t) => {
  const { url, sql } = await emptyDatabase(t);
  await loadDatabase(url);
  const values = async (query) => (await sql(query)).map((row) => Object.values(row)[0]);
  for (const table of await values(`select tablename from pg_tables where schemaname = 'public'`)) {
    t.equal((await sql(`select from ${table} limit 1`)).length, 1, table);
  }
  const kinds = {
    'state from leases': 'idle leased revoked transferPending',
    'kind from sign_ins': 'application browser cli',
    'status from runs': 'cancelled done lapsed waiting',
    "substr(action ->> 'name', length('bed.') + 1) from runs where action is not null":
      'acquire facts force_release maintenance register release search unregister',
    'status from runs where context::text like \'%"shortlist"%\'': 'done waiting',
    'admits from closures': 'nobody owner',
    'status from jobs': 'cancelled disposed failed fenced queued running succeeded unknown',
    'status from webhook_deliveries': 'delivered failed pending',
    'state::text from pgboss.job': 'active created',
  };
  for (const [column, expected] of Object.entries(kinds)) {
    t.equal((await values(`select distinct ${column}`)).sort().join(' '), expected, column);
  }
});

t.test("once migrated, all of the release's database can be used", async (t) => {
  const site = await upgradedSite(t);
  // They go in order of how far they move the clock.
  for (const use of [useRepeats, useLab, useReports, useAccounts, useSales]) use(t, site);
  t.test('what was queued, or cut off in mid-send, is sent once', async (t) => {
    await site.startWorkers(t);
    await Promise.all([expectJobsSent(t, site), expectDeliveriesSent(t, site)]);
  });
  for (const use of [useSeats, useClientStore, useFeeds]) use(t, site);
});
