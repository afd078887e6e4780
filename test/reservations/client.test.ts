import t from 'tap';
import { Api, Reservations } from '../../src/client/index.ts';
import { stoppedLab } from '../support/lab.ts';
import { startServer } from '../support/server.ts';
import { until } from '../support/until.ts';

const clientOf = ({ url, token }, fetch?) => new Reservations(new Api({ url, token, fetch }));
const queued = (user) => until(async () => (await user.get('/leases/queue')).waiters[0]);

t.test('the client takes, renews, lists and gives back keys', async (t) => {
  const { alice, bob, admin } = await stoppedLab(t);
  const [owner, holder] = [clientOf(alice), clientOf(bob)];
  await owner.register('timed/x/');
  const run = await holder.acquire(['timed/x/a', 'timed/x/b'], { ttlSeconds: 60, label: 'smoke' });
  await t.rejects(owner.acquire(['timed/x/a']), { code: 'lease_unavailable', body: { reason: 'held' } });
  await holder.renew(run, ['timed/x/a'], 120);
  const labels = [];
  for await (const page of owner.leases('timed/', 1)) labels.push(...page.leases.map(({ label }) => label));
  t.same(labels, ['smoke', 'smoke']);
  await owner.forceRelease(['timed/x/a'], 'needed', run);
  t.same(await holder.checkIn(run), { keys: ['timed/x/b'] });
  await holder.release(run, ['timed/x/b']);
  await owner.unregister('timed/x/');
  t.same(await clientOf(admin).verify(), { subjects: 3, entries: 7, actions: 0, mismatches: [] });
});

t.test('an acquire whose answer was lost is not made twice', async (t) => {
  const { alice } = await stoppedLab(t);
  let calls = 0;
  const lossy = async (...args) => {
    const response = await fetch(...args);
    if (++calls === 1) throw new Error('The connection was reset');
    return response;
  };
  t.match(await clientOf(alice, lossy).acquire(['lab/a']), { status: 'done', leases: [{ key: 'lab/a' }] });
  t.equal(calls, 2);
});

t.test('a wait goes on through a restart of the server', async (t) => {
  const { alice, bob, server, database } = await stoppedLab(t);
  const held = await alice.acquire('lab/a');
  let { url } = server;
  const following = (target, init) => fetch(target.replace(server.url, url), init);
  const positions = [];
  const waiting = clientOf(bob, following).acquire(['lab/a'], {
    waitSeconds: 60,
    onWaiting: ({ position }) => positions.push(position),
  });
  await queued(alice);
  await server.stop();
  const next = await startServer(t, { database });
  url = next.url;
  await alice.at(next).release(held, 'lab/a');
  t.match(await waiting, { status: 'done' });
  t.same(positions, [1]);
});

t.test('a wait that is aborted leaves no waiter, and one that runs out throws', async (t) => {
  const { alice, bob, clock } = await stoppedLab(t);
  await alice.acquire('lab/a');
  const stop = new AbortController();
  const aborted = clientOf(bob).acquire(['lab/a'], { waitSeconds: 60, signal: stop.signal });
  const { run } = await queued(alice);
  stop.abort(new Error('enough'));
  await t.rejects(aborted, /enough/);
  t.match(await bob.show(run), { status: 'cancelled' });

  const lapsing = t.rejects(clientOf(bob).acquire(['lab/a'], { waitSeconds: 10 }), { code: 'wait_lapsed' });
  await queued(alice);
  await clock.advance(20);
  await lapsing;
});
