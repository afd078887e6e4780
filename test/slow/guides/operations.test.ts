import t from 'tap';
import { emptyDatabase } from '../../support/database.ts';
import { openGuide } from '../../support/guide.ts';
import { freePort } from '../../support/ports.ts';

t.test("the operations page's commands work on a database of one's own", async (t) => {
  const database = await emptyDatabase(t);
  const [PORT, workerPort] = [String(await freePort()), String(await freePort())];
  const env = { DATABASE_URL: database.url, PORT };
  const guide = await openGuide(t, 'docs/operations.md', { server: null, env, replace: { 7071: workerPort } });
  await guide.runUntil('Replication');
  for (const line of [/serving on/, /Health and metrics/]) await guide.printed(line, { seconds: 60 });
  for (const port of [PORT, workerPort]) t.equal((await fetch(`http://127.0.0.1:${port}/readyz`)).status, 200);
  t.match(await guide.runUntil('Upgrade'), /backups\/leasehold-.*\.dump/);
  t.match(await guide.runToEnd(), /up to date.*up to date/s);
});
