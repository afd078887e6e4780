import { fetchFeed, postEvents } from '../../subscriptions/feeds.ts';
import { answering, gatewayEnv, startGatewayHere, startLink } from '../../subscriptions/gateways.ts';
import { copyOfDirectory, facts } from '../fixture.ts';

const { secret, documents, kioskKey, reader } = facts.feeds;

export function useFeeds(t, { url, admin, clock }) {
  const recordsOf = async (who) => (await admin.get(`/admin/subscription-records?${new URLSearchParams(who)}`)).records;

  t.test('a receipted event is not recorded again, and only the present key fetches a feed', async (t) => {
    // Events are signed in real time.
    await clock.advanceTo(Date.now());
    t.has(await postEvents(url, [reader.receipted], { secret }), { acknowledged: [reader.receipted.eventId] });
    t.equal((await recordsOf({ user_id: reader.user_id })).length, 1);
    t.has(await fetchFeed(url, reader.key), { status: 200, text: documents.v2 });
    t.has(await fetchFeed(url, reader.oldKey), { status: 404 });
  });

  t.test('a gateway serves from its snapshot, and delivers its backlog once the server is back', async (t) => {
    await clock.advanceTo(Date.now());
    const link = await startLink(t, url);
    link.fault = answering(502);
    const env = { SUBSCRIPTION_SYNC_SECRET: secret, LEASEHOLD_GATEWAY_DIR: copyOfDirectory(t, 'gateway') };
    const gateway = await startGatewayHere(t, gatewayEnv(t, link.url, env));
    t.has(await gateway.health(), { backlog: 3 });
    t.has(await fetchFeed(gateway.url, kioskKey), { status: 200, text: documents.v2 });
    link.fault = undefined;
    await gateway.drained();
    t.equal((await recordsOf({ label: 'kiosk' })).length, 4);
  });
}
