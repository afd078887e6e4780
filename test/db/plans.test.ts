import t from 'tap';
import { licensedPair } from '../support/licensing.ts';
import { until } from '../support/until.ts';

const GROWTH = 20_000;

t.test('plans made while the tables were tiny read no more rows once they have grown', async (t) => {
  const { server, database, laptop, desktop, clock } = await licensedPair(t, { max_devices: 2 });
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
  }
  await changeHands();
  await database.sql('vacuum analyze');
  await changeHands();

  const filler = `generate_series(1, ${GROWTH}) n, concat('filler', n) name`;
  await database.sql(`
    set local session_replication_role = replica;
    insert into users (id, name, folded_name, role) select name, name, name, 'customer' from ${filler};
    insert into tokens (hash, user_id, scope, name) select name, name, '', name from ${filler};
    insert into authorizations (id, application_id, product_id, auth_type, max_devices, starts_at)
      select name, name, name, 'device', 1, now() from ${filler};
    insert into leases (key) select name from ${filler};
    insert into bindings (authorization_id, device_hash, device_id, last_used_at) select name, name, name, now() from ${filler};
    insert into tombstones (authorization_id, instance_hash) select name, name from ${filler}`);
  await changeHands();

  // A connection reports what it has read when it ends.
  await server.stop();
  await until(
    async () => (await database.sql(`select from pg_stat_activity where application_name = 'leasehold'`)).length === 0,
  );
  const scanned = await database.sql(`
    select relname from pg_stat_user_tables where seq_tup_read + idx_tup_fetch > ${GROWTH / 2}
    union select indexrelname from pg_stat_user_indexes where idx_tup_read > ${GROWTH / 2}`);
  t.same(scanned, []);
});
