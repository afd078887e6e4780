import t from 'tap';
import { Beds } from '../../src/client/index.ts';
import { runCli } from '../support/cli.ts';
import { jobBecomes, startExecutor } from '../support/executor.ts';
import { unavailable } from '../support/lab.ts';
import { names, openBedLab } from './bed-lab.ts';

const RPI5 = { board: 'rpi5' };

t.test('an owner sees who is on a bed and takes it back, until an admin gives the bed away', async (t) => {
  const { admin, alice, bob, carol, verify } = await openBedLab(t);
  const bed = { bed: 'rack-2' };
  const executor = await startExecutor(t, admin, { prefix: 'bed/' });
  await alice.bed('register', bed);
  const { run_id } = await bob.bed('acquire', { ...bed, label: 'nightly' });
  const job = { executor: executor.name, run_id, keys: ['bed/rack-2/device/dut'], payload: {} };
  await jobBecomes(bob, (await bob.post('/jobs', job)).job_id, 'succeeded');

  const [owners, strangers] = [await alice.bed('facts', bed), await carol.bed('facts', bed)];
  const { since } = owners.beds[0].leases[0];
  t.match(owners.conclusion, `dut is held by bob's run ${run_id} ("nightly") since ${since}. This bed is yours.`);
  t.match(strangers.conclusion, `dut is held by run ${run_id} since ${since}. This bed has an owner.`);
  t.notMatch(JSON.stringify(strangers), new RegExp(`bob|alice|nightly|${bob.user_id}|${alice.user_id}`));

  const reason = '  It\'s "hung",\n100% 卡住 ';
  t.match(await carol.tryBed('force_release', { ...bed, reason }), unavailable('not_owner'));
  t.match(await alice.bed('force_release', { ...bed, reason }), { leases: [{ previous_run: run_id }] });
  t.equal((await alice.get('/leases/history?prefix=bed/')).entries[0].reason, reason);
  t.match(await bob.send('POST', '/jobs', job), { status: 409, error: 'fenced' });
  t.equal(executor.received.length, 1);

  t.match(await carol.tryBed('register', bed), unavailable('already_owned'));
  await admin.post('/admin/registrations', { prefix: 'bed/rack-2/', owner_id: carol.user_id, reason: 'new team' });
  const again = await bob.bed('acquire', bed);
  t.match(await alice.tryBed('force_release', { ...bed, reason }), unavailable('not_owner'));
  t.notMatch((await alice.bed('facts', bed)).conclusion, /bob|yours/);
  const { stdout } = await runCli(t, ['lease', 'list'], admin.env);
  t.match(stdout, /OWNER +HOLDER +RUN/);
  t.match(stdout, new RegExp(`bed/rack-2/device/dut +carol +bob +${again.run_id}`));
  t.match(await verify(), { actions: 7, mismatches: { length: 0 } });
});

t.test('small jobs cannot keep overtaking one that needs several beds', async (t) => {
  const { alice, bob, carol } = await openBedLab(t);
  await bob.bed('acquire', { bed: 'rack-1' });
  const large = await alice.bed('acquire', { need: RPI5, count: 2, wait_seconds: 60 });
  t.match(large, { status: 'waiting', conclusion: /Waiting for 2 beds with board=rpi5, at position 1/ });
  t.match(await carol.tryBed('acquire', { need: RPI5 }), unavailable(/held|queued/));
  t.match(await carol.tryBed('acquire', { bed: 'rack-2' }), unavailable('queued'));
  t.same(names(await carol.bed('acquire', { need: { site: 'lab-a' } })), ['rack-3']);
  const small = await carol.bed('acquire', { need: RPI5, wait_seconds: 60 });
  await bob.bed('release', { bed: 'rack-1' });
  t.equal((await carol.poll(small)).status, 'waiting');
  t.same(names(await alice.wait(large)), ['rack-1', 'rack-2']);
});

t.test('a wait by need takes whichever bed frees first, on the context of that moment', async (t) => {
  const { alice, bob, verify } = await openBedLab(t);
  await bob.bed('acquire', { need: RPI5, count: 2 });
  const granted = alice.wait(await alice.bed('acquire', { need: RPI5, wait_seconds: 60 }));
  await bob.bed('release', { bed: 'rack-2' });
  t.match(await granted, { status: 'done', beds: [{ name: 'rack-2' }], lease_context: { leases: { length: 3 } } });
  t.same((await verify()).mismatches, []);
});

t.test('jobs that want the same beds in opposite orders take turns, and never share one', async (t) => {
  const { alice, bob, carol, held } = await openBedLab(t);
  let inside = 0;
  const work = async (user, order) => {
    const beds = new Beds(user.client);
    for (let round = 0; round < 5; round++) {
      const run = await beds.acquire({ ...order, wait_seconds: 120 });
      t.equal(++inside, 1);
      await beds.facts('rack-1');
      inside--;
      await beds.release({ predecessor: run.run_id });
    }
  };
  await Promise.all([
    work(alice, { beds: ['rack-1', 'rack-2'] }),
    work(bob, { beds: ['rack-2', 'rack-1'] }),
    work(carol, { need: RPI5, count: 2 }),
  ]);
  t.same(await held(), []);
});

t.test('a second force release does not evict the next holder', async (t) => {
  const { admin, bob, carol } = await openBedLab(t);
  const first = await bob.bed('acquire', { bed: 'rack-2' });
  const order = { bed: 'rack-2', reason: 'hung', expected_run: first.run_id };
  const once = { headers: { 'idempotency-key': 'k' } };
  const eviction = await admin.bed('force_release', order, once);
  const next = await carol.bed('acquire', { bed: 'rack-2' });
  t.match(await admin.bed('force_release', order, once), { run_id: eviction.run_id });
  t.match(await admin.tryBed('force_release', order), unavailable('holder_changed'));
  t.same((await carol.checkIn(next)).keys, ['bed/rack-2/device/dut']);
});

t.test('quotes, %, _ and Chinese in a name are literal', async (t) => {
  const all = ['a%', 'a_', 'ab', `it's "x"`, '测试台 一', 'constructor'];
  const beds = Object.fromEntries(all.map((name) => [name, { labels: { [name]: name }, devices: { [name]: {} } }]));
  const { alice, bob, held, verify } = await openBedLab(t, JSON.stringify({ beds }));
  for (const bed of all) {
    await alice.bed('register', { bed });
    t.same(names(await bob.bed('acquire', { need: { [bed]: bed } })), [bed]);
  }
  for (const [done, bed] of all.entries()) {
    t.match((await alice.bed('force_release', { bed, reason: bed })).conclusion, `Took back ${bed} of ${bed}`);
    t.equal((await held()).length, all.length - done - 1);
  }
  t.same((await verify()).mismatches, []);
});

t.test('among hundreds of matches the first free beds are chosen', async (t) => {
  const lines = Array.from(
    { length: 300 },
    (_, n) => `  b${n}: { labels: { k: v }, addresses: [a, b, c, d, e, f, g, h, i, j, k] }`,
  );
  const { alice, bob } = await openBedLab(t, `beds:\n${lines.join('\n')}`);
  await bob.bed('acquire', { bed: 'b1' });
  t.same(names(await alice.bed('acquire', { need: { k: 'v' }, count: 2 })), ['b0', 'b2']);
  t.match(await alice.tryBed('acquire', { need: { k: 'v' }, count: 100 }), { status: 400, detail: /1100 keys/ });
});
