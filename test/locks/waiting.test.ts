import t from 'tap';
import { apiAs, newUser } from '../support/api.ts';
import { startServer } from '../support/server.ts';
import { openStream } from '../support/stream.ts';
import { until } from '../support/until.ts';
import { woken } from '../support/waiting.ts';
import { attempt, holding, parked, waiting, waits } from './calls.ts';

const here = await startServer(t, { workers: false });
const { admin, database } = here;
const there = await startServer(t, { database, workers: false });
const clock = await database.stopClock();
const isListed = async (name) =>
  (await database.sql('select from locks where key = $1 and waiting is not null', [`usr_admin/${name}`])).length > 0;

/** Has each waiter release as soon as it is granted, and gives their indexes in the order of their tokens. */
async function orderOfGrants(holder, waiters) {
  await Promise.all([holder.release(), ...waiters.map((waiter) => waiter.answer.then(waiter.release))]);
  return waiters.toSorted((a, b) => a.token - b.token).map((waiter) => waiters.indexOf(waiter));
}

t.test('waiters at one server are served in order', async (t) => {
  const holder = await holding(admin, 'order');
  const waiters = [];
  for (let count = 0; count < 5; count++) waiters.push(await waiting(here, 'order'));
  t.same(await orderOfGrants(holder, waiters), [0, 1, 2, 3, 4]);
});

t.test("a release's commit holds the next grant, so nobody slips in between", async (t) => {
  const holder = await holding(admin, 'handover');
  const waiter = await waiting(here, 'handover', { value: 'next' });
  await holder.release();
  t.same(await database.sql(`select value, released from locks where key = 'usr_admin/handover'`), [
    { value: 'next', released: false },
  ]);
  t.equal((await waiter.answer).token, holder.token + 1);
});

t.test('a waiter gets a lock whose holder went silent', async (t) => {
  const holder = await holding(admin, 'silent', { ttl_seconds: 1 });
  const waiter = await waiting(there, 'silent');
  await clock.advance(1);
  t.ok((await woken(waiter.answer)).token > holder.token);
});

t.test('a waiter that has gone, or whose token has, is granted nothing', async (t) => {
  const member = await newUser(admin, 'member', 'member', ['locks']);
  const doomed = await admin.post('/admin/tokens', { user_id: member.user_id, scopes: ['locks'] });
  const holder = await holding(member, 'gone');
  const hangUp = new AbortController();
  const gone = await waiting(here, 'gone', { api: member, signal: hangUp.signal });
  const revoked = await waiting(here, 'gone', { api: apiAs(here.url, doomed.access_token) });
  const last = await waiting(here, 'gone', { api: member });
  hangUp.abort();
  await t.rejects(gone.answer);
  await admin.delete(`/admin/tokens/${doomed.token_id}`);
  await until(async () => (await waits(here)) === 2);
  await holder.release();
  t.match(await revoked.answer, { error: 'invalid_token' });
  t.equal((await last.answer).token, holder.token + 1);
});

t.test('a cancelled wait is answered as if its time were up, and no wait that ends counts as overload', async (t) => {
  const holder = await holding(admin, 'cancel');
  const stream = await openStream(t, admin);
  const wait = { name: 'cancel', wait_seconds: 25 };
  const acquire = (id) => parked(here, () => stream.call('/locks/acquire', { ...wait, holder: id.repeat(16) }, { id }));
  const waiter = await acquire('a');
  const observer = await parked(here, () =>
    stream.call('/locks/observe', { ...wait, token: holder.token }, { id: 'o' }),
  );
  for (const id of ['a', 'o']) stream.cancel(id);
  t.match(await waiter.answer, { error: 'lock_held' });
  t.match(await observer.answer, { data: { token: holder.token } });

  await acquire('b');
  stream.socket.terminate();
  await until(async () => (await waits(here)) === 0);
  await holder.release();
  t.match(await holder.observe(), { token: null });
  t.equal(here.app.http.traffic.refusals.get('overloaded'), 0);
});

t.test('a waiter whose time runs out keeps its place if it asks again, and holds up nobody if not', async (t) => {
  const holder = await holding(admin, 'place');
  const [early, quitter] = [attempt(admin, 'place'), attempt(there.admin, 'place')];
  for (const each of [quitter, early]) t.match(await each.acquire({ wait_seconds: 0.01 }), { error: 'lock_held' });
  t.equal(await isListed('place'), false);
  const late = await waiting(here, 'place');
  Object.assign(early, await parked(here, () => early.acquire({ wait_seconds: 25 })));
  t.same(await orderOfGrants(holder, [early, late]), [0, 1]);
});

t.test('both calls of a waiter that retried get the one grant', async (t) => {
  const holder = await holding(admin, 'twice');
  const waiter = await waiting(here, 'twice');
  const retry = await parked(here, () => waiter.acquire({ wait_seconds: 25 }));
  await holder.release();
  t.match(await Promise.all([waiter.answer, retry.answer]), Array(2).fill({ token: holder.token + 1 }));
});

t.test('an earlier waiter at another server goes first, and no newcomer overtakes it', async (t) => {
  const holder = await holding(admin, 'across');
  const waiters = [await waiting(there, 'across'), await waiting(here, 'across')];
  await holder.release();
  t.match(await attempt(admin, 'across').acquire(), { error: 'lock_held' });
  t.same(await orderOfGrants(holder, waiters), [0, 1]);
});

t.test('a server that always has waiters does not starve another', async (t) => {
  let served = false;
  const busy = Array.from({ length: 4 }, async () => {
    while (!served) {
      const each = attempt(admin, 'busy');
      await each.acquire({ wait_seconds: 25 });
      await each.release();
    }
  });
  await until(() => isListed('busy'));
  const outsider = attempt(there.admin, 'busy');
  t.ok((await outsider.acquire({ wait_seconds: 25 })).token);
  served = true;
  await Promise.all([outsider.release(), ...busy]);
});

t.test('a server that died with waiters holds the others up for seconds only', async (t) => {
  const holder = await holding(admin, 'dead');
  const until = Date.parse(await clock.now()) + 4000;
  await database.sql(`update locks set waiting = $1 where key = 'usr_admin/dead'`, [
    JSON.stringify([{ id: 'dead', ticket: 1, until }]),
  ]);
  await holder.release();
  t.match(await attempt(admin, 'dead').acquire(), { reason: 'queued', retry_after: new Date(until).toISOString() });
  await clock.advanceTo(until);
  t.ok((await attempt(admin, 'dead').acquire()).token);
});

t.test('an observer hears of each change of holder, from any server', async (t) => {
  const leader = attempt(admin, 'line\nbreak');
  const observer = leader.at(there);
  const next = (token) => parked(there, () => observer.observe({ token, wait_seconds: 25 }));
  const elected = await next();
  const { token } = await leader.acquire({ value: '192.0.2.1' });
  t.same(await elected.answer, { token, value: '192.0.2.1' });
  t.same(await observer.observe({ token: token - 1, wait_seconds: 25 }), { token, value: '192.0.2.1' });
  t.same(await observer.observe({ token, wait_seconds: 0.01 }), { token, value: '192.0.2.1' });
  const resigned = await next(token);
  await leader.release();
  t.same(await resigned.answer, { token: null, value: null });
});

t.test('a server that stops sends its waiters elsewhere, and keeps the lock from nobody', async (t) => {
  const holder = await holding(admin, 'stop');
  const waiter = await waiting(there, 'stop');
  await there.stop();
  t.match(await waiter.answer, { error: 'overloaded' });
  await holder.release();
  t.ok((await waiter.at(here).acquire()).token);
});
