import t from 'tap';
import { announceEnds } from '../../src/licensing/authorizations/end-notices.ts';
import { openBedLab } from '../beds/bed-lab.ts';
import { accept, jobBecomes, startExecutor } from '../support/executor.ts';
import { mismatches, unavailable } from '../support/lab.ts';
import { openShop } from '../support/licensing.ts';
import { startOwnPostgres } from '../support/own-postgres.ts';
import { until } from '../support/until.ts';
import { deliveryBecomes } from '../webhooks/receiver.ts';

const HOUR = 3600;
const postgres = await startOwnPostgres(t);
const { server, admin, alice, bob, carol } = await openBedLab(t, null, { database: postgres });
const executor = await startExecutor(t, admin, { prefix: 'bed/' }, accept);
await admin.publish(`beds:
  busy: { devices: { dut: }, reclaim_after: 10m }
  checked: { devices: { dut: }, check: { executor: ${executor.name}, every: 1h } }`);
await admin.post('/admin/spaces', { prefix: 'limited/', max_ttl_seconds: 1000 });
await executor.report((await until(() => executor.received[0])).job_id);

const shop = await openShop(admin);
const { customer } = await shop.sell();
await postgres.sql(`update authorizations set expires_at = now() + interval '3 hours'`);

const limited = await alice.acquire('limited/key', { ttl_seconds: 400 });
const { run_id } = await alice.bed('acquire', { bed: 'busy', accept_reclaim: true, checks_in: true });
const submit = (more?) =>
  alice.post('/jobs', { executor: executor.name, run_id, keys: ['bed/busy/device/dut'], ...more });
const job = await submit({ deadline_seconds: 600 });
await jobBecomes(alice, job.job_id, 'running');
await bob.bed('acquire', { bed: 'busy', wait_seconds: 600, detached: true });
await carol.post(`/runs/${(await carol.acquire('lab/stopping')).run_id}/check-in`, { stop_seconds: 70 });
await admin.forceRelease('lab/stopping', 'a test');

/** When each timer ends, in seconds on this machine's clock. */
async function readTimers(offset) {
  const [ends] = await postgres.sql(`
    select (select max(deadline_at) from jobs where ended_at is null) as job, (select until from stops) as drain,
      (select max(check_due_at) from bed_care) as "check", (select aged_at from waiters) as ageing,
      (select silence_due_at from holdings where key like 'bed/busy/%') as silence`);
  return Object.entries(ends).map(([name, end]) => [name, end / 1000 - offset]);
}
const timers = Object.fromEntries(await readTimers(0));

async function step(t, offset, count) {
  postgres.setClock(offset);
  await until(async () => (await postgres.sql('select from incidents')).length === count);
  for (const [name, end] of await readTimers(offset)) {
    const late = end - timers[name];
    t.ok(late > -0.1 && late < 15, `${name} keeps its time`, { late });
  }
  t.has(await alice.get(`/jobs/${job.job_id}`), { status: 'running' });
  t.has(await alice.checkIn({ run_id }), { keys: ['bed/busy/device/dut'] }, 'the bed is not reclaimed');
  t.match(await bob.tryAcquire('lab/stopping'), unavailable('draining'));
  t.same(await mismatches(admin), []);
}

t.test("a step ahead ends no timer, and leaves a key its space's limit", async (t) => {
  await step(t, 6 * HOUR, 1);
  t.equal(executor.received.length, 2, 'no check comes early');
  t.has(await alice.renew(limited, 'limited/key', 600), { status: 'done' });
});

t.test('a step back puts nothing off', async (t) => {
  await alice.acquire('limited/expired', { ttl_seconds: 1 });
  await announceEnds(server.app.services);
  await customer.send('POST', '/authorizations/activate', { code: 'a-wrong-guess-at-a-code' });
  const { webhook_id } = await admin.post('/admin/webhooks', { name: 'lost', url: `${server.url}/nothing` });
  await until(async () => (await postgres.sql(`select from holdings where key = 'limited/expired'`)).length === 0);
  const { delivery_id } = await admin.post(`/admin/webhooks/${webhook_id}/ping`);
  executor.answer = () => ({ status: 429 });
  const retried = await submit();
  await Promise.all([executor.arrival(retried.job_id), deliveryBecomes(admin, delivery_id, { attempts: 1 })]);

  await step(t, 0, 2);
  executor.answer = accept;
  await Promise.all([
    jobBecomes(alice, retried.job_id, 'running'),
    deliveryBecomes(admin, delivery_id, { attempts: 2 }),
  ]);
  t.match(await alice.tryRenew(limited, 'limited/key', 1000), unavailable('ttl_too_long'));
  t.same(await postgres.sql('select end_notices from authorizations'), [{ end_notices: 1 }], 'the end is yet to come');
  t.same(await postgres.sql(`select distinct resets_at < now() + interval '16 minutes' as soon from failed_guesses`), [
    { soon: true },
  ]);
  t.match((await admin.get('/admin/incidents')).incidents[0], { step_seconds: /^-/ }, 'the newest is listed first');
});
