import { jobBecomes } from '../../support/executor.ts';
import { unavailable } from '../../support/lab.ts';
import { deliveryBecomes } from '../../webhooks/receiver.ts';
import { facts } from '../fixture.ts';

const { token, ended, jobs, reportTokens, deliveries } = facts.work;

export function useReports(t, { as }) {
  t.test(
    'ended jobs keep their status, and running ones end by their report, which frees a draining key',
    async (t) => {
      for (const [status, id] of Object.entries(ended)) t.has(await as(token).get(`/jobs/${id}`), { status });
      const bob = as(facts.lab.tokens.bob);
      t.match(await bob.tryAcquire('lab/job/draining'), unavailable('job_unfinished'));
      for (const [name, reportToken] of Object.entries(reportTokens)) {
        await as(reportToken).post(`/jobs/${jobs[name]}/report`, { status: 'succeeded' });
        t.has(await as(token).get(`/jobs/${jobs[name]}`), { status: 'succeeded' });
      }
      t.has(await bob.tryAcquire('lab/job/draining'), { status: 200 });
    },
  );
}

/** Workers must be running. */
export async function expectJobsSent(t, { admin, received, database }) {
  t.same(await database.sql('select distinct notify from leasehold_tasks.queue'), [{ notify: true }]);
  const names = ['inDoubt', 'midSend', 'queued', 'turnedAway'];
  await Promise.all([...names, 'onSeat'].map((name) => jobBecomes(admin, jobs[name], 'succeeded')));
  t.same(received.labJobs.map(({ payload }) => payload.name).sort(), names);
  t.ok(received.labJobs.every(({ signed, job_id, payload }) => signed && job_id === jobs[payload.name]));
  t.has(received.seatJobs, [{ job_id: jobs.onSeat, signed: true }]);
}

/** Workers must be running. */
export async function expectDeliveriesSent(t, { admin, received }) {
  const { delivered, failed, ...pending } = deliveries;
  const sent = (ids) => Promise.all(ids.map((id) => deliveryBecomes(admin, id, { status: 'delivered' })));
  await sent([delivered, ...Object.values(pending)]);
  t.same(received.events.map(({ id }) => id).sort(), Object.values(pending).sort());
  t.has(
    received.events.find(({ id }) => id === pending.announced),
    { signed: true, type: 'order.refunded', data: { order_id: 'order-4' } },
  );
  await admin.post(`/admin/deliveries/${failed}/resend`);
  await sent([failed]);
}
