import t from 'tap';
import { sweepLocks } from '../../src/locks/sweep.ts';
import { newUser } from '../support/api.ts';
import { recovered } from '../support/recovery.ts';
import { startServer } from '../support/server.ts';
import { until } from '../support/until.ts';
import { attempt, holding, waiting } from './calls.ts';

const server = await startServer(t, { workers: false });
const { admin, database, app } = server;
const clock = await database.stopClock();
const seconds = ({ server_time, expires_at }) => (Date.parse(expires_at) - Date.parse(server_time)) / 1000;
const sweep = () => sweepLocks(app.services.batchDb);
const LOST = { status: 409, error: 'lock_lost' };

t.test('a lock has one holder, and the next gets a higher token', async (t) => {
  const [first, second] = [attempt(admin, 'one'), attempt(admin, 'one')];
  const grant = await first.acquire();
  t.equal(seconds(grant), 15);
  t.ok(grant.token > 2 ** 32, 'a column that is too small for tokens fails at once');
  t.match(await second.acquire(), { status: 409, error: 'lock_held', retry_after: grant.expires_at });
  t.equal(seconds(await first.release()), 0);
  t.ok((await second.acquire()).token > first.token);
  t.same([await first.check(), await second.check()], [false, true]);
  t.match([await first.renew(), await first.release()], [LOST, LOST]);
});

t.test('of many who ask at once for a new name, one gets it', async (t) => {
  const answers = await Promise.all(Array.from({ length: 40 }, () => attempt(admin, 'crowd').acquire()));
  t.equal(answers.filter(({ token }) => token).length, 1);
});

t.test('a holder renews for as long as it likes, and loses the lock at its deadline', async (t) => {
  const holder = await holding(admin, 'long', { ttl_seconds: 120 });
  for (let renewals = 0; renewals < 5; renewals++) {
    await clock.advance(119.999);
    t.equal(seconds(await holder.renew()), 120);
  }
  await clock.advance(120);
  t.match([await holder.renew(), await holder.release(), await holder.check()], [LOST, LOST, false]);
  t.ok((await holding(admin, 'long')).token > holder.token);
});

t.test('a retry changes nothing', async (t) => {
  const holder = attempt(admin, 'retried');
  const { token, expires_at } = await holder.acquire({ value: 'first' });
  await clock.advance(5);
  t.has(await holder.acquire({ ttl_seconds: 60, value: 'second' }), { token, expires_at });
  t.same(await holder.observe(), { token, value: 'first' });
  t.same(await holder.release(), await holder.release());
  t.match(await holder.renew(), LOST);
  t.same(await holder.observe(), { token: null, value: null });
});

t.test('a token without its holder neither renews nor releases', async (t) => {
  const { token } = await holding(admin, 'claimed');
  const other = Object.assign(attempt(admin, 'claimed'), { token });
  t.match([await other.renew(), await other.release(), await other.check()], [LOST, LOST, true]);
});

t.test("names are any text, and private to the token's user", async (t) => {
  const member = await newUser(admin, 'member', 'member', ['locks']);
  const names = ['a/%_', 'a/b\n"\\', `a/${'🔒'.repeat(253)}`, 'b'];
  const theirs = await holding(admin, 'b');
  for (const name of names) await holding(member, name, { value: name });
  await (await holding(member, 'a/released')).release();
  const list = async (query) =>
    (await member.get(`/locks?${new URLSearchParams(query)}`)).locks.map(({ value }) => value);
  t.same(await list({}), names);
  t.same(await list({ prefix: 'a/%' }), ['a/%_']);
  const { locks, next_cursor } = await member.get('/locks?limit=3');
  t.same(
    locks.map(({ name }) => name),
    names.slice(0, 3),
  );
  t.same(await list({ cursor: next_cursor }), ['b']);
  t.equal(await theirs.check(), true);

  await admin.delete(`/admin/tokens/${member.token_id}`);
  t.match(await attempt(member, 'c').acquire(), { error: 'invalid_token' });
});

t.test('bad input names its field', async (t) => {
  for (const body of [
    { name: '' },
    { name: 'n'.repeat(256) },
    { holder: 'me' },
    { ttl_seconds: 0 },
    { ttl_seconds: 121 },
    { wait_seconds: 26 },
    { value: 'é'.repeat(513) },
    { ttl: 5 },
  ]) {
    const detail = new RegExp(`^${Object.keys(body)} `);
    t.match(await attempt(admin, 'bad').acquire(body), { status: 400, detail });
  }
  t.ok((await attempt(admin, 'bad').acquire({ value: 'é'.repeat(512) })).token);
});

t.test('idle names leave no row, and their tokens rise all the same, though the clock goes back', async (t) => {
  const start = await clock.now();
  const last = await holding(admin, 'swept');
  await database.sql(
    `insert into locks (key, generation, ttl_ms, released, expires_at)
     select 'usr_admin/' || n, 1, 1000, true, leasehold_now() from generate_series(1, 5000) n`,
  );
  await clock.advance(60);
  const kept = await holding(admin, 'kept');
  await sweep();
  t.same(await database.sql('select key from locks'), [{ key: 'usr_admin/kept' }]);
  await clock.advanceTo(start);
  t.ok((await holding(admin, 'swept')).token > last.token);
  t.equal(await kept.check(), true);
});

t.test("a batch waits for a clock's repair, which locks the table, even if it only reads", async (t) => {
  const endRepair = await database.hold('lock table locks in exclusive mode');
  const observing = attempt(admin, 'repaired').observe();
  const blocked = `select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock' and query like '%try_advisory%'`;
  await until(async () => (await database.sql(blocked)).length > 0);
  await endRepair();
  t.same(await observing, { token: null, value: null });
});

t.test('after a recovery a holder on record renews, and the next grant waits out any that was lost', async (t) => {
  const onRecord = await holding(admin, 'on record', { ttl_seconds: 120 });
  const forgotten = await holding(admin, 'forgotten', { ttl_seconds: 120 });
  await database.sql(`delete from locks where key = 'usr_admin/forgotten'`);
  const next = await recovered(t, server);
  t.match(await forgotten.at(next).renew(), LOST);
  const refusal = { error: 'lock_held', reason: 'recovery', retry_after: next.held_until };
  t.match(await attempt(next.admin, 'forgotten').acquire(), refusal);

  await clock.advance(119);
  t.equal(seconds(await onRecord.at(next).renew()), 120);
  const waiter = await waiting(next, 'forgotten');
  await clock.advanceTo(next.held_until);
  const [{ floor }] = await database.sql('select max(floor)::float8 as floor from recoveries');
  t.ok((await waiter.answer).token > floor && floor > forgotten.token);
  t.equal(await onRecord.at(next).check(), true);
});
