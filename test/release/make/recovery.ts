import { setTimeout as sleep } from 'node:timers/promises';

/** A recovery that met a seat on loan and a held key. Its hold on ordinary seats has ended when this resolves. */
export async function makePastRecovery({ release, admin, cli, stop, start }) {
  const shop = await release.openShop(admin, { max_borrow_seconds: 7 * 86_400 });
  await admin.patch(`/admin/applications/${shop.application_id}`, { name: 'Old Darkroom' });
  const { customer, authorization_id } = await shop.sell();
  const { acquire, device_id } = release.device(customer, authorization_id);
  await acquire({ borrow_seconds: 86_400 });
  await admin.post('/admin/spaces', { prefix: 'lab/' });
  const keeper = await release.newMember(admin, 'keeper');
  const { run_id } = await keeper.acquire('lab/before-recovery');

  await stop();
  const [, heldUntil] = /no seat is granted before: (\S+)/.exec(await cli('recover', '--longest-ttl', '60'));
  await start();
  await sleep(Date.parse(heldUntil) - Date.now());
  return { seat: { token: customer.token, authorization_id, device_id }, key: { token: keeper.token, run_id } };
}
