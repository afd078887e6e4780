import t from 'tap';
import { withClient } from '../../src/db/connections/client.ts';
import { licensedPair } from '../support/licensing.ts';
import { startServer } from '../support/server.ts';
import { until } from '../support/until.ts';

t.test('a list gives 100 at a time, and each row once although rows are added meanwhile', async (t) => {
  const { admin, shop, code } = await licensedPair(t);
  const { codes } = await admin.post('/admin/codes', { product_id: shop.product_id, count: 199 });
  const first = await admin.get('/admin/codes');
  await shop.issueCode();
  const second = await admin.get(`/admin/codes?cursor=${first.next_cursor}`);
  t.same([first.codes.length, second.next_cursor], [100, null]);
  t.same([...first.codes, ...second.codes].map((row) => row.code).sort(), [code, ...codes].sort());
});

t.test('an empty cursor asks for the first page', async (t) => {
  const { admin } = await startServer(t);
  t.match(await admin.get('/admin/users?cursor='), { users: [{ name: 'admin' }] });
});

t.test('without its database a server is alive but not ready, and it recovers by itself', async (t) => {
  const { url, database } = await startServer(t);
  const statuses = () => Promise.all(['/healthz', '/readyz'].map(async (path) => (await fetch(url + path)).status));
  t.same(await statuses(), [200, 200]);
  await withClient(database.url.replace(/\w+$/, 'postgres'), async (client) => {
    await client.query(`alter database ${database.name} allow_connections false`);
    await client.query('select pg_terminate_backend(pid, 30000) from pg_stat_activity where datname = $1', [
      database.name,
    ]);
    t.same(await statuses(), [200, 503]);
    await client.query(`alter database ${database.name} allow_connections true`);
  });
  await until(async () => (await statuses())[1] === 200);
});

t.test('metrics are for admins alone', async (t) => {
  const { server, admin, customer, laptop } = await licensedPair(t);
  await laptop.acquire();
  const scrape = (token) => fetch(`${server.url}/metrics`, { headers: { authorization: `Bearer ${token}` } });
  t.same([(await fetch(`${server.url}/metrics`)).status, (await scrape(customer.token)).status], [401, 403]);
  t.match(await (await scrape(admin.token)).text(), /^leasehold_batch_size_count 1$/m);
});
