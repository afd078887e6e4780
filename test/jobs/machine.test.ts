import fc from 'fast-check';
import t from 'tap';
import { decideJob } from '../../machines/job/machine.ts';

const late = fc.oneof({ arbitrary: fc.constant(0), weight: 5 }, fc.constant(1));
const events = fc.oneof(
  {
    arbitrary: fc.record({ type: fc.constant('attempt'), leaseHolds: fc.constantFrom(true, true, true, false) }),
    weight: 8,
  },
  { arbitrary: fc.record({ type: fc.constantFrom('notTaken', 'notTaken', 'rejected', 'lost'), late }), weight: 8 },
  fc.constantFrom({ type: 'accepted' }, { type: 'cancel' }, { type: 'overdue' }),
  fc.constantFrom(
    { type: 'dispose' },
    { type: 'finished', status: 'succeeded' },
    { type: 'finished', status: 'failed' },
  ),
);

t.test(
  'a job that may have been taken ends only when its executor or an admin says so, and then never changes',
  async (t) => {
    const seen = new Set();
    const property = fc.property(fc.array(events, { maxLength: 40, size: 'max' }), (history) => {
      let job = { status: 'queued', attempts: 0, awaited: false, inDoubt: false };
      const mayHaveBeenTaken = new Set();
      for (const step of history) {
        const event = { ...step, attempt: job.attempts - step.late };
        const next = decideJob(job, event);
        const out = (status) => ['unknown', 'running'].includes(status);
        if (job.status !== 'queued' && !out(job.status) && next.nextStep !== 'ignore') return false;
        if (next.nextStep === 'ignore' && (next.status !== job.status || next.attempts !== job.attempts)) return false;
        if (next.nextStep === 'send' && !(event.leaseHolds && next.status === 'unknown')) return false;
        if (next.nextStep === 'send') mayHaveBeenTaken.add(next.attempts);
        if (['notTaken', 'rejected'].includes(event.type)) mayHaveBeenTaken.delete(event.attempt);
        const saidSo = ['finished', 'dispose'].includes(event.type);
        if (out(job.status) && !out(next.status) && mayHaveBeenTaken.size > 0 && !saidSo) return false;
        seen.add(next.status);
        job = next;
      }
      return true;
    });
    fc.assert(property, { seed: 1, numRuns: 3000 });
    t.equal(seen.size, 8, 'every status was reached');
  },
);
