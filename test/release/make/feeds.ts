/** Subscriptions with receipts, and a gateway that took a snapshot, lost the main server and went on serving. */
export async function makeFeeds({ t, release, url, admin, postOnce }, directory) {
  const { DOCUMENTS: documents, eventFor, fetchFeed, postEvents } = release;
  const kiosk = await postOnce(admin, '/admin/subscriptions', { label: 'kiosk', documents });
  const reader = await release.subscribeUser(admin, 'reader');
  const { key } = await admin.post(`${reader.path}/reset`);
  const receipted = eventFor(key);
  await postEvents(url, [receipted]);

  const link = await release.startLink(t, url);
  const gateway = await release.startGatewayProcess(
    t,
    release.gatewayEnv(t, link.url, { LEASEHOLD_GATEWAY_DIR: directory }),
  );
  await gateway.hasSnapshot();
  link.fault = release.answering(502);
  for (const _ of [1, 2, 3]) await fetchFeed(gateway.url, kiosk.key);
  gateway.child.kill('SIGTERM');
  await gateway.exited;

  return {
    secret: release.SECRET,
    documents,
    kioskKey: kiosk.key,
    reader: { user_id: reader.user_id, key, oldKey: reader.key, receipted },
  };
}
