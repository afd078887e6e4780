/** What `leasehold run` runs: it submits a job, and prints records of the time for which it uses its key. */
import { setTimeout as sleep } from 'node:timers/promises';
import { outcomeOf } from './answers.mjs';

const { LEASEHOLD_URL: url, LEASEHOLD_TOKEN: token, LEASEHOLD_RUN_ID: holder } = process.env;
const lease = process.argv[2];
const print = (record) => console.log(JSON.stringify({ ...record, lease, holder }));

const from = Date.now();
// Node 20's first fetch never settles if its connection closes at once. The timer of AbortSignal.timeout would not keep
// this process alive until it gives up.
const patience = new AbortController();
setTimeout(() => patience.abort(), 2000);
const submission = fetch(`${url}/api/v1/jobs`, {
  method: 'POST',
  headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
  body: JSON.stringify({ executor: 'lab', run_id: holder, keys: [lease], payload: { holder, manner: 'reports' } }),
  signal: patience.signal,
});
const answer = await submission.then((response) => response.json()).catch(() => undefined);
print({
  kind: 'job',
  firstSent: from,
  sent: from,
  ended: Date.now(),
  outcome: outcomeOf(answer),
  id: answer?.data?.job_id,
});
await sleep(2500);
print({ kind: 'trust', client: 'leasehold run', from, to: Date.now() });
