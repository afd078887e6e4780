const KEYS = 'src/reservations/planner/keys.ts';

export const mutants = [
  { name: 'a newcomer overtakes the queue', file: KEYS, find: '!refusal && isQueued(draft, key)', replace: 'false' },
  {
    name: 'a run keeps the keys that were free when another was taken',
    file: 'src/reservations/planner/plan.ts',
    find: 'return passing ?? draft;',
    replace: 'return draft.entries.length > 0 ? draft : (passing ?? draft);',
  },
  {
    name: 'a key changes hands while a job on it still runs',
    file: KEYS,
    find: 'sent && holder !== actor.lineageId',
    replace: 'false',
  },
  {
    name: 'a force release leaves the fencing token as it was',
    file: 'machines/lease/key-rules.ts',
    find: 'generation: lease.generation + 1, ',
    replace: '',
  },
  {
    name: "a holder's name is shown to a stranger",
    file: 'src/reservations/sight.ts',
    find: 'if (oversees) lease.holder',
    replace: 'lease.holder',
  },
  {
    name: 'a job is sent under a lease that has gone',
    file: 'src/jobs/fences.ts',
    find: "!decide(lease, { type: 'fence', generation: token, now }).refusal",
    replace: 'lease.generation === token',
  },
  {
    name: 'the log leaves out the deadline of a renewal',
    file: KEYS,
    find: "{ op: 'renew', until: decision.lease.expiresAt }",
    replace: "{ op: 'renew' }",
  },
  {
    name: 'a lineage that holds a key may wait',
    file: 'src/reservations/start.ts',
    find: 'attempt.context.lineage.holds_keys',
    replace: 'false',
  },
];
