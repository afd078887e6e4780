// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these strings are source code
const RULES = 'machines/lease/lock-rules.ts';
const LOCK = 'src/locks/lock.ts';
const ROWS = 'src/locks/rows.ts';
const BATCH = 'src/locks/batch.ts';

export const mutants = [
  { name: 'a retried acquire is refused', file: RULES, find: "when(isHolder, accept('unchanged')),", replace: '' },
  {
    name: 'a lock is renewed after its deadline',
    file: RULES,
    find: ' || !isWindowOpen(lease, claim.now)',
    replace: '',
  },
  {
    name: 'a token alone renews and releases',
    file: LOCK,
    find: '`lock.${kind}`, holder,',
    replace: '`lock.${kind}`,',
  },
  { name: "a renewal forgets the lock's TTL", file: LOCK, find: 'now + this.row.ttlMs', replace: 'now + 15_000' },
  {
    name: "a grant keeps the last holder's value",
    file: LOCK,
    find: 'body.value ?? null',
    replace: 'body.value ?? this.row.value',
  },
  {
    name: 'two servers decide one lock at once',
    file: ROWS,
    find: 'for (const key of busy) rows.delete(key);',
    replace: '',
  },
  { name: 'users share their names', file: ROWS, find: '`${userId}/${name}`', replace: '`all/${name}`' },
  {
    name: 'a deleted row takes its token with it',
    file: 'src/locks/sweep.ts',
    find: 'where floor < highest',
    replace: 'where false',
  },
  {
    name: 'a held lock is swept away',
    file: 'src/locks/sweep.ts',
    find: 'greatest(expires_at,',
    replace: 'greatest(granted_at,',
  },
  {
    name: 'a lock is listed at its deadline',
    file: 'src/locks/listing.ts',
    find: 'expires_at >',
    replace: 'expires_at >=',
  },
  {
    name: 'the latest waiter goes first',
    file: 'src/locks/queue.ts',
    find: 'ticket } of this.#places.values()',
    replace: 'ticket } of [...this.#places.values()].reverse()',
  },
  {
    name: 'a waiter whose token was revoked is granted the lock',
    file: BATCH,
    find: 'checkAccess(callers.get(waiter.tokenHash), waiter.access)',
    replace: '{}',
  },
];
