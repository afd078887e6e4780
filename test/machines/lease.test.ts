import t from 'tap';
import { decide } from '../../machines/lease/machine.ts';

const NEVER_HELD = {
  ...{ key: 'seat', state: 'idle', generation: 0, leaseId: null, holder: null, origin: null },
  ...{ grantedAt: null, seenAt: null, expiresAt: null, released: true, revoked: false, transferTarget: null },
};
const CLAIM = { leaseId: 'lease', generation: 1, holder: 'instance', origin: 'laptop', now: 10, until: 110 };
const bindings = { bound: true, full: true, previousBound: true, leastRecentlyUsed: null };
const EVENTS = {
  retry: { ...CLAIM, type: 'seat.acquire', tombstoned: true, bindings },
  rival: { ...CLAIM, type: 'seat.acquire', holder: 'rival', tombstoned: false, bindings },
  heartbeat: { ...CLAIM, type: 'seat.heartbeat' },
  release: { ...CLAIM, type: 'seat.release' },
  fence: { ...CLAIM, type: 'fence' },
  transfer: { type: 'seat.transfer', target: 'desktop', bound: false },
  revoke: { type: 'seat.revoke' },
};
const held = decide(NEVER_HELD, { ...EVENTS.retry, tombstoned: false, now: 0, until: 100 }).lease;
const after = (...names) => names.reduce((lease, name) => Object.freeze(decide(lease, EVENTS[name]).lease), held);

t.test('each history leaves the seat in a state that answers as it should', async (t) => {
  const MISMATCH = 'transfer_target_mismatch';
  for (const [history, ...expected] of [
    // What happened, the state, and the answers to a retry, a rival, a heartbeat and the fence.
    ['heartbeat', 'leased', 'unchanged', 'lease_conflict', 'renewed', 'unchanged'],
    ['release', 'idle', 'lease_stale', 'granted', 'lease_stale', 'fenced'],
    ['transfer', 'transferPending', 'lease_revoked', MISMATCH, 'lease_revoked', 'unchanged'],
    ['revoke', 'revoked', 'lease_revoked', 'lease_conflict', 'lease_revoked', 'fenced'],
    ['transfer release', 'transferPending', 'lease_stale', MISMATCH, 'lease_stale', 'fenced'],
    ['transfer revoke', 'transferPending', 'lease_revoked', MISMATCH, 'lease_revoked', 'fenced'],
    ['revoke transfer', 'transferPending', 'lease_revoked', MISMATCH, 'lease_revoked', 'fenced'],
    ['revoke release', 'revoked', 'lease_stale', 'granted', 'lease_stale', 'fenced'],
  ]) {
    const lease = after(...history.split(' '));
    const answers = ['retry', 'rival', 'heartbeat', 'fence'].map((name) => decide(lease, EVENTS[name]));
    t.same([lease.state, ...answers.map(({ refusal, accepted }) => refusal ?? accepted)], expected, history);
  }
});

t.test('a transfer and a revocation leave the deadline, and only a new grant clears them', async (t) => {
  const lease = after('revoke', 'transfer');
  t.has(lease, { expiresAt: 100, released: false, generation: 1 });
  const granted = decide(lease, { ...EVENTS.rival, origin: 'desktop', now: 100, until: 200 }).lease;
  t.hasStrict(granted, { state: 'leased', generation: 2, revoked: false, transferTarget: null, expiresAt: 200 });
});

t.test('a refusal changes nothing, and does not linger into the next decision', async (t) => {
  t.equal(decide(held, EVENTS.rival).lease, held);
  t.equal(decide(held, EVENTS.heartbeat).refusal, undefined);
});

t.test('an event that no rule takes is a fault, never a silent success', async (t) => {
  t.throws(() => decide(held, { type: 'seat.unknown' }), /no rule for seat.unknown in leased/);
});
