import t from 'tap';
import { stoppedLab } from '../support/lab.ts';

/** Alice owns the prefix, Bob holds a key under it, and Carol is a stranger. */
async function heldUnderAnOwner(t) {
  const lab = await stoppedLab(t);
  await lab.alice.register('lab/x/');
  const run = await lab.bob.acquire('lab/x/dut', { label: 'nightly' });
  return { ...lab, run };
}

t.test('a listing, and the context that a run freezes, show each user its own share', async (t) => {
  const { alice, bob, carol, admin, run } = await heldUnderAnOwner(t);
  const { created_at: since, run_id } = run;
  const open = {
    key: 'lab/x/dut',
    since,
    until: null,
    run: run_id,
    unfinished_job: null,
    last_seen: since,
    silent_since: null,
  };
  const overseen = { mine: false, label: 'nightly', holder: { user_id: bob.user_id, name: 'bob' } };
  const shares = [
    [carol, { mine: false }, { mine: false }],
    [bob, { mine: true, label: 'nightly' }, { mine: false }],
    [alice, overseen, { mine: true }],
    [admin, overseen, { mine: false, owner: { user_id: alice.user_id, name: 'alice' } }],
  ];
  const frozen = [];
  for (const [user, lease, registration] of shares) {
    const waiter = await user.acquire('lab/x/dut', { wait_seconds: 60 });
    for (const { leases, registrations } of [await user.leases('lab/x/d'), waiter.lease_context]) {
      t.strictSame(leases, [{ ...open, ...lease }], user.name);
      t.strictSame(registrations, [{ prefix: 'lab/x/', ...registration }], user.name);
    }
    frozen.push([user, waiter]);
  }
  await bob.release(run, 'lab/x/dut');
  for (const [user, waiter] of frozen) t.same((await user.show(waiter)).lease_context, waiter.lease_context);
});

t.test("a run's record is for its user and admins, and no answer holds a token or a lease id", async (t) => {
  const { alice, carol, admin, run, database } = await heldUnderAnOwner(t);
  t.match(await alice.send('GET', `/runs/${run.run_id}`), { status: 404, error: 'run_not_found' });
  t.match(await admin.send('POST', `/runs/${run.run_id}/wait`), { status: 404 });
  const [{ lease_id }] = await database.sql('select lease_id from leases');
  const seen = [await admin.show(run), await admin.leases(), await admin.get('/leases/history')];
  t.notMatch(JSON.stringify(seen), new RegExp(`generation|token|lease_id|${lease_id}`));
  const refusals = [
    await carol.tryAcquire('lab/x/dut'),
    await carol.tryRegister('lab/x/'),
    await alice.tryUnregister('lab/x/'),
  ];
  t.notMatch(JSON.stringify(refusals), /alice|bob|usr_|nightly/);
});

t.test('the history names holders to their owner, owners to admins, and tells the evicted why', async (t) => {
  const { alice, bob, carol, admin, run } = await heldUnderAnOwner(t);
  const reason = '  smoke from the "PSU"\n烟 ';
  await alice.forceRelease('lab/x/dut', reason);
  const history = async (user) => (await user.get('/leases/history?prefix=lab/')).entries;
  const shown = async (user) => (await history(user)).map((entry) => [entry.op, entry.user_name, entry.reason]);
  const none = undefined;
  t.strictSame(await shown(admin), [
    ['force_release', 'alice', reason],
    ['acquire', 'bob', null],
    ['register', 'alice', null],
  ]);
  t.strictSame(await shown(alice), [
    ['force_release', none, reason],
    ['acquire', 'bob', null],
    ['register', none, null],
  ]);
  t.strictSame(await shown(bob), [
    ['force_release', none, reason],
    ['acquire', none, null],
    ['register', none, none],
  ]);
  t.notMatch(JSON.stringify(await history(carol)), /alice|bob|usr_|smoke/);
  const first = await carol.get('/leases/history?key=lab/x/dut&limit=1');
  t.match(first.entries, [{ previous_run: run.run_id }]);
  t.match(await carol.get(`/leases/history?key=lab/x/dut&cursor=${first.next_cursor}`), {
    entries: [{ op: 'acquire' }],
    next_cursor: null,
  });
});

t.test('the queue names a waiter only to an owner of what it wants, and to admins', async (t) => {
  const { alice, bob, carol, admin } = await heldUnderAnOwner(t);
  const { run_id } = await carol.acquire(['lab/x/dut', 'timed/y'], { wait_seconds: 60, label: 'release build' });
  const queue = async (user, prefix = '') => (await user.get(`/leases/queue?prefix=${prefix}`)).waiters;
  for (const user of [alice, admin]) t.match(await queue(user), [{ user_name: 'carol', label: 'release build' }]);
  t.match(await queue(carol), [{ mine: true, label: 'release build' }]);
  t.match(await queue(bob, 'timed/'), [{ run: run_id, position: 1, keys: ['timed/y'] }]);
  t.notMatch(JSON.stringify(await queue(bob)), /carol|usr_|release build/);
  t.same(await queue(bob, 'lab/z'), []);
});

t.test('the pages of a listing hold every lease once, each with its registration', async (t) => {
  const { alice } = await stoppedLab(t);
  const names = ['a', 'b', 'c', '\uFF5E', '😀'];
  const keys = names.flatMap((name) => [1, 2, 3].map((device) => `lab/${name}/${device}`));
  await alice.run([...names.map((name) => ({ op: 'register', prefix: `lab/${name}/` })), { op: 'acquire', keys }]);
  for (const limit of [1, 2, 4, 15]) {
    const listed = [];
    for (let cursor = ''; cursor !== null; ) {
      const page = await alice.get(`/leases?${new URLSearchParams({ prefix: 'lab/', limit, cursor })}`);
      t.ok(page.leases.length <= limit && page.leases.every(({ holder }) => holder?.name === 'alice'));
      listed.push(...page.leases.map(({ key }) => key));
      cursor = page.next_cursor;
    }
    t.same(listed, keys);
  }
});
