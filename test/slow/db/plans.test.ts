import t from 'tap';
import { Database } from '../../../src/db/database.ts';
import { createLog } from '../../../src/runtime/log.ts';
import { migratedDatabase } from '../../support/database.ts';
import { oauthClient, PASSWORD } from '../../support/form-browser.ts';
import { licensedPair } from '../../support/licensing.ts';
import { member } from '../../support/pools.ts';

const GROWTH = 20_000;

/** The tables and indexes from which the server has read half as many rows as they grew by. */
async function readInBulk({ stop, database }) {
  // A connection reports what it has read when it ends.
  await stop();
  await database.serversGone();
  return database.sql(`
    select relname from pg_stat_user_tables where seq_tup_read + idx_tup_fetch > ${GROWTH / 2}
    union select indexrelname from pg_stat_user_indexes where idx_tup_read > ${GROWTH / 2}`);
}

t.test('plans made while the tables were tiny read no more rows once they have grown', async (t) => {
  const { server, admin, database, shop, customer, laptop, desktop, clock } = await licensedPair(t, { max_devices: 2 });
  const team = { product_id: shop.product_id, name: 'Team', seats: 1, member_ids: [customer.user_id] };
  const floater = member(customer, (await admin.post('/admin/pools', team)).pool_id);
  await admin.patch(`/admin/users/${customer.user_id}`, { password: PASSWORD });
  const oauth = oauthClient(server.url, shop.client_id);
  let tokens = await oauth.signIn(customer);

  async function changeHands() {
    for (const [device, other] of [
      [laptop, desktop],
      [desktop, laptop],
    ]) {
      const lease = await device.acquire({ device_name: await clock.advance(1) });
      await clock.advance(1);
      await device.heartbeat(lease);
      await other.transfer();
      await device.release(lease);
    }
    const lease = await floater.acquire();
    t.has(await floater.tryAcquire({ instance_id: lease.instance_id }), { status: 200 });
    t.has(await floater.tryAcquire(), { error: 'lease_conflict' });
    const { authorization_id, generation } = lease;
    t.has(await admin.post('/fence/check', { authorization_id, generation }), { valid: true });
    await floater.release(lease);
    tokens = await oauth.refresh(tokens);
    t.has(tokens, { status: 200 });
  }
  await changeHands();
  await database.sql('vacuum analyze');
  await changeHands();

  const filler = `generate_series(1, ${GROWTH}) n, concat('filler', n) name`;
  await database.sql(`
    set local session_replication_role = replica;
    insert into users (id, name, folded_name, role) select name, name, name, 'customer' from ${filler};
    insert into tokens (hash, user_id, scope, name) select name, name, '', name from ${filler};
    insert into authorizations (id, application_id, product_id, auth_type, max_devices, starts_at, status, pool_id)
      select name, name, name, 'device', 1, now(), 'cancelled', name from ${filler};
    insert into pools (id, product_id, name) select name, name, name from ${filler};
    insert into pool_members select name, name from ${filler};
    insert into pool_grants select name, name, name from ${filler};
    insert into consents (user_id, application_id, scopes) select name, name, '{}' from ${filler};
    insert into sign_ins (user_id, kind, secret_hash, address, user_agent, expires_at)
      select name, 'cli', name, '', '', now() + interval '1 day' from ${filler};
    insert into refresh_tokens select name, name from ${filler};
    insert into leases (key) select name from ${filler};
    insert into bindings (authorization_id, device_hash, device_id, last_used_at) select name, name, name, now() from ${filler};
    insert into tombstones (authorization_id, instance_hash) select name, name from ${filler}`);
  await changeHands();
  t.same(await readInBulk(server), []);
});

t.test('a list does not pass newer rows to reach those that its filter asks for', async (t) => {
  const { server, admin, database, shop, customer } = await licensedPair(t);
  const { product_id, application_id } = shop;
  const [old, busy] = await Promise.all(
    ['old', 'busy'].map((name) => admin.post('/admin/webhooks', { name, url: server.url, events: ['job.ended'] })),
  );
  // The oldest quarter of each table is what the filters ask for.
  const filler = `generate_series(${GROWTH}, ${2 * GROWTH}) n, concat('z', n) name, lateral (select n < ${1.25 * GROWTH} as old) age`;
  const product = `case when old then '${product_id}' else 'other' end`;
  await database.sql(`
    set local session_replication_role = replica;
    insert into tokens (id, hash, user_id, scope, sign_in_id) select name, name, name, '', name from ${filler};
    insert into authorizations (id, application_id, product_id, auth_type, max_devices, starts_at, status)
      select name, '${application_id}', ${product}, 'device', 1, now(), case when old then 'refunded' else 'active' end
      from ${filler};
    insert into codes (id, code, folded_code, product_id, order_id, authorization_id)
      select name, name, name, ${product}, case when n < ${GROWTH + 1500} then 'old' else name end, name from ${filler};
    insert into webhook_deliveries (id, endpoint_id, type, data, status, task_id, ended_at)
      select name, case when old then '${old.webhook_id}' else '${busy.webhook_id}' end, 'ping', '{}',
        case when old then 'failed' else 'delivered' end, null, now() from ${filler};
    insert into failed_guesses select name, 1, now() + interval '1 day' from ${filler};
    insert into idempotency_keys select name, 'answer', name, '', '' from ${filler};
    analyze`);

  for (const [list, filter] of [
    ['authorizations', `product_id=${product_id}`],
    ['authorizations', 'status=refunded'],
    ['authorizations', 'order_id=old'],
    ['codes', `product_id=${product_id}`],
    ['codes', 'order_id=old'],
    ['deliveries', 'webhook=old'],
    ['deliveries', 'status=failed'],
  ]) {
    t.equal((await admin.get(`/admin/${list}?${filter}&limit=10`))[list].length, 10, `${list} by ${filter}`);
  }
  t.equal((await admin.get('/admin/tokens')).tokens.length, 1);
  await customer.send('POST', '/authorizations/activate', { code: 'WRONG' });
  await admin.post('/admin/codes', { product_id, count: 1 }, { headers: { 'idempotency-key': 'once' } });
  t.same(await readInBulk(server), []);
});

t.test('a table that was analysed while empty is still looked up through its primary key', async (t) => {
  const database = await migratedDatabase(t);
  await database.sql('vacuum analyze');
  // The two logs are read in ranges, and never by one id.
  const keys = await database.sql(`
    select conrelid::regclass::text as name, attname as column, conname as index
    from pg_constraint join pg_attribute on attrelid = conrelid and array[attnum] = conkey
    where contype = 'p' and connamespace = 'leasehold'::regnamespace and conname not in ('action_log_pkey', 'audit_log_pkey')`);
  t.ok(keys.length > 20);
  const db = new Database({ url: database.url, connections: 1, indexPlans: true, log: createLog({ write() {} }) });
  t.teardown(() => db.close());
  for (const { name, column, index } of keys) {
    await db.query(`prepare ${index} as select * from ${name} where ${column} = any($1)`);
    const [scan] = await db.query(`explain execute ${index}(null)`);
    t.match(scan['QUERY PLAN'], `using ${index} `);
  }
});

t.test('every foreign key that a deletion follows leads an index', async (t) => {
  const database = await migratedDatabase(t);
  const followed = await database.sql(`
    select conname, exists (select from pg_index where indrelid = conrelid and indkey[0] = conkey[1]) as indexed
    from pg_constraint where contype = 'f' and confdeltype <> 'a' and connamespace = 'leasehold'::regnamespace`);
  t.ok(followed.length > 0);
  t.same(
    followed.filter(({ indexed }) => !indexed),
    [],
  );
});
