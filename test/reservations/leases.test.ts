import t from 'tap';
import { newUser } from '../support/api.ts';
import { mismatches, openLab, stoppedLab, unavailable } from '../support/lab.ts';
import { openShop } from '../support/licensing.ts';
import { startServer } from '../support/server.ts';

const later = (time, seconds) => new Date(Date.parse(time) + seconds * 1000).toISOString();

t.test('a lease with no limit is still held years later, and cannot be renewed', async (t) => {
  const { alice, bob, clock } = await stoppedLab(t);
  const run = await alice.acquire('lab/a');
  await clock.advance(10 * 365 * 86_400);
  t.match((await bob.leases()).leases, [{ key: 'lab/a', until: null, run: run.run_id }]);
  t.match(await bob.tryAcquire('lab/a'), unavailable('held'));
  t.match(await alice.tryRenew(run, 'lab/a', 60), { ...unavailable('no_expiry'), detail: /nothing to renew/ });
  t.match(await alice.tryRenew(run, 'lab/never-used', 60), unavailable('no_expiry'));
  t.match(await alice.tryAcquire(['timed/b', 'lab/b'], { ttl_seconds: 60 }), unavailable('no_expiry'));
  t.equal((await bob.leases()).leases.length, 1);
});

t.test('a limited lease expires, and its limit covers its renewals', async (t) => {
  const { alice, bob, admin, clock } = await stoppedLab(t);
  const start = await clock.now();
  t.equal((await alice.acquire('timed/default')).leases[0].until, later(start, 600));
  t.match(await alice.tryAcquire('timed/a', { ttl_seconds: 601 }), unavailable('ttl_too_long'));
  const run = await alice.acquire('timed/a', { ttl_seconds: 400 });
  await clock.advance(300);
  t.equal((await alice.renew(run, 'timed/a', 1)).leases[0].until, later(start, 400), 'a deadline never moves back');
  t.match(await alice.tryRenew(run, 'timed/a', 301), unavailable('ttl_too_long'));
  t.equal((await alice.renew(run, 'timed/a', 300)).leases[0].until, later(start, 600));
  await clock.advance(299.999);
  t.match(await bob.tryAcquire('timed/a'), unavailable('held'));
  await clock.advance(0.001);
  t.same((await bob.leases()).leases, []);
  t.match(await alice.tryRelease(run, 'timed/a'), unavailable('not_holder'));
  t.match(await bob.acquire('timed/a'), { status: 'done' });
  t.same(await mismatches(admin), []);
});

t.test('a lease belongs to its lineage, and not to its user', async (t) => {
  const { alice, bob } = await stoppedLab(t);
  const first = await alice.acquire('lab/a');
  const second = await alice.acquire(['lab/a', 'lab/b'], { predecessor: first });
  t.match(second, { lineage_id: first.lineage_id, leases: { length: 1, 0: { key: 'lab/b' } } });
  t.equal((await alice.leases('lab/a')).leases[0].run, first.run_id);
  t.match(await alice.tryAcquire('lab/a'), unavailable('held'));
  t.match(await alice.tryRelease(undefined, 'lab/a'), unavailable('not_holder'));
  t.match(await bob.tryRelease(first, 'lab/a'), { status: 404, error: 'run_not_found' });
  await alice.release(second, ['lab/a', 'lab/b', 'lab/a']);
  t.same((await bob.leases()).leases, []);
});

t.test('a run is granted whole or not at all, each request seeing those before it', async (t) => {
  const { alice, bob } = await stoppedLab(t);
  await alice.acquire('lab/b');
  const mixed = [
    { op: 'register', prefix: 'lab/x/' },
    { op: 'acquire', keys: ['timed/a', 'lab/b'] },
  ];
  t.match(await bob.tryRun(mixed), unavailable('held'));
  t.match(await bob.leases(), { leases: { length: 1 }, registrations: { length: 0 } });
  const run = await bob.run(['acquire', 'release', 'acquire'].map((op) => ({ op, keys: ['lab/c'] })));
  t.same(await bob.checkIn(run), { keys: ['lab/c'] });
});

t.test('a repeat returns the first run as it is now', async (t) => {
  const { alice, bob } = await stoppedLab(t);
  const held = await alice.acquire('lab/a');
  const requests = [{ op: 'acquire', keys: ['lab/a'] }];
  const send = (user, body) => user.send('POST', '/runs', body, { headers: { 'idempotency-key': 'once' } });
  const repeats = await Promise.all([1, 2, 3, 4].map(() => send(bob, { requests, wait_seconds: 60 })));
  const { run_id } = repeats[0].data;
  t.same(new Set(repeats.map(({ data }) => data.run_id)), new Set([run_id]));
  await alice.release(held, 'lab/a');
  await bob.poll(run_id);
  t.match(await send(bob, { wait_seconds: 60, requests }), { data: { run_id, status: 'done' } });
  t.match(await send(bob, { requests }), { status: 409, error: 'idempotency_conflict' });
  t.match(await send(alice, { requests }), unavailable('held'));
});

t.test("a key's first use, raced through two servers, has one winner", async (t) => {
  const { alice, bob, database } = await openLab(t);
  const users = [alice, bob.at(await startServer(t, { database }))];
  for (let round = 0; round < 30; round++) {
    const answers = await Promise.all([...users, ...users].map((user) => user.tryAcquire(`lab/${round}`)));
    t.same(answers.map(({ reason = 'won' }) => reason).sort(), ['held', 'held', 'held', 'won']);
  }
  t.same(await database.sql('select distinct generation::int from leases'), [{ generation: 1 }]);
});

t.test('quotes, %, _ and any script are only text in a name', async (t) => {
  const { alice, bob, admin } = await stoppedLab(t);
  const names = ['a%', 'a_', 'ab', `o'neil "x"`, '实验台', 'a\\', '{a,b}', 'NULL', '😀', '\uFF5E'];
  await alice.acquire(names.flatMap((name) => [`lab/${name}`, `lab/${name}/dut`]));
  for (const name of names) {
    t.same(
      (await bob.leases(`lab/${name}`)).leases.map(({ key }) => key),
      [`lab/${name}`, `lab/${name}/dut`],
    );
    t.equal((await bob.get(`/leases/history?${new URLSearchParams({ prefix: `lab/${name}/` })}`)).entries.length, 1);
  }
  await alice.register('lab/a_/');
  t.match(await alice.tryForceRelease('lab/ab/dut', 'not mine'), unavailable('not_owner'));
  t.match(await alice.acquire(`lab/${'😀'.repeat(251)}`), { status: 'done' });
  t.same(await mismatches(admin), []);
});

t.test('a malformed run is refused with the field at fault', async (t) => {
  const { alice } = await stoppedLab(t);
  for (const key of [
    '',
    'lab/',
    '/lab/a',
    'lab//a',
    'lab/ a',
    'lab/a /b',
    'lab/a\n',
    'lab/a\u0085',
    'lab/a\0',
    `lab/${'a'.repeat(252)}`,
  ]) {
    t.match(await alice.tryAcquire(key), { status: 400, detail: /^requests\.0\.keys\.0 / }, JSON.stringify(key));
  }
  t.match(await alice.tryRun([{ op: 'steal', keys: ['lab/a'] }]), { status: 400, detail: /op must be one of/ });
  t.match(await alice.tryRun([{ op: 'close', prefix: 'lab/a/', reason: 'x' }]), { status: 400 });
  t.match(await alice.tryRun([{ op: 'renew', keys: ['lab/a'] }]), { status: 400, detail: /ttl_seconds is required/ });
  t.match(await alice.tryRun([{ op: 'acquire', keys: ['lab/a'], ttl: 5 }]), { status: 400, detail: /ttl is not/ });
  t.match(await alice.tryRun([null]), { status: 400 });
  t.match(await alice.tryAcquire('lab/a', { wait_seconds: 86_401 }), { status: 400, detail: /wait_seconds/ });
  const keys = Array.from({ length: 501 }, (_, i) => `lab/${i}`);
  t.match(await alice.tryRun([1, 2].map(() => ({ op: 'acquire', keys }))), { status: 400, detail: /1000 keys/ });
  t.match(await alice.send('GET', '/leases/history?cursor=x'), { status: 400 });
});

t.test('spaces never contain one another, and a seat lies in none', async (t) => {
  const { admin, alice } = await stoppedLab(t);
  const declare = (prefix) => admin.send('POST', '/admin/spaces', { prefix });
  await declare('site/north/');
  for (const prefix of ['lab/', 'lab/inner/', 'site/']) t.match(await declare(prefix), { error: 'space_conflict' });
  for (const prefix of ['', '/', 'lab', 'a//']) t.match(await declare(prefix), { status: 400 });
  t.match(await alice.send('POST', '/admin/spaces', { prefix: 'mine/' }), { status: 403 });
  t.same(
    (await alice.get('/spaces')).spaces.map(({ prefix }) => prefix),
    ['lab/', 'site/north/', 'timed/'],
  );
  const { authorization_id } = await (await openShop(admin)).sell();
  for (const key of [authorization_id, 'site/south/a'])
    t.match(await admin.tryAcquire(key), unavailable('outside_space'));
  t.match(await admin.tryForceRelease(authorization_id, 'a seat'), unavailable('not_held'));
  t.match(await (await newUser(admin, 'orders', 'admin', ['orders'])).send('GET', '/leases'), { status: 403 });
});

t.test('a silent holder is shown as such, and keeps its lease', async (t) => {
  const { alice, bob, clock } = await stoppedLab(t);
  const run = await alice.acquire('lab/a');
  const lease = async () => (await bob.leases()).leases[0];
  await clock.advance(299);
  t.match(await lease(), { last_seen: run.created_at, silent_since: null });
  const now = await clock.advance(1);
  t.match(await lease(), { silent_since: run.created_at });
  t.match(await bob.tryAcquire('lab/a'), unavailable('held'));
  t.match(await bob.send('POST', `/runs/${run.run_id}/check-in`), { status: 404 });
  t.same(await alice.checkIn(run), { keys: ['lab/a'] });
  t.match(await lease(), { last_seen: now, silent_since: null });
});
