import t from 'tap';
import { consoleAs } from '../support/console.ts';
import { licensedPair } from '../support/licensing.ts';
import { member } from '../support/pools.ts';

async function seat(t) {
  const pair = await licensedPair(t);
  const path = `/authorizations/${pair.authorization_id}`;
  /** The timeline, with each device's name in place of its id. */
  async function timeline(query = '') {
    const answer = await pair.admin.get(`/admin${path}/timeline${query}`);
    const named = (row) => ({
      ...row,
      device: answer.devices.find(({ device }) => device === row.device)?.device_name,
    });
    return { ...answer, holds: answer.holds.map(named), events: answer.events.map(named) };
  }
  return { ...pair, path, timeline };
}

t.test('each hold says which device had the seat, when it was last heard from and how it ended', async (t) => {
  const { laptop, desktop, clock, timeline } = await seat(t);
  const start = await clock.now();
  const first = await laptop.acquire({ device_name: 'Laptop' });
  const quitAt = await clock.advance(10);
  await laptop.release(first);
  const second = await laptop.acquire();
  const heardAt = await clock.advance(20);
  const { expires_at } = await laptop.heartbeat(second);
  await desktop.transfer();
  await desktop.transfer();
  await clock.advanceTo(expires_at);
  const third = await desktop.acquire({ device_name: 'Desktop' });

  const { holds, events } = await timeline();
  const fields = ({ device, granted_at, last_seen_at, ends_at, outcome }) => [
    device,
    granted_at,
    last_seen_at,
    ends_at,
    outcome,
  ];
  t.same(holds.map(fields), [
    ['Desktop', expires_at, expires_at, third.expires_at, 'held'],
    ['Laptop', quitAt, heardAt, expires_at, 'expired'],
    ['Laptop', start, start, quitAt, 'released'],
  ]);
  t.same(events, [
    { at: expires_at, generation: 3, kind: 'unbound', device: 'Laptop', reason: null },
    { at: heardAt, generation: 2, kind: 'transfer', device: 'Desktop', reason: null },
  ]);
});

t.test('pages of a timeline hold every hold and event once', async (t) => {
  const { admin, laptop, clock, path, timeline } = await seat(t);
  for (let round = 0; round < 5; round++) {
    for (const status of ['disabled', 'active']) await admin.patch(`/admin${path}`, { status });
    const lease = await laptop.acquire();
    await clock.advance(round + 1);
    await laptop.release(lease);
  }
  const pages = [await timeline('?limit=2')];
  while (pages.at(-1).next_cursor) pages.push(await timeline(`?limit=2&cursor=${pages.at(-1).next_cursor}`));
  const whole = await timeline();
  t.same([pages.length, whole.holds.length, whole.events.length], [3, 5, 10]);
  t.same(
    pages.flatMap(({ holds }) => holds),
    whole.holds,
  );
  t.same(
    pages.flatMap(({ events }) => events),
    whole.events,
  );
  t.match(await admin.send('GET', `/admin${path}/timeline?cursor=x`), { status: 400 });
  t.match(await admin.send('GET', '/admin/authorizations/none/timeline'), { error: 'authorization_not_found' });
});

t.test('a heartbeat and a release add nothing to the history', async (t) => {
  const { laptop, database } = await seat(t);
  const lease = await laptop.acquire();
  const versions = () => database.sql('select xmin::text from tombstones union all select xmin::text from seat_events');
  const before = await versions();
  await laptop.heartbeat(lease);
  await laptop.release(lease);
  t.same(await versions(), before);
});

t.test("a pool's seat names its devices, though it binds none, and its members see the pool", async (t) => {
  const { server, admin, shop, customer } = await seat(t);
  const { pool_id } = await admin.post('/admin/pools', { product_id: shop.product_id, name: 'Studio', seats: 1 });
  await admin.post(`/admin/pools/${pool_id}/members`, { member_ids: [customer.user_id] });
  const { authorization_id } = await member(customer, pool_id).acquire({ device_name: 'Shared iMac' });
  const staff = await consoleAs(server);
  t.match(await staff.words(`/console/authorizations/${authorization_id}`), 'Shared iMac holds the seat');
  t.match(await staff.words('/console'), 'Shared iMac');
  t.match(await (await consoleAs(server, customer)).words('/account'), 'Studio active 0 of 1');
});

t.test("a pool's seat is not shown as its last member's licence, and its pool is found by id", async (t) => {
  const { server, admin, shop, customer } = await seat(t);
  const pool = { product_id: shop.product_id, name: 'Studio', seats: 1, member_ids: [customer.user_id] };
  const { pool_id } = await admin.post('/admin/pools', pool);
  const { authorization_id } = await member(customer, pool_id).acquire();
  const staff = await consoleAs(server);
  const { text } = await staff.open(`/console/authorizations/${authorization_id}`);
  t.match(text, '<h1>A pool’s seat</h1>');
  t.match(text, `href="/console/pools/${pool_id}"`);
  t.notMatch(text, 'Change status');
  t.equal((await staff.open(`/console/search?q=${pool_id}`)).url.pathname, `/console/pools/${pool_id}`);
});

t.test('the page says why a device would be locked out now', async (t) => {
  const { server, admin, customer, laptop, desktop, clock, path } = await seat(t);
  const staff = await consoleAs(server);
  const words = () => staff.words(`/console${path}`);
  t.match(await words(), /The seat is free\. .*Timeline Nobody has taken this seat yet/);
  const lease = await laptop.acquire({ device_name: 'Laptop' });
  t.match(await words(), 'Laptop holds the seat');
  await admin.patch(`/admin${path}`, { status: 'disabled' });
  t.match(await words(), /The licence is disabled.*The lease of Laptop was revoked/);
  await admin.patch(`/admin${path}`, { status: 'active' });
  t.match(await words(), 'Laptop was stopped, but may be offline, so its lease keeps the seat until');
  await clock.advanceTo(lease.expires_at);
  t.match(await words(), 'The seat is free. The limit of 1 bound device is reached');
  await desktop.transfer();
  t.match(await words(), /A transfer is pending: only the device that asked may take the seat/);
  await admin.patch(`/admin/users/${customer.user_id}`, { disabled: true });
  t.match(await words(), 'The user is disabled');
});
