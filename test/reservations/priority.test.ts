import t from 'tap';
import { names, openBedLab } from '../beds/bed-lab.ts';
import { runCli } from '../support/cli.ts';
import { unavailable } from '../support/lab.ts';
import { until } from '../support/until.ts';

const DETACHED = { wait_seconds: 86_400, detached: true };

t.test('the order of the queue', async (t) => {
  const { admin, alice, bob, carol, database, verify } = await openBedLab(t);
  const clock = await database.stopClock();
  const granted = (user, run) => until(async () => (await user.show(run)).status === 'done');
  const urgently = (bed) => alice.tryBed('acquire', { bed, priority: 5 });

  t.test('a priority needs a limit from an admin, and then goes first', async (t) => {
    t.match(await urgently('rack-1'), unavailable('priority_too_high'));
    t.match(await runCli(t, ['lease', 'set-priority-limit', 'alice', '5'], admin.env), { code: 0 });
    t.match(await admin.get('/admin/priority-limits'), { limits: [{ name: 'alice', max_priority: 5 }] });
    const held = await bob.acquire('lab/a');
    const waiters = [
      await carol.acquire('lab/a', { wait_seconds: 60 }),
      await alice.acquire('lab/a', { wait_seconds: 60, priority: 1 }),
    ];
    t.match(await bob.get('/leases/queue'), { waiters: [{ position: 2 }, { position: 1, priority: 1 }] });
    await bob.cancel(held);
    t.match([await carol.poll(waiters[0]), await alice.poll(waiters[1])], [{ status: 'waiting' }, { status: 'done' }]);
    await carol.cancel(waiters[0]);
  });

  t.test('a large request keeps nothing idle for a long holder, and does not starve once that has gone', async (t) => {
    const long = await bob.bed('acquire', { bed: 'rack-1' });
    const large = await carol.bed('acquire', { need: { board: 'rpi5' }, count: 2, ...DETACHED });
    await clock.advance(3 * 3600);
    let urgent;
    for (let round = 0; round < 2; round++) {
      if (urgent) await alice.cancel(urgent);
      urgent = (await urgently('rack-2')).data;
      t.match([urgent, await carol.poll(large)], [{ status: 'done' }, { status: 'waiting' }]);
    }
    await bob.cancel(long);
    await carol.poll(large);
    t.match(await urgently('rack-1'), unavailable('queued'));
    await alice.cancel(urgent);
    await granted(carol, large);
    t.same(names(await carol.show(large)), ['rack-1', 'rack-2']);
  });

  t.test('a stream of urgent runs overtakes a waiter only for so long', async (t) => {
    let holder = await admin.acquire('lab/b');
    const patient = await carol.acquire('lab/b', DETACHED);
    let minutes = 0;
    for (; holder.status === 'done'; minutes += 20) {
      await clock.advance(20 * 60);
      const next = await admin.acquire('lab/b', { wait_seconds: 60, priority: 1000 });
      await admin.cancel(holder);
      holder = await admin.poll(next);
      await carol.poll(patient);
    }
    await granted(carol, patient);
    t.equal(minutes, 60);
  });

  t.test('a person joins the queue and leaves, and is granted the bed unless disabled meanwhile', async (t) => {
    const held = await alice.bed('acquire', { bed: 'rack-3' });
    const first = await carol.bed('acquire', { bed: 'rack-3', ...DETACHED });
    const second = JSON.parse((await runCli(t, ['bed', 'acquire', 'rack-3', '--detach', '--json'], bob.env)).stdout);
    t.match(second, { status: 'waiting', position: 2, conclusion: /keeps its place/ });
    await admin.patch(`/admin/users/${carol.user_id}`, { disabled: true });
    await clock.advance(8 * 3600);
    await alice.cancel(held);
    await granted(bob, second);
    t.match(await admin.show(first), { status: 'cancelled' });
    t.same((await verify()).mismatches, []);
  });

  t.test("an idle waiter's poll takes no lock on its space, and a lost wake-up is made good", async (t) => {
    await alice.acquire('timed/a');
    const waiter = await bob.acquire('timed/a', { wait_seconds: 60 });
    const commit = await database.hold(`select pg_advisory_xact_lock(${0x4c480002}, hashtext('space timed/'))`);
    t.match(await bob.poll(waiter), { status: 'waiting', position: 1 });
    await commit();

    const lapsesAt = async () =>
      (await database.sql('select lapses_at from waiters where run_id = $1', [waiter.run_id]))[0].lapses_at;
    const before = await lapsesAt();
    await clock.advance(1);
    const poll = bob.wait(waiter);
    await until(async () => (await lapsesAt()) > before);
    await database.sql(
      "delete from holdings where key = 'timed/a'; update leases set released = true, state = 'idle' where key = 'timed/a'",
    );
    t.match(await poll, { status: 'done' });
  });
});
