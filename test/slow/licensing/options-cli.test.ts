import t from 'tap';
import { runCli } from '../../support/cli.ts';
import { team } from '../../support/pools.ts';
import { ADMIN_TOKEN } from '../../support/server.ts';

t.test('a vendor runs pools, extensions and proof keys from the command line', async (t) => {
  const { server, admin, shop, alice } = await team(t, 1, { duration_days: 30 });
  const run = (line) => runCli(t, line.split(' '), { LEASEHOLD_URL: server.url, LEASEHOLD_TOKEN: ADMIN_TOKEN });
  const json = async (line) => JSON.parse((await run(`${line} --json`)).stdout);

  const product = await json(`product update ${shop.product_id} --features raw,hdr --max-borrow 3600 --trial-days 7`);
  t.has(product, { features: ['raw', 'hdr'], max_borrow_seconds: 3600, trial_days: 7 });
  t.has(await json(`pool create Lab --product ${shop.product_id} --seats 2 --members alice`), { seats: 2, members: 1 });
  t.has(await json('pool add Lab bob carol'), { members: 3 });
  t.has(await json('pool remove Lab bob'), { members: 2 });
  t.has(await json('pool update Lab --seats 3'), { seats: 3 });
  t.same(
    (await json('pool list --user bob')).pools.map(({ name }) => name),
    ['Studio'],
  );
  await alice.acquire({ device_name: 'Laptop' });
  t.match((await run('pool seats Studio')).stdout, /alice +Laptop/);

  const { authorization_id } = await shop.sell();
  const { expires_at } = await json(`authorization extend ${authorization_id} --days 5`);
  t.has(await json('pool extend Lab --days 5'), { expires_at });
  t.has(await run('pool delete Lab'), { code: 0 });
  t.match((await run('pool show Lab')).stderr, 'No pool is named');

  const [old] = (await admin.get('/admin/proof-keys')).keys;
  const made = await json('proof-key rotate');
  t.has(await run(`proof-key retire ${old.kid}`), { code: 0 });
  t.same(await json('proof-key list'), { keys: [made] });
  t.match((await run('proof-key retire -xLooksLikeAnOption')).stderr, /proof_key_not_found/);
});
