const RULES = 'machines/lease/seat-rules.ts';
const LEASE = 'machines/lease/lease.ts';

export const mutants = [
  {
    name: 'a transfer target is granted the seat while the old window is open',
    file: RULES,
    find: 'when((lease, { now }) => isWindowOpen(lease, now),',
    replace: 'when((lease, { now }) => lease.transferTarget === null && isWindowOpen(lease, now),',
  },
  {
    name: 'a transfer shortens the deadline',
    file: RULES,
    find: 'transferTarget: target })',
    replace: 'transferTarget: target, expiresAt: lease.seenAt })',
  },
  {
    name: 'a revocation closes the window',
    file: RULES,
    find: 'revoked: true })',
    replace: 'revoked: true, released: true })',
  },
  { name: 'an instance is granted twice', file: RULES, find: '=> tombstoned,', replace: '=> false,' },
  {
    name: 'a claim need not name its generation',
    file: LEASE,
    find: 'generation === lease.generation &&',
    replace: '',
  },
  {
    name: 'a retried acquire extends its lease',
    file: RULES,
    find: "event.now), accept('unchanged'))",
    replace: "event.now), accept('renewed', { lease: (lease, { now, until }) => renewed(lease, now, until) }))",
  },
  {
    name: 'a retried transfer unseats its own target',
    file: RULES,
    find: 'bound && lease.origin === target',
    replace: 'false',
  },
  {
    name: "a transfer target leaves the previous holder's binding",
    file: RULES,
    find: 'if (previousBound) return lease.origin;',
    replace: '',
  },
  {
    name: "unbinding any device revokes the holder's lease",
    file: RULES,
    find: ' || (device !== undefined && device !== lease.origin)',
    replace: '',
  },
  {
    name: 'a lease is still alive at the instant of its deadline',
    file: LEASE,
    find: 'now >= lease.expiresAt',
    replace: 'now > lease.expiresAt',
  },
  {
    name: 'a grant after a release reuses the generation',
    file: LEASE,
    find: 'generation: Math.max(lease.generation, floor) + 1',
    replace: 'generation: lease.released ? lease.generation || 1 : Math.max(lease.generation, floor) + 1',
  },
  {
    name: 'a heartbeat moves the deadline back when the clock steps back',
    file: LEASE,
    find: 'Math.max(lease.expiresAt ?? until, until)',
    replace: 'until',
  },
  {
    name: 'a revoked lease passes the fence check',
    file: 'machines/lease/machine.ts',
    find: ' && !lease.revoked',
    replace: '',
  },
  {
    name: "a deadline passes the authorization's end",
    file: 'src/licensing/seats/rights.ts',
    find: 'endsAt ?? Number.POSITIVE_INFINITY',
    replace: 'Number.POSITIVE_INFINITY',
  },
  {
    name: 'an acquire does not see the tombstone of a grant earlier in its batch',
    file: 'src/licensing/seats/batch.ts',
    find: ' || grant.instanceHash === instanceHash',
    replace: '',
  },
  {
    name: 'a heartbeat cuts a borrowed window down to the TTL',
    file: RULES,
    find: '=> renewed(lease, now, until) }',
    replace: '=> renewed({ ...lease, expiresAt: Math.min(lease.expiresAt ?? 0, until + 5000) }, now, until) }',
  },
  {
    name: 'a seat is borrowed for longer than its product allows',
    file: RULES,
    find: 'borrowSeconds > maxBorrowSeconds',
    replace: 'borrowSeconds > maxBorrowSeconds + 1',
  },
  {
    name: 'a retry cannot find its borrowed lease once the limit is lowered',
    file: RULES,
    find: 'export const retryWhileLeased: Rule<Acquire>[] = [',
    replace: 'export const retryWhileLeased: Rule<Acquire>[] = [refuseLongBorrow,',
  },
  {
    name: 'a seat moves to a new device after its transfers are used',
    file: 'src/licensing/seats/grants.ts',
    find: 'facts.transfersBlockedUntil !== null',
    replace: 'false',
  },
  {
    name: 'a renewal is not stored',
    file: 'src/leases/rows.ts',
    find: 'if (fields.length === 0) return;',
    replace: 'if (fields.length <= 2) return;',
  },
  {
    name: 'a transfer target displaces the binding that was used last',
    file: 'src/licensing/seats/grants.ts',
    find: 'order by last_used_at, id',
    replace: 'order by last_used_at desc, id',
  },
  {
    name: 'two servers decide on a seat without locking it',
    file: 'src/leases/rows.ts',
    find: ' for no key update skip locked',
    replace: '',
  },
];
