import t from 'tap';
import { labWithExecutor } from '../jobs/setting.ts';
import { accept, hang, jobBecomes, skipBackoff, startExecutor, succeed } from '../support/executor.ts';
import { device, licensedPair, openShop } from '../support/licensing.ts';
import { startServer } from '../support/server.ts';
import { until } from '../support/until.ts';

const busy = () => ({ status: 429 });

t.test('a job that was never sent ends fenced once its lease has gone, and keeps the key from nobody', async (t) => {
  const { alice, bob, admin, run, submit, executor, database } = await labWithExecutor(t, succeed, { workers: false });
  const clock = await database.stopClock();
  const timer = await startExecutor(t, admin, { prefix: 'timed/' });
  const timed = await alice.acquire('timed/a', { ttl_seconds: 60 });
  await alice.acquire(['lab/again', 'lab/kept'], { predecessor: run });
  const stale = [
    await submit({ keys: ['lab/kept', 'lab/dut'] }),
    await submit({ keys: ['lab/again'] }),
    await submit({ executor: timer.name, run_id: timed.run_id, keys: ['timed/a'] }),
  ];
  const [cancelled, live] = [await submit({ keys: ['lab/kept'] }), await submit({ keys: ['lab/kept'] })];
  t.match(await admin.post(`/jobs/${cancelled}/cancel`), { status: 'cancelled' });
  await alice.release(run, ['lab/dut', 'lab/again']);
  t.match(await bob.acquire('lab/dut'), { status: 'done' });
  await alice.acquire('lab/again', { predecessor: run });
  await clock.advance(60);

  await startServer(t, { database });
  for (const id of stale) t.match(await jobBecomes(alice, id, 'fenced'), { attempts: 0, detail: /has gone/ });
  await jobBecomes(alice, live, 'succeeded');
  const sent = [...executor.received, ...timer.received];
  t.same(
    sent.map(({ job_id }) => job_id),
    [live],
  );
  t.equal(Number(sent[0].headers['webhook-timestamp']), Math.floor(Date.parse(await clock.now()) / 1000));
});

t.test('a worker waits for a lease row that is being changed, and sends other jobs meanwhile', async (t) => {
  const { alice, run, submit, executor, database } = await labWithExecutor(t, succeed, { workers: false });
  await alice.acquire('lab/fan', { predecessor: run });
  const id = await submit();
  const commit = await database.hold(`update leases set generation = generation + 1 where key = 'lab/dut'`);
  const other = await submit({ keys: ['lab/fan'] });
  await startServer(t, { database });
  await jobBecomes(alice, other, 'succeeded');
  t.equal((await alice.get(`/jobs/${id}`)).status, 'queued');
  await commit();
  await jobBecomes(alice, id, 'fenced');
  t.equal(executor.received.length, 1);
});

t.test('an executor that answers nothing is sent a bounded number of jobs, and holds up no other', async (t) => {
  const { alice, admin, submit, executor } = await labWithExecutor(t, hang);
  const quick = await startExecutor(t, admin, { prefix: 'lab/' });
  await Promise.all(Array.from({ length: 200 }, () => submit()));
  await until(() => executor.received.length >= 128);
  await jobBecomes(alice, await submit({ executor: quick.name }), 'succeeded');
  t.equal(executor.received.length, 128);
});

t.test('two servers send each of many jobs once', async (t) => {
  const { submit, executor, database } = await labWithExecutor(t);
  await startServer(t, { database });
  const ids = await Promise.all(Array.from({ length: 400 }, () => submit()));
  await until(async () => (await database.sql(`select 1 from jobs where status = 'succeeded'`)).length === 400);
  t.same(executor.received.map(({ job_id }) => job_id).sort(), ids.sort());
});

async function seatWithExecutor(t, answer) {
  const pair = await licensedPair(t);
  const executor = await startExecutor(t, pair.admin, { application_id: pair.shop.application_id }, answer);
  const lease = await pair.laptop.acquire();
  const trySubmit = (fields = {}, api = pair.customer) =>
    api.send('POST', '/jobs', {
      executor: executor.name,
      payload: 1,
      seat: { ...pair.laptop.claim(lease), ...fields },
    });
  return { ...pair, executor, lease, trySubmit };
}

t.test("a job on a seat needs all five of its lease's fields, and its own application's executor", async (t) => {
  const { trySubmit, executor, customer, admin, shop, authorization_id, lease } = await seatWithExecutor(t, succeed);
  for (const wrong of [
    { generation: 2 },
    { lease_id: 'x' },
    { instance_id: 'x'.repeat(32) },
    { device_id: 'x'.repeat(16) },
  ]) {
    t.match(await trySubmit(wrong), { status: 409, error: 'fenced' });
  }
  t.match(await trySubmit({}, await shop.newCustomer()), { error: 'authorization_not_found' });
  t.match(await trySubmit({}, admin), { error: 'insufficient_scope' });
  t.match(await customer.send('POST', '/jobs', { executor: executor.name, run_id: 'r', keys: ['lab/a'] }), {
    status: 403,
  });
  const sale = await (await openShop(admin)).sell();
  const foreign = device(sale.customer, sale.authorization_id);
  t.match(await trySubmit(foreign.claim(await foreign.acquire()), sale.customer), {
    status: 400,
    detail: /application/,
  });

  const { job_id } = (await trySubmit()).data;
  t.match(await jobBecomes(customer, job_id, 'succeeded'), { authorization_id, run_id: null });
  t.same(executor.received[0].fences, [{ key: authorization_id, token: lease.generation }]);
});

t.test(
  "a seat's job is fenced at its next attempt by expiry or a disabled user, but not by a pending transfer",
  async (t) => {
    const changes = {
      expiry: [({ clock, lease }) => clock.advanceTo(lease.expires_at), 'fenced'],
      'a disabled user': [
        ({ admin, customer }) => admin.patch(`/admin/users/${customer.user_id}`, { disabled: true }),
        'fenced',
      ],
      'a transfer': [({ desktop }) => desktop.transfer(), 'succeeded'],
    };
    for (const [name, [change, status]] of Object.entries(changes)) {
      const seat = await seatWithExecutor(t, async () => {
        await change(seat);
        seat.executor.answer = succeed;
        return busy();
      });
      const { job_id } = (await seat.trySubmit()).data;
      await until(() =>
        skipBackoff(seat.database).then(async () => (await seat.admin.get(`/jobs/${job_id}`)).ended_at),
      );
      t.match(await seat.admin.get(`/jobs/${job_id}`), { status, attempts: status === 'fenced' ? 1 : 2 }, name);
    }
  },
);

t.test('a seat does not wait for its jobs', async (t) => {
  const { trySubmit, customer, laptop, lease } = await seatWithExecutor(t, accept);
  await jobBecomes(customer, (await trySubmit()).data.job_id, 'running');
  await laptop.release(lease);
  t.equal((await laptop.acquire()).generation, lease.generation + 1);
});
