/** Today's server on the release's data. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import { apiAs } from '../support/api.ts';
import { runCli } from '../support/cli.ts';
import { emptyDatabase } from '../support/database.ts';
import { reserver } from '../support/lab.ts';
import { startServer } from '../support/server.ts';
import { facts, loadDatabase } from './fixture.ts';

/** Takes the place of an executor or a webhook endpoint. `signed` says whether a request bears the release's secret. */
async function startRecipient(t, secret) {
  const received = [];
  const server = createServer(async (request, response) => {
    const raw = await text(request);
    const { 'webhook-id': id, 'webhook-timestamp': seconds, 'webhook-signature': signature } = request.headers;
    const signed = signature === new Webhook(secret).sign(id, new Date(seconds * 1000), raw);
    received.push({ ...JSON.parse(raw), id, signed });
    response.end(JSON.stringify({ status: 'succeeded' }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, received };
}

/** The ports on record are no longer ours, so every recipient is moved before any worker starts. */
export async function serveDatabase(t, database) {
  const { executors, endpoint } = facts.work;
  const clock = await database.stopClock();
  await clock.advanceTo(facts.stoppedAt);
  const env = { SUBSCRIPTION_SYNC_SECRET: facts.feeds.secret };
  const server = await startServer(t, { database, env, workers: false });
  const as = (token) => reserver(apiAs(server.url, token));
  const admin = as(facts.adminToken);

  async function move(collection, { name, secret }) {
    const { url, received } = await startRecipient(t, secret);
    await admin.patch(`/admin/${collection}/${name}`, { url });
    return received;
  }
  const [labJobs, seatJobs] = await Promise.all(executors.map((executor) => move('executors', executor)));
  return {
    url: server.url,
    database,
    clock,
    as,
    admin,
    received: { labJobs, seatJobs, events: await move('webhooks', endpoint) },
    startWorkers: (t) => startServer(t, { database, env }),
    cli: (t, ...args) => runCli(t, args, { LEASEHOLD_URL: server.url, LEASEHOLD_TOKEN: admin.token }),
  };
}

/** Upgrades the release's database as docs/operations.md says, and serves it. */
export async function upgradedSite(t) {
  const database = await emptyDatabase(t);
  await loadDatabase(database.url);
  const upgrade = await runCli(t, ['migrate', '--apply', '--service-stopped'], { DATABASE_URL: database.url });
  t.match(upgrade, { code: 0, stdout: /^backup: .*\nintegrity: ok$/m });
  return serveDatabase(t, database);
}
