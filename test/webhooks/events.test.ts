import t from 'tap';
import { labWithExecutor } from '../jobs/setting.ts';
import { accept, jobBecomes } from '../support/executor.ts';
import { device, openShop } from '../support/licensing.ts';
import { team } from '../support/pools.ts';
import { startServer } from '../support/server.ts';
import { startReceiver } from './receiver.ts';

const thrice = (call) => Promise.all([call(), call(), call()]);

async function shopWithReceiver(t, policy = {}, events = undefined) {
  const server = await startServer(t);
  const [shop, receiver] = [await openShop(server.admin, policy), await startReceiver(t, server.admin, { events })];
  const { customer, code, authorization_id } = await shop.sell('A-1');
  const { application_id, product_id } = shop;
  const data = {
    authorization_id,
    application_id,
    product_id,
    user_id: customer.user_id,
    pool_id: null,
    order_id: 'A-1',
  };
  return { ...server, shop, receiver, customer, code, authorization_id, data };
}

t.test("a licence's life is announced once, however often each step is repeated", async (t) => {
  const { admin, receiver, customer, code, authorization_id, data } = await shopWithReceiver(t);
  await thrice(() => customer.post('/authorizations/activate', { code }));
  const [laptop, desktop] = [device(customer, authorization_id), device(customer, authorization_id)];
  const lease = await laptop.acquire();
  await laptop.heartbeat(lease);
  await thrice(desktop.transfer);
  await laptop.release(lease);
  await desktop.acquire();
  await desktop.transfer();
  await thrice(() => admin.post('/admin/orders/A-1/refund'));
  t.strictSame(await receiver.events(), [
    { type: 'authorization.activated', data },
    { type: 'seat.transferred', data },
    { type: 'order.refunded', data: { order_id: 'A-1', product_id: data.product_id } },
    { type: 'authorization.revoked', data: { ...data, status: 'refunded' } },
    { type: 'seat.revoked', data },
  ]);
});

t.test('an authorization with no seat is announced as revoked once, and only to those who asked', async (t) => {
  const setting = await shopWithReceiver(t, { auth_type: 'account' }, ['authorization.revoked']);
  const { admin, receiver, authorization_id, data } = setting;
  for (const status of ['disabled', 'active', 'cancelled']) {
    await thrice(() => admin.patch(`/admin/authorizations/${authorization_id}`, { status }));
  }
  t.strictSame(await receiver.events(), [
    { type: 'authorization.revoked', data: { ...data, status: 'disabled' } },
    { type: 'authorization.revoked', data: { ...data, status: 'cancelled' } },
  ]);
});

t.test("a pool's removed seat is announced as the pool's, and not as its last holder's", async (t) => {
  const { admin, alice, pool_id } = await team(t, 1);
  const receiver = await startReceiver(t, admin, { events: ['authorization.revoked'] });
  const { authorization_id } = await alice.acquire();
  await admin.patch(`/admin/pools/${pool_id}`, { seats: 0 });
  const events = await receiver.events();
  t.equal(events.length, 1);
  t.hasStrict(events[0].data, { authorization_id, pool_id, user_id: null, status: 'cancelled' });
});

t.test('an event and its announcement commit together or not at all', async (t) => {
  const { admin, database, receiver, authorization_id } = await shopWithReceiver(t);
  for (const table of ['authorizations', 'webhook_deliveries']) {
    await database.sql(`create constraint trigger fails after insert or update on ${table} initially deferred
      for each row when (to_jsonb(new)::text like '%refunded%') execute function refuse_change('a fault at commit')`);
    t.has(await admin.send('POST', '/admin/orders/A-1/refund'), { status: 500 });
    await database.sql(`drop trigger fails on ${table}`);
  }
  await database.sql(`create trigger fails before insert on leasehold_tasks.job
    for each row execute function refuse_change('no task')`);
  t.has(await admin.send('POST', '/admin/orders/A-1/refund'), { status: 500 });
  await database.sql('drop trigger fails on leasehold_tasks.job');
  t.has(await admin.get(`/admin/authorizations/${authorization_id}`), { status: 'active' });
  t.match(await receiver.events(), { length: 1, 0: { type: 'authorization.activated' } });
  t.same(await database.sql('select from leasehold_tasks.job'), []);
});

t.test("a job's end and a force release are announced once, with no fencing token", async (t) => {
  const { admin, alice, executor, run, submit } = await labWithExecutor(t, accept);
  const receiver = await startReceiver(t, admin);
  const job_id = await submit();
  await jobBecomes(alice, job_id, 'running');
  await thrice(() => executor.report(job_id, { status: 'failed', result: 'private' }));
  const forced = await admin.forceRelease('lab/dut', 'hung');
  await admin.tryForceRelease('lab/dut', 'hung');
  const job = { job_id, status: 'failed', executor: executor.name, user_id: alice.user_id, run_id: run.run_id };
  t.strictSame(await receiver.events(), [
    { type: 'job.ended', data: { ...job, attempts: 1, keys: ['lab/dut'], authorization_id: null } },
    {
      type: 'key.force_released',
      data: {
        key: 'lab/dut',
        reason: 'hung',
        user_id: 'usr_admin',
        run_id: forced.run_id,
        previous_run_id: run.run_id,
      },
    },
  ]);
});
