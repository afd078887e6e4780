const KEYS = 'src/reservations/rules/keys.ts';

export const mutants = [
  { name: 'a newcomer overtakes the queue', file: KEYS, find: 'facts.queued.has(key)', replace: 'false' },
  {
    name: 'a run keeps the keys that were free when another was taken',
    file: 'src/reservations/rules/apply.ts',
    find: '?? refusals[0] ?? changes;',
    replace: '?? (mayWait && changes.entries.length > 0 ? undefined : refusals[0]) ?? changes;',
  },
  {
    name: 'a key changes hands while a job on it still runs',
    file: KEYS,
    find: 'isDraining && !facts.ownDraining.has(key)',
    replace: 'false',
  },
  {
    name: "a key changes hands while its former holder's command is stopping",
    file: KEYS,
    find: 'facts.inUse.has(key)',
    replace: 'false',
  },
  {
    name: 'a new owner sees the names of earlier holders',
    file: 'src/reservations/log/history.ts',
    find: 'asOwner(entry.subject, entry.entry)',
    replace: 'asOwner(entry.subject)',
  },
  {
    name: 'a waiter is checked as if it had no priority',
    file: 'src/runs/check-waiter.ts',
    find: 'priority: waiter.priority,',
    replace: '',
  },
  {
    name: 'a force release leaves the fencing token as it was',
    file: 'machines/lease/key-rules.ts',
    find: 'generation: lease.generation + 1, ',
    replace: '',
  },
  {
    name: "a holder's name is shown to a stranger",
    file: 'src/reservations/context/views.ts',
    find: 'if (asOwner) lease.holder',
    replace: 'lease.holder',
  },
  {
    name: 'a job is sent under a lease that has gone',
    file: 'src/jobs/fences.ts',
    find: "!decide(lease, { ...claim, type: 'fence', now }).refusal",
    replace: 'lease.generation === token',
  },
  {
    name: 'the log leaves out the deadline of a renewal',
    file: KEYS,
    find: '!lease.released &&',
    replace: "request.op === 'acquire' &&",
  },
  {
    name: 'a lineage that holds a key may wait',
    file: 'src/runs/start.ts',
    find: 'context.lineage.holds_keys',
    replace: 'false',
  },
];
