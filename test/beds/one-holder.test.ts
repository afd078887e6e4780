import t from 'tap';
import { unavailable } from '../support/lab.ts';
import { names, openBedLab } from './bed-lab.ts';

t.test('one holder on the board', async (t) => {
  const { admin, alice, bob, carol, database, verify } = await openBedLab(t);
  const clock = await database.stopClock();
  const checkIn = (user, { run_id }, body) => user.post(`/runs/${run_id}/check-in`, body);
  const stateOf = async (bed) => (await carol.get(`/beds/status?bed=${bed}`)).state;
  async function runCommand(user, bed) {
    const run = await user.bed('acquire', { bed });
    await checkIn(user, run, { stop_seconds: 20 });
    return run;
  }

  t.test('an evicted command hears at once, and its bed drains until it has stopped', async (t) => {
    const run = await runCommand(bob, 'rack-2');
    const hearing = checkIn(bob, run, { wait_seconds: 25, keys: ['bed/rack-2/device/dut'] });
    const waiter = await carol.bed('acquire', { bed: 'rack-2', wait_seconds: 600 });
    t.match(await admin.bed('force_release', { bed: 'rack-2', reason: 'hung' }), { conclusion: /or 20 s have passed/ });
    t.same(await hearing, { keys: [] });
    t.match(await carol.poll(waiter), { status: 'waiting' });
    t.match(await carol.bed('facts', { bed: 'rack-2' }), {
      conclusion: /still stopping/,
      beds: [{ state: 'draining' }],
    });
    const granted = carol.wait(waiter);
    await checkIn(bob, run, { stop_seconds: 0 });
    t.match(await granted, { status: 'done' });
    await carol.bed('release', { bed: 'rack-2' });
  });

  t.test('however its lease ends, a command that never answers is waited for only so long', async (t) => {
    const keys = ['bed/rack-2/device/dut'];
    for (const end of [(run) => admin.cancel(run), (run) => bob.release(run, keys)]) {
      const run = await runCommand(bob, 'rack-2');
      const takeOver = [
        { op: 'force_release', keys, reason: 'mine' },
        { op: 'acquire', keys },
      ];
      t.match(await admin.tryRun(takeOver), unavailable('draining'));
      await end(run);
      await clock.advance(19);
      t.match(await carol.tryAcquire(keys), unavailable('draining'));
      await clock.advance(1);
      t.equal(await stateOf('rack-2'), 'free');
    }
  });

  t.test("a release by the bed's name leaves a running command alone, until it is silent", async (t) => {
    const { run_id } = await runCommand(bob, 'rack-2');
    t.match(await bob.tryBed('release', { bed: 'rack-2' }), { ...unavailable('held'), fix: `--run ${run_id}` });
    await clock.advance(300);
    await bob.bed('release', { bed: 'rack-2' });
    t.equal(await stateOf('rack-2'), 'free');
  });

  t.test("a person's hold is never silent", async (t) => {
    await bob.bed('acquire', { bed: 'rack-2' });
    await clock.advance(86_400);
    t.match(await carol.get('/beds?condition=held'), {
      counts: { silent: 0 },
      beds: [{ leases: [{ silent_since: null }] }],
    });
    await bob.bed('release', { bed: 'rack-2' });
  });

  t.test('a key under bed/ that the inventory lacks is refused, by any route', async (t) => {
    for (const [key, status] of Object.entries({
      'bed/rack-1': 400,
      'bed/rack-1/dut': 400,
      'bed/rack1/device/dut': 404,
    })) {
      t.match(await bob.tryAcquire(key), { status, fix: String }, key);
      t.match(await bob.tryBed('acquire', { bed: 'rack-3', keys: [key] }), { status }, key);
    }
  });

  t.test('a closed bed is given to its owner only by name', async (t) => {
    await alice.bed('register', { bed: 'rack-1' });
    await alice.bed('maintenance', { bed: 'rack-1', reason: 'rewiring' });
    const other = await alice.bed('acquire', { need: { board: 'rpi5' } });
    t.same(names(other), ['rack-2']);
    t.match(await admin.tryBed('acquire', { need: { fw: '1.10' } }), unavailable('closed'));
    const waiter = await admin.bed('acquire', { need: { board: 'rpi5' }, wait_seconds: 60 });
    t.match(await alice.bed('acquire', { bed: 'rack-1' }), { status: 'done', conclusion: /under maintenance/ });
    await Promise.all([admin.cancel(waiter), alice.cancel(other), alice.bed('release', { bed: 'rack-1' })]);
    await alice.bed('maintenance', { bed: 'rack-1', reason: null });
  });

  t.test('a holder quarantines its bed, waiters go to another, and the owner opens it again', async (t) => {
    t.match(await bob.tryBed('report', { bed: 'rack-1', reason: 'smoke' }), unavailable('not_holder'));
    const [first, second] = [await bob.bed('acquire', { bed: 'rack-1' }), await bob.bed('acquire', { bed: 'rack-2' })];
    const waiter = await carol.bed('acquire', { need: { board: 'rpi5' }, wait_seconds: 60 });
    await bob.bed('report', { bed: 'rack-1', reason: 'smoke' });
    await bob.cancel(first);
    t.match(await carol.poll(waiter), { status: 'waiting' });
    t.match(await bob.tryBed('acquire', { bed: 'rack-1' }), { ...unavailable('closed'), detail: /quarantined.*smoke/ });
    await bob.cancel(second);
    t.same(names(await carol.poll(waiter)), ['rack-2']);
    t.match(await bob.tryBed('maintenance', { bed: 'rack-1', reason: null }), unavailable('not_owner'));
    t.same([await stateOf('rack-1'), (await verify()).mismatches], ['quarantined', []]);
    await alice.bed('maintenance', { bed: 'rack-1', reason: null });
    t.same([await stateOf('rack-1'), (await verify()).mismatches], ['free', []]);
  });

  t.test('an owner sees names only from the start of their ownership', async (t) => {
    const holders = async () =>
      (await carol.get('/leases/history?prefix=bed/rack-3/device/')).entries.map((each) => each.user_name);
    await alice.cancel(await alice.bed('acquire', { bed: 'rack-3' }));
    await carol.bed('register', { bed: 'rack-3' });
    await bob.bed('acquire', { bed: 'rack-3' });
    await admin.post('/admin/registrations', { prefix: 'bed/rack-3/', owner_id: carol.user_id, reason: 'again' });
    t.strictSame(await holders(), ['bob', undefined, undefined]);
  });
});
