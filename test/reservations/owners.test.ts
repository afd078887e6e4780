import t from 'tap';
import { mismatches, openLab, stoppedLab, unavailable } from '../support/lab.ts';
import { startServer } from '../support/server.ts';

const assign = (admin, prefix, { user_id }, reason = 'moved desks') =>
  admin.send('POST', '/admin/registrations', { prefix, owner_id: user_id, reason });

t.test('a prefix is registered once, with a sound shape and no overlap', async (t) => {
  const { alice, bob } = await stoppedLab(t);
  t.match(await alice.register('lab/rack/1/'), { leases: [{ op: 'register', prefix: 'lab/rack/1/' }] });
  for (const user of [alice, bob]) t.match(await user.tryRegister('lab/rack/1/'), unavailable('already_owned'));
  for (const prefix of ['lab/rack/', 'lab/rack/1/top/'])
    t.match(await bob.tryRegister(prefix), unavailable('overlaps'));
  for (const prefix of [
    '',
    '/',
    'lab/',
    'lab/x',
    'lab//',
    'lab/ x/',
    'lab/x\t/',
    'other/x/',
    `lab/${'x'.repeat(250)}/`,
  ]) {
    t.match(await bob.tryRegister(prefix), unavailable('bad_prefix'), JSON.stringify(prefix));
  }
  t.match(await bob.register('lab/rack/10/'), { status: 'done' });
});

t.test('of concurrent registrations, equal or nested, exactly one wins', async (t) => {
  const { alice, bob, database } = await openLab(t);
  const rival = bob.at(await startServer(t, { database }));
  const race = async (mine, theirs) =>
    (await Promise.all([alice.tryRegister(mine), rival.tryRegister(theirs)])).flatMap(({ reason }) => reason ?? []);
  for (let round = 0; round < 50; round++) {
    t.same(await race(`lab/same-${round}/`, `lab/same-${round}/`), ['already_owned']);
    t.same(await race(`lab/nest-${round}/`, `lab/nest-${round}/in/`), ['overlaps']);
  }
});

t.test("nobody registers over someone else's lease, but an admin can assign there", async (t) => {
  const { alice, bob, carol, admin } = await stoppedLab(t);
  await alice.acquire(Array.from({ length: 30 }, (_, i) => `lab/x/${i}`));
  await alice.acquire('lab/y/dut');
  await bob.acquire('lab/x/last');
  t.match(await alice.tryRegister('lab/x/'), unavailable('leases_held'));
  t.match(await alice.register('lab/y/'), { status: 'done' });
  t.match(await assign(admin, 'lab/x/', carol), { data: { owner_id: carol.user_id, previous_owner_id: null } });
  t.match(await assign(admin, 'lab/x/in/', carol), unavailable('overlaps'));
  t.match(await assign(admin, 'lab/', carol), unavailable('bad_prefix'));
  t.match(await assign(admin, 'lab/z/', carol, ' '), unavailable('reason_required'));
  t.match(await assign(admin, 'lab/z/', { user_id: 'nobody' }), { status: 404, error: 'user_not_found' });
  t.match(await assign(carol, 'lab/z/', carol), { status: 403 });
});

t.test('the owner or an admin unregisters, once nobody else holds a key there', async (t) => {
  const { alice, bob, carol, admin } = await stoppedLab(t);
  for (const user of [alice, admin]) {
    await alice.register('lab/x/');
    const run = await bob.acquire('lab/x/dut');
    t.match(await carol.tryUnregister('lab/x/'), unavailable('not_owner'));
    t.match(await user.tryUnregister('lab/x/'), { ...unavailable('leases_held'), fix: /force-release/ });
    await bob.release(run, 'lab/x/dut');
    await user.unregister('lab/x/', 'retired');
    t.same((await admin.leases()).registrations, []);
  }
  t.match(await admin.tryUnregister('lab/x/'), unavailable('not_owner'));
  await alice.register('lab/x/');
  await bob.acquire('lab/x/dut');
  const both = [
    { op: 'force_release', keys: ['lab/x/dut'], reason: 'retired' },
    { op: 'unregister', prefix: 'lab/x/' },
  ];
  t.match(await alice.run(both), { leases: { length: 2 } });
  t.same(await mismatches(admin), []);
});

t.test('a force release is for the owner and admins, and needs a reason', async (t) => {
  const { alice, bob, carol, admin, database } = await stoppedLab(t);
  await alice.register('lab/x/');
  await bob.acquire('lab/elsewhere');
  for (const user of [alice, admin]) {
    const run = await bob.acquire('lab/x/dut');
    for (const other of [bob, carol])
      t.match(await other.tryForceRelease('lab/x/dut', 'mine'), unavailable('not_owner'));
    for (const blank of [undefined, '', ' \n']) {
      t.match(await user.tryForceRelease('lab/x/dut', blank), unavailable('reason_required'));
    }
    t.match(await user.tryForceRelease(['lab/x/dut', 'lab/x/free'], 'hung'), unavailable('not_held'));
    t.match(await alice.tryForceRelease(['lab/x/dut', 'lab/elsewhere'], 'hung'), unavailable('not_owner'));
    t.same((await user.forceRelease('lab/x/dut', 'hung')).leases, [
      { op: 'force_release', key: 'lab/x/dut', previous_run: run.run_id },
    ]);
    t.same(await bob.show(run), run, 'the record of the former holder is as it was');
    t.same(await bob.checkIn(run), { keys: [] });
    t.match(await bob.tryRelease(run, 'lab/x/dut'), unavailable('not_holder'));
  }
  t.same(await database.sql("select generation::int from leases where key = 'lab/x/dut'"), [{ generation: 4 }]);
});

t.test('a second force release that comes after the key has changed hands spares the new holder', async (t) => {
  const { alice, bob, carol, admin } = await stoppedLab(t);
  await alice.register('lab/x/');
  const killed = await bob.acquire('lab/x/dut');
  const next = await carol.acquire('lab/x/dut', { wait_seconds: 60 });
  const poll = carol.wait(next);
  await alice.forceRelease('lab/x/dut', 'its CI job was killed', killed);
  t.match(await poll, { status: 'done' });
  t.match(await admin.tryForceRelease('lab/x/dut', 'its CI job was killed', killed), unavailable('holder_changed'));
  t.same(await carol.checkIn(next), { keys: ['lab/x/dut'] });
});

t.test('a former owner loses sight and powers at once', async (t) => {
  const { alice, bob, carol, admin } = await stoppedLab(t);
  await alice.register('lab/x/');
  await bob.acquire('lab/x/dut');
  t.match(await assign(admin, 'lab/x/', carol), { data: { previous_owner_id: alice.user_id } });
  t.notOk((await alice.leases()).leases[0].holder);
  t.match(await alice.tryForceRelease('lab/x/dut', 'habit'), unavailable('not_owner'));
  t.equal((await carol.leases()).leases[0].holder.name, 'bob');
  t.match(await carol.forceRelease('lab/x/dut', 'mine now'), { status: 'done' });
  t.same(await mismatches(admin), []);
});

t.test("a deleted user's leases, prefixes and history stay", async (t) => {
  const { alice, admin } = await stoppedLab(t);
  await alice.register('lab/x/');
  await alice.acquire('lab/x/dut');
  await admin.delete(`/admin/users/${alice.user_id}`);
  const gone = { user_id: alice.user_id, name: null };
  t.match(await admin.leases(), { leases: [{ holder: gone }], registrations: [{ owner: gone }] });
  t.equal((await admin.get('/leases/history')).entries.length, 2);
  t.match(await admin.forceRelease('lab/x/dut', 'left the company'), { status: 'done' });
  t.same(await mismatches(admin), []);
});
