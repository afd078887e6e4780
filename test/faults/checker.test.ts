import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { temporaryDirectory } from '../support/cli.ts';
import { check } from './checker/check.ts';
import { loadHistory, saveHistory } from './history.ts';

/** A request that is sent at `time`, decided 1 ms later and answered after another. */
const request = (kind, op, holder, time, outcome, answer = {}) => ({
  ...{ kind, op, lease: 'L', holder, sent: time, ended: time + 2, outcome },
  ...(outcome === 'ok' && { at: time + 1 }),
  ...answer,
});
const seat = (op, holder, time, outcome = 'ok', answer?) => request('seat', op, holder, time, outcome, answer);
const key = (op, holder, time, outcome = 'ok', answer?) => request('key', op, holder, time, outcome, answer);
const grant = (holder, time, until, generation) => seat('acquire', holder, time, 'ok', { until, generation });
const beat = (holder, time, until) => seat('heartbeat', holder, time, 'ok', { until });
const conflict = (time, until) => seat('acquire', `asker at ${time}`, time, 'lease_conflict', { until });
const take = (holder, time, until) => key('acquire', holder, time, 'ok', { until, id: `run of ${holder}` });
const trust = (holder, from, to) => ({ kind: 'trust', lease: 'L', holder, from, to });
const submit = (holder, time, firstSent = time) =>
  request('job', undefined, holder, time, 'ok', { id: 'J', firstSent });
const attempt = (holder, generation, at, accepted = true) => ({
  kind: 'attempt',
  lease: 'L',
  holder,
  generation,
  at,
  accepted,
});
const fetched = (outcome) => ({ kind: 'events', outcome, events: [['kiosk', 'E']] });
const row = (fields = {}) => ({ kind: 'stored', table: 'leases', lease: 'L', generation: 1, until: 100, ...fields });
const counted = (subscriber = 'kiosk') => ({ kind: 'stored', table: 'counted', subscriber, tag: 'E' });

const fromPool = (holder, lease, time) => ({ ...grant(holder, time, 100, 1), lease, pool: 'P' });

const asked = (time, until, target = 'desktop') => seat('transfer', undefined, time, 'ok', { until, target });
const forced = (outcome) => key('force_release', 'a', 10, outcome, { id: 'R' });
const storedRun = { kind: 'stored', table: 'runs', id: 'R' };
const storedJob = (status) => ({ kind: 'stored', table: 'jobs', id: 'J', status });
const TRANSFERRED = { type: 'seat.transferred', data: { authorization_id: 'L' } };
const FORCED = { type: 'key.force_released', data: { key: 'L', reason: 'a' } };
const SUCCEEDED = { type: 'job.ended', data: { job_id: 'J', status: 'succeeded' } };
const taken = (event, id = 'M') => ({ kind: 'webhook', id, ...event });
const sale = (op, outcome, fields?) => ({ kind: 'sale', op, product: 'P', outcome, ...fields });
const trial = (id, features = ['raw']) => sale('trial', 'ok', { id, features, asked: { features: ['raw'], days: 14 } });
const extension = (outcome) => sale('extend', outcome, { asked: { days: 7 } });
const importing = (outcome) => sale('import', outcome, { asked: { count: 3 } });
const imported = (count) => ({ kind: 'stored', table: 'codes', product: 'P', count });
const soldRow = (id, days = 14) => ({ kind: 'stored', table: 'sold', product: 'P', id, trial: true, days });
const sold = (id, days?) => [
  soldRow(id, days),
  taken({ type: 'authorization.activated', data: { authorization_id: id } }, id),
];
const visit = (op, subject, account, outcome = 'ok') => ({
  kind: 'signIn',
  op,
  subject,
  account,
  outcome,
  cookie: `of ${subject}`,
});
const account = (name, subject) => ({ kind: 'stored', table: 'accounts', account: name, subject });
const cookie = (subject, name) => ({ kind: 'stored', table: 'cookies', cookie: `of ${subject}`, account: name });
const pending = (event, id = 'M') => ({ kind: 'stored', table: 'pending', id, ...event });

const HOUR = 3_600_000;
const step = (sent, offsetMs) => ({ kind: 'clock', sent, offsetMs });
/** The request as a database answers it whose clock is ahead by `offsetMs`. */
const ahead = (offsetMs, record) => ({ ...record, at: record.sent + 1 + offsetMs, until: record.until + offsetMs });
/** The standby has all that came before 10, and nothing from after 20. */
const LOSS = { kind: 'loss', sent: 10, cut: 20 };
const revoked = (sent, outcome = 'ok', more?) => ({
  ...{ kind: 'revocation', op: 'refund', lease: 'L', holder: 'a', sent, ended: sent + 2, outcome },
  ...more,
});

const A = grant('a', 0, 100, 1);

const asLock = (record) => ({ ...record, kind: 'lock' });

const BAD = {
  overlap: {
    'two holders of a lock': [grant('a', 0, 100, 1), grant('b', 50, 150, 2)].map(asLock),
    'a pool that gives out more seats than it has': [
      { kind: 'pool', pool: 'P', seats: 1 },
      fromPool('a', 'L', 0),
      fromPool('b', 'M', 0),
    ],
    'a grant inside an open window': [A, grant('b', 98, 200, 2)],
    'a grant inside a renewed window': [A, beat('a', 50, 150), grant('b', 120, 220, 2)],
    'a grant before the release was sent': [A, grant('b', 10, 200, 2), seat('release', 'a', 20, 'unknown')],
    'a key with two holders': [take('a', 0, 100), take('b', 50, 150)],
    "a client that works into the next holder's window": [A, trust('a', 90, 110), grant('b', 100, 200, 2)],
    'a grant that a step ahead let in': [A, step(10, HOUR), ahead(HOUR, grant('b', 20, 200, 2))],
    'a grant that a step back let in': [A, step(10, -HOUR), ahead(-HOUR, grant('b', 20, 200, 2))],
    'a grant inside a window that the database has lost': [LOSS, grant('a', 30, 100, 1), grant('b', 50, 200, 9)],
    "a grant inside a revoked holder's window": [A, revoked(10), grant('b', 20, 200, 2)],
    'two clients at work at once': [trust('a', 0, 50), trust('a', 10, 20), trust('b', 30, 40)],
  },
  'generation reused': {
    "a lock's token that falls": [grant('a', 0, 100, 2), grant('b', 100, 200, 1)].map(asLock),
    'a retry that gets a second seat of a pool': [fromPool('a', 'L', 0), fromPool('a', 'M', 10)],
    'two holders of one generation': [A, grant('b', 100, 200, 1)],
    'a generation that falls': [grant('a', 0, 100, 5), grant('b', 100, 200, 4)],
    'a generation that the database has lost': [LOSS, grant('a', 30, 100, 1), grant('b', 100, 200, 1)],
    'a retry that is granted afresh': [A, grant('a', 10, 100, 2)],
    "two holders of one key's token": [attempt('a', 1, 0), attempt('b', 1, 1000)],
  },
  'locked out': {
    'a deadline that a step back left ahead': [
      step(0, HOUR),
      ahead(HOUR, grant('a', 1, 100, 1)),
      step(10, 0),
      ahead(0, conflict(20, HOUR + 100)),
    ],
  },
  'revocation ignored': {
    'a renewal after the revocation was answered': [A, revoked(10), beat('a', 20, 120)],
    'a fence check that passes after it': [A, revoked(10, 'ok', { passedFence: true })],
    'a refusal before it was sent': [A, seat('heartbeat', 'a', 10, 'lease_revoked'), revoked(20)],
  },
  'write lost': {
    'a lock that is lost before its deadline': [A, seat('renew', 'a', 20, 'lock_lost')].map(asLock),
    'a lease that a step ahead ends early': [A, step(10, HOUR), seat('heartbeat', 'a', 20, 'lease_expired')],
    'a grant that is lost before the lagging failover': [A, seat('heartbeat', 'a', 5, 'lease_stale'), LOSS],
    'a heartbeat that shortens a borrowed window': [A, beat('a', 10, 70)],
    'a grant that its heartbeat does not find': [A, seat('heartbeat', 'a', 10, 'lease_stale')],
    'a renewal that expires at the old deadline': [A, beat('a', 50, 150), seat('heartbeat', 'a', 120, 'lease_expired')],
    'a renewal that a conflict does not show': [A, beat('a', 50, 150), conflict(60, 100)],
    'a release that a conflict does not show': [A, seat('release', 'a', 10), conflict(20, 100)],
    'a heartbeat that succeeds after the release': [A, seat('release', 'a', 10), beat('a', 20, 120)],
    'a key that its holder cannot release': [take('a', 0, 100), key('release', 'a', 10, 'not_holder')],
    'a grant that is not stored': [A, row({ generation: 0 })],
    'a renewal that is not stored': [A, beat('a', 50, 150), row()],
    'a release that is not stored': [A, seat('release', 'a', 10), row({ released: false })],
    'a run that is not stored': [take('a', 0, 100), row()],
    'a job that is not stored': [submit('a', 0), row()],
    'an event that is not counted': [fetched('ok'), row()],
  },
  'stale attempt': {
    'an attempt after the release': [take('a', 0, 5000), key('release', 'a', 10), attempt('a', 1, 1000)],
    'an attempt after the deadline': [take('a', 0, 500), attempt('a', 1, 1000, false)],
    'an attempt after the next grant': [
      take('a', 0, 5000),
      key('release', 'a', 10, 'unknown'),
      take('b', 20, 5000),
      attempt('a', 1, 1000),
    ],
    "an attempt authorised after a later holder's": [attempt('b', 2, 0), attempt('a', 1, 1000, false)],
    'an executor that accepts an old token': [attempt('b', 2, 1000), attempt('a', 1, 0)],
    'a job that is taken after the release': [take('a', 0, 5000), key('release', 'a', 10), submit('a', 20)],
  },
  'event miscounted': {
    'an event that counts twice': [fetched('unknown'), fetched('ok'), counted(), counted()],
    'an event that counts for someone else': [fetched('ok'), counted('lobby')],
    'an event that nobody sent': [counted()],
  },
  'event misannounced': {
    'a transfer that is not announced': [asked(0, 100), row()],
    "a transfer of the seat's next lease that is not": [asked(0, 100), asked(150, 200), taken(TRANSFERRED), row()],
    'a force release that is not announced': [forced('ok'), storedRun, row()],
    "a job's end that is not announced": [storedJob('succeeded'), row()],
    'a transfer under two ids': [asked(0, 100), taken(TRANSFERRED), taken(TRANSFERRED, 'N'), row()],
    'a repeated force release under two ids': [
      forced('unknown'),
      forced('ok'),
      storedRun,
      taken(FORCED),
      taken(FORCED, 'N'),
      row(),
    ],
    "a job's end under two ids": [storedJob('succeeded'), taken(SUCCEEDED), pending(SUCCEEDED, 'N'), row()],
    'an activation that is never announced': [trial('T'), soldRow('T'), row()],
    'a transfer that nobody asked for': [taken(TRANSFERRED), row()],
    'a force release that was refused': [forced('not_held'), taken(FORCED), row()],
    'the end of a job that has not ended': [storedJob('queued'), taken(SUCCEEDED), row()],
  },
  'licence missold': {
    'an import that is lost': [importing('ok'), row()],
    'half an import': [importing('unknown'), imported(2), row()],
    'a trial that is lost': [trial('T'), row()],
    'a retry that starts a second trial': [sale('trial', 'unknown'), trial('U'), ...sold('T'), ...sold('U'), row()],
    'a trial without its features': [trial('T', []), ...sold('T'), row()],
    'an extension that is lost': [trial('T'), extension('ok'), ...sold('T'), row()],
    'a retry that extends twice': [trial('T'), extension('unknown'), extension('ok'), ...sold('T', 28), row()],
    'an imported code that is not known': [sale('activate', 'code_not_found'), row()],
  },
  'person mistaken': {
    'one subject with two accounts': [visit('arrive', '17', 'staff'), visit('arrive', '17', 'staff-2')],
    'two subjects with one account': [visit('arrive', '17', 'staff'), visit('arrive', '18', 'staff')],
    'a link that is lost': [visit('arrive', '17', 'staff'), cookie('17', 'staff'), row()],
    'a sign-in that is lost': [visit('arrive', '17'), account('staff', '17'), row()],
    "a sign-in to another's account": [visit('arrive', '17'), account('staff', '17'), cookie('17', 'staff-2'), row()],
    'a browser that finds itself signed out': [visit('return', '17', undefined, 'signed_out')],
    'an account with no link': [account('staff', null), row()],
  },
  'no recovery': { 'a process that died': [{ kind: 'trouble', detail: 'server-1 ended by itself (1)' }] },
};

const GOOD = {
  'a deadline that moves with each step': [
    A,
    step(10, HOUR),
    ahead(HOUR, conflict(20, 101)),
    step(30, 0),
    ahead(0, conflict(40, 102)),
    grant('b', 110, 200, 2),
  ],
  'a grant that a lagging failover loses': [
    LOSS,
    grant('a', 30, 100, 1),
    seat('heartbeat', 'a', 50, 'lease_stale'),
    grant('b', 100, 200, 9),
  ],
  'a key that carries on under a new token': [take('a', 0, 5000), attempt('a', 1, 0), LOSS, attempt('a', 9, 1000)],
  'a renewal that races its revocation': [A, revoked(10), beat('a', 10, 110)],
  'a renewal after an unanswered revocation': [A, revoked(10, 'unknown'), beat('a', 20, 120)],
  'an unanswered import that committed': [importing('unknown'), imported(3), row()],
  'an unanswered import that did not': [importing('unknown'), row()],
  'an unanswered extension that committed': [trial('T'), extension('unknown'), ...sold('T', 21), row()],
  'an unanswered extension that did not': [trial('T'), extension('unknown'), ...sold('T'), row()],
  'a sign-in that is kept': [visit('arrive', '17', 'staff'), account('staff', '17'), cookie('17', 'staff'), row()],
  'an unanswered sign-in that made an account': [
    visit('arrive', '17', undefined, 'unknown'),
    account('staff', '17'),
    row(),
  ],
  'a webhook that comes twice and is still pending': [
    storedJob('succeeded'),
    taken(SUCCEEDED),
    taken(SUCCEEDED),
    pending(SUCCEEDED),
    row(),
  ],
  'a webhook that has yet to come': [forced('ok'), storedRun, pending(FORCED), row()],
  'a repeated transfer that is announced once': [asked(0, 100), asked(10, 100), taken(TRANSFERRED), row()],
  'an unanswered force release that is announced': [forced('unknown'), taken(FORCED), row()],
  'an unanswered force release that is not': [forced('unknown'), row()],
  'a grant at the very deadline': [A, grant('b', 99, 200, 2)],
  'an unanswered release that committed': [A, seat('release', 'a', 10, 'unknown'), grant('b', 20, 200, 2)],
  'an unanswered release that did not': [
    A,
    seat('release', 'a', 10, 'unknown'),
    conflict(20, 100),
    row({ released: false }),
  ],
  'an unanswered heartbeat that committed': [
    A,
    seat('heartbeat', 'a', 50, 'unknown'),
    conflict(120, 151),
    row({ until: 151 }),
  ],
  'an unanswered heartbeat that did not': [A, seat('heartbeat', 'a', 50, 'unknown'), grant('b', 100, 200, 2)],
  'an unanswered grant that used up a generation': [A, seat('acquire', 'b', 100, 'unknown'), grant('c', 300, 400, 3)],
  'an answer that arrives after the next grant': [grant('b', 100, 200, 2), { ...A, ended: 500 }],
  'a conflict that races a renewal': [A, beat('a', 50, 150), conflict(51, 100)],
  'a heartbeat that races the deadline': [A, seat('heartbeat', 'a', 99, 'lease_expired')],
  'an attempt after an unanswered renewal': [
    take('a', 0, 500),
    key('renew', 'a', 400, 'unknown'),
    attempt('a', 1, 1000),
  ],
  'a late attempt that the executor refuses': [attempt('b', 2, 1000), attempt('a', 1, 0, false)],
  'a job whose repeat is answered after the deadline': [take('a', 0, 100), submit('a', 200, 50)],
  'an unanswered event that counted': [fetched('unknown'), counted(), row()],
  'an unanswered event that did not': [fetched('unknown'), row()],
};

for (const [rule, histories] of Object.entries(BAD)) {
  t.test(`the checker finds: ${rule}`, async (t) => {
    for (const [name, records] of Object.entries(histories)) {
      t.same([...new Set(check(records).findings.map((finding) => finding.rule))], [rule], name);
    }
  });
}

t.test('the checker accepts whatever may have happened', async (t) => {
  for (const [name, records] of Object.entries(GOOD)) t.same(check(records).findings, [], name);
});

t.test('a lease counts as expired when it was never let go and someone else has had it since', async (t) => {
  const records = [A, grant('b', 100, 200, 2), seat('release', 'b', 110), grant('c', 120, 220, 3)];
  t.same(
    check(records).expired.map(({ holder }) => holder),
    ['a'],
  );
});

t.test('a saved history gets the same verdict', async (t) => {
  const records = Object.values(BAD.overlap)[0];
  const path = join(temporaryDirectory(t), 'history.jsonl');
  await saveHistory(records, path);
  t.same(check(await loadHistory(path)).findings, check(records).findings);
});

t.test('the checker imports nothing from outside its folder', async (t) => {
  const folder = new URL('checker/', import.meta.url);
  for (const name of readdirSync(folder))
    t.notMatch(readFileSync(new URL(name, folder), 'utf8'), /from '(?!\.\/)/, name);
});
