import t from 'tap';
import { unavailable } from '../support/lab.ts';
import { INVENTORY, names, openBedLab } from './bed-lab.ts';

const WITHOUT_RACK_3 = INVENTORY.slice(0, INVENTORY.indexOf('  rack-3'));

t.test('every version is kept, and neither a dry run nor the same file makes one', async (t) => {
  const { admin, alice } = await openBedLab(t, null);
  t.match(await alice.bed('search'), { beds: { length: 0 }, conclusion: /No inventory has been published/ });
  t.match(await admin.publish(INVENTORY, '?dry_run=true'), { data: { version: 0, added: { length: 3 } } });
  t.notMatch(JSON.stringify(await admin.get('/spaces')), 'bed/');
  t.match(await admin.send('GET', '/admin/inventory'), { status: 404, error: 'inventory_not_found' });

  t.match(await admin.publish(INVENTORY), { data: { version: 1, published: true } });
  t.match(await admin.publish(INVENTORY), { data: { version: 1, published: false } });
  t.match(await admin.publish(WITHOUT_RACK_3), { data: { version: 2, removed: ['rack-3'] } });
  t.equal((await admin.get('/admin/inventory?version=1')).source, INVENTORY);
  t.same(names(await admin.get('/admin/inventory')), ['rack-1', 'rack-2']);
  const page = await admin.get('/admin/inventory/versions?limit=1');
  t.match(await admin.get(`/admin/inventory/versions?cursor=${page.next_cursor}`), { versions: [{ version: 1 }] });
});

t.test('a JSON body keeps the spelling of its numbers', async (t) => {
  const { admin, alice } = await openBedLab(t, null);
  await admin.publish('{"beds":{"a":{"labels":{"fw":1.10},"devices":{"dut":{}}}}}', '', 'application/json');
  t.same(names(await alice.bed('search', { need: { fw: '1.10' } })), ['a']);
  t.same(names(await alice.bed('search', { need: { fw: '1.1' } })), []);
});

t.test('a member, a mistake, a huge file or a space with a time limit publishes nothing', async (t) => {
  const { admin, alice } = await openBedLab(t, null);
  t.match(await alice.publish(INVENTORY), { status: 403, error: 'insufficient_scope' });
  t.match(await admin.publish(INVENTORY.replace('addresses', 'adresses')), { status: 400, detail: /^Line 7:/ });
  t.match(await admin.publish(''), { status: 400 });
  t.match(await admin.publish('#'.repeat(4 * 1024 * 1024 + 1)), { status: 413 });
  await admin.post('/admin/spaces', { prefix: 'bed/', max_ttl_seconds: 60 });
  t.match(await admin.publish(INVENTORY), { status: 409, error: 'space_conflict' });
  t.same((await admin.get('/admin/inventory/versions')).versions, []);
});

t.test('publishers who race each get a version of their own', async (t) => {
  const { admin } = await openBedLab(t, null);
  const answers = await Promise.all([1, 2, 3, 4].map((n) => admin.publish(`beds: { b${n}: { addresses: [x] } }`)));
  t.same(answers.map(({ data }) => data.version).sort(), [1, 2, 3, 4]);
});

t.test('a removed bed keeps its holder, takes no new one by any route, and opens when it is back', async (t) => {
  const { admin, alice, bob, carol, held, verify } = await openBedLab(t);
  await alice.bed('register', { bed: 'rack-3' });
  const run = await bob.bed('acquire', { bed: 'rack-3' });
  const waiter = await carol.bed('acquire', { bed: 'rack-3', wait_seconds: 60 });

  t.match(await admin.publish(WITHOUT_RACK_3), { data: { in_use: ['rack-3'], conclusion: /keeps the lease/ } });
  t.same(await held(), ['bed/rack-3/device/dut']);
  const cancelled = await carol.wait(waiter);
  t.match(cancelled, { status: 'cancelled', conclusion: /removed in version 2/ });
  t.same(
    cancelled.requests,
    [{ op: 'acquire', keys: ['bed/rack-3/device/dut'] }],
    'its record keeps what it asked for',
  );
  t.match((await bob.show(run)).beds, [{ devices: { dut: { model: 'imx8' } } }]);
  t.match((await alice.bed('search')).beds[0], { name: 'rack-3', state: 'removed' });
  t.match(await bob.bed('release', { bed: 'rack-3' }), { conclusion: /Released rack-3: dut/ });
  t.match(await admin.tryBed('acquire', { bed: 'rack-3' }), unavailable('closed'));
  t.match(await bob.tryAcquire('bed/rack-3/device/dut'), unavailable('closed'));
  t.match(await alice.bed('unregister', { bed: 'rack-3' }), { status: 'done' });
  t.match(await alice.tryBed('register', { bed: 'rack-3' }), { status: 404, error: 'bed_not_found' });

  await admin.publish(INVENTORY);
  t.same(names(await bob.bed('acquire', { bed: 'rack-3' })), ['rack-3']);
  await admin.publish(WITHOUT_RACK_3);
  t.match(await admin.bed('force_release', { bed: 'rack-3', reason: 'scrapped' }), { status: 'done' });
  t.same((await verify()).mismatches, []);
});

t.test('renaming the devices of a held bed does not give it to a second holder', async (t) => {
  const { admin, bob, carol } = await openBedLab(t);
  await bob.bed('acquire', { bed: 'rack-3' });
  await admin.publish(INVENTORY.replace('dut: { model: imx8 }', 'board: { model: imx8 }'));
  t.match(await carol.tryBed('acquire', { bed: 'rack-3' }), unavailable('held'));
  const waiter = await carol.bed('acquire', { need: { board: 'imx8' }, wait_seconds: 60 });
  t.equal(waiter.status, 'waiting');
  await bob.bed('release', { bed: 'rack-3' });
  t.same((await carol.wait(waiter)).leases, [{ op: 'acquire', key: 'bed/rack-3/device/board', until: null }]);
});

t.test('a waiter takes a matching bed that is published while it waits', async (t) => {
  const { admin, bob, carol } = await openBedLab(t);
  await bob.bed('acquire', { bed: 'rack-3' });
  const granted = carol.wait(await carol.bed('acquire', { need: { board: 'imx8' }, wait_seconds: 60 }));
  await admin.publish(`${INVENTORY}  rack-4: { labels: { board: imx8 }, devices: { dut: {} } }`);
  t.match(await granted, { beds: [{ name: 'rack-4' }], action: { inputs: { inventory_version: 2 } } });
});
