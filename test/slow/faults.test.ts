import t from 'tap';
import { runFaults, SHORT } from '../faults/run.ts';
import { summarise } from '../faults/summary.ts';

t.test('real clients keep every guarantee through each kind of fault', async (t) => {
  const verdict = await runFaults({ seed: 1, pace: SHORT });
  t.same(verdict.findings, [], verdict.historyPath ? `see ${verdict.historyPath}` : 'the checker finds nothing');
  t.ok(verdict.expired.length > 0, 'leases expired');
  t.ok(
    verdict.records.some(({ outcome, early }) => outcome === 'unknown' && !early),
    'requests went unanswered',
  );
  t.ok(verdict.records.filter(({ name }) => name === 'clock_step').length >= 4, 'each step was corrected');
  t.comment(summarise(verdict));
});
