import { unavailable } from '../../support/lab.ts';
import { facts } from '../fixture.ts';

const { tokens, runs } = facts.lab;

export function useLab(t, { as, admin, cli }) {
  const [alice, bob, carol] = [tokens.alice, tokens.bob, tokens.carol].map(as);
  const verifies = async (t) => t.match(await cli(t, 'verify'), { code: 0 }, 'leasehold verify passes');

  t.test('the log and every recorded action replay', verifies);

  t.test('holders keep their keys and beds', async (t) => {
    const { key } = facts.recovery;
    t.has(await as(key.token).checkIn(key.run_id), { keys: ['lab/before-recovery'] });
    t.has(await alice.renew(runs.timed, 'timed/licence', 2400), { status: 'done' });
    t.has(await bob.checkIn(runs.device), { keys: ['bed/rack-1/device/dut'] });
    t.match(await carol.send('POST', '/beds/acquire', { bed: 'rack-1' }), unavailable('held'));
  });

  t.test('owners and closures stand', async (t) => {
    t.match(await carol.tryRegister('lab/shelf/'), unavailable('already_owned'));
    t.match(await carol.send('POST', '/beds/acquire', { bed: 'rack-2' }), unavailable('closed'));
    await alice.post('/beds/maintenance', { bed: 'rack-2', reason: null });
    t.has(await carol.post('/beds/acquire', { bed: 'rack-2' }), { status: 'done' });
    await alice.post('/beds/force_release', { bed: 'rack-1', reason: 'mine', expected_run: runs.device });
    t.strictSame((await bob.checkIn(runs.device)).keys, []);
  });

  t.test('waiters are granted in their order', async (t) => {
    await bob.release(runs.meter, 'lab/meter');
    t.has(await alice.poll(runs.secondForMeter), { status: 'waiting' });
    t.has(await carol.wait(runs.forMeter), { status: 'done', leases: [{ key: 'lab/meter' }] });
    await carol.release(runs.forMeter, 'lab/meter');
    t.has(await alice.wait(runs.secondForMeter), { status: 'done' });
  });

  t.test('a waiter for 100 of 105 beds is granted once six come free', async (t) => {
    t.has(await carol.poll(runs.forFleet), { status: 'waiting' });
    await alice.post('/beds/release', { predecessor: runs.six });
    t.has(await carol.wait(runs.forFleet), { status: 'done', beds: { length: 100 } });
  });

  t.test('an old inventory can be published again, and the log still replays', async (t) => {
    const { source } = await admin.get('/admin/inventory?version=1');
    t.has(await admin.put('/admin/inventory', { source }), { version: 3 });
    await verifies(t);
  });
}
