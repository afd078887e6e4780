import t from 'tap';
import { apiAs } from '../support/api.ts';
import { startServeProcess } from '../support/cli.ts';
import { migratedDatabase } from '../support/database.ts';
import { ADMIN_TOKEN } from '../support/server.ts';
import { DOCUMENTS, fetchFeed, receiptIds, SECRET, subscribe } from './feeds.ts';
import { gatewayEnv, startGatewayProcess, startLink } from './gateways.ts';

const kill = ({ child, exited }) => child.kill('SIGKILL') && exited;

t.test('every fetch is receipted once, though the main server and then the gateway are killed', async (t) => {
  const database = await migratedDatabase(t);
  const mainEnv = { DATABASE_URL: database.url, LEASEHOLD_ADMIN_TOKEN: ADMIN_TOKEN, SUBSCRIPTION_SYNC_SECRET: SECRET };
  const main = await startServeProcess(t, mainEnv);
  // Each subscriber fetches fewer times than there are records, so every fetch can be found again by its user agent.
  const admin = apiAs(main.url, ADMIN_TOKEN);
  const subscribers = await Promise.all(
    Array.from({ length: 20 }, (_, n) => subscribe(admin, { label: `kiosk-${n}` })),
  );
  const link = await startLink(t, main.url);
  const env = gatewayEnv(t, link.url);
  const first = await startGatewayProcess(t, env);
  await first.hasSnapshot();

  const fetched = [];
  const fetchAll = (gateway, phase) =>
    subscribers.map(async ({ key, label }) => {
      const { text } = await fetchFeed(gateway.url, key, { headers: { 'user-agent': `${label} ${phase}` } });
      fetched.push(text === DOCUMENTS.v2 ? `${label} ${phase}` : text);
    });

  await Promise.all(fetchAll(first, 'both up'));
  const inFlight = fetchAll(first, 'main dying');
  await Promise.race(inFlight);
  await kill(main);
  link.fault = (_request, response) => response.destroy();
  await Promise.all([...inFlight, ...fetchAll(first, 'main down')]);
  await kill(first);

  const second = await startGatewayProcess(t, env);
  await Promise.all(fetchAll(second, 'gateway restarted'));
  t.ok((await second.health()).backlog >= 40);
  Object.assign(link, { target: (await startServeProcess(t, mainEnv)).url, fault: undefined });
  await Promise.all(fetchAll(second, 'main back'));
  await second.drained();

  const records = await database.sql('select event_id, user_agent from subscription_records order by event_id');
  t.equal(fetched.length, 100);
  t.same(records.map((record) => record.user_agent).sort(), fetched.sort());
  t.same(
    await receiptIds(database),
    records.map((record) => record.event_id),
  );
  t.match(await second.health(), { set_aside: 0 });

  second.child.kill('SIGTERM');
  t.match(await second.exited, { code: 0 });
  t.notMatch(JSON.stringify([main.output, first.output, second.output]), 'lhs_');
});
