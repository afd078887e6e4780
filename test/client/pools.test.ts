import t from 'tap';
import { FileStore } from '../../src/client/index.ts';
import { temporaryDirectory } from '../support/cli.ts';
import { closeLid, holding, memoryStore, openLid, startWorld } from './world.ts';

async function team(t, seats, policy = {}) {
  const world = await startWorld(t, { features: ['raw'], ...policy });
  const members = await Promise.all([1, 2, 3].map(() => world.shop.newCustomer()));
  const { product_id } = world.shop;
  const member_ids = members.map(({ user_id }) => user_id);
  const pool = await world.admin.post('/admin/pools', { product_id, name: 'Studio', seats, member_ids });
  const computers = members.map(({ token }) => world.program(memoryStore({ access_token: token })));
  world.license = await computers[0].client.findLicense();
  return { world, pool, members, computers };
}

t.test('members share the seats of a pool, and one too many waits for the first that is free', async (t) => {
  const { world, pool, computers } = await team(t, 2);
  t.match(await computers[0].client.pools(), [{ pool_id: pool.pool_id, features: ['raw'] }]);
  const [first, second] = [await holding(computers[0]), await holding(computers[1])];
  t.same(first.seat.features, ['raw']);
  const third = computers[2].hold({ takeOver: true });
  t.equal((await third.reaches('waiting')).until - computers[2].clock.wallMs(), 120_000);
  t.same(third.seat.features, []);
  await t.rejects(third.seat.takeOver(), { code: 'unsupported_authorization_type' });
  await second.seat.close();
  await third.reaches('held');
  await world.pass(125);
  t.same([first.log, third.log], [['start 1'], ['start 2']]);
  t.same(first.seat.features, ['raw'], 'plain heartbeats keep the features');
});

t.test('a sleeper whose seat went to a colleague queues for the pool again', async (t) => {
  const { world, computers } = await team(t, 1);
  const sleeper = await holding(computers[0]);
  closeLid(computers[0]);
  await world.skip(3600);
  const colleague = await holding(computers[1]);
  openLid(computers[0]);
  t.notOk(sleeper.seat.check());
  await sleeper.reaches('waiting');
  await colleague.seat.close();
  t.match(await sleeper.reaches('held'), { generation: 3 });
});

t.test('a member who is removed stops, and frees the seat', async (t) => {
  const { world, pool, members, computers } = await team(t, 1);
  const { seat } = await holding(computers[0]);
  await world.admin.send('DELETE', `/admin/pools/${pool.pool_id}/members/${members[0].user_id}`);
  t.match(await seat.ended, { code: 'lease_revoked' });
  t.match(await world.admin.get(`/admin/pools/${pool.pool_id}`), { seats_in_use: 0 });
});

t.test('a trial runs until something better comes: a pool, and then a seat of their own', async (t) => {
  const world = await startWorld(t, { trial_days: 14, features: ['raw'] });
  const { product_id } = world.shop;
  const customer = await world.shop.newCustomer();
  const laptop = world.program(memoryStore({ access_token: customer.token }));
  const { client } = laptop;
  world.license = await client.startTrial(product_id);
  t.match(world.license, { trial: true, status: 'active', features: ['raw'] });
  t.same([await client.startTrial(product_id), await client.findLicense()], [world.license, world.license]);
  await holding(laptop);
  await world.admin.post('/admin/pools', { product_id, name: 'Studio', seats: 1, member_ids: [customer.user_id] });
  t.match(await client.findLicense(), { name: 'Studio' });
  const bought = await client.activate(await world.shop.issueCode());
  t.same(await client.findLicense(), bought);

  await laptop.store.writeTokens({ access_token: (await world.shop.newCustomer()).token });
  await t.rejects(client.startTrial(product_id), { code: 'trial_already_used' });
});

t.test("a pool's seat is borrowed, used offline and returned, with no key pinned", async (t) => {
  const { world, pool, computers } = await team(t, 1, { max_borrow_seconds: 3600 });
  const store = { ...computers[0].store, loans: new FileStore(temporaryDirectory(t)).loans };
  const laptop = world.program(store);
  await (await holding(laptop, { borrowSeconds: 3600 })).seat.close();
  laptop.unplug();
  await world.skip(1800);
  world.license = await laptop.client.findLicense();
  t.match(world.license, { pool_id: pool.pool_id, borrowed_until: Date });
  t.same((await holding(laptop)).seat.features, ['raw']);
  const colleague = computers[1].hold();
  await colleague.reaches('waiting');
  laptop.plugIn();
  await laptop.client.returnSeat(world.license);
  t.match(await colleague.reaches('held'), { generation: 2 });
});
