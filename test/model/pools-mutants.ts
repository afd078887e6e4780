const BATCH = 'src/licensing/pools/batch.ts';
const ROWS = 'src/licensing/pools/rows.ts';

export const mutants = [
  { name: 'a retry takes a second seat', file: BATCH, find: 'if (earlierSeat) {', replace: 'if (justGranted) {' },
  {
    name: 'two servers grant seats of a pool without locking it',
    file: ROWS,
    find: 'any($1) for no key update skip locked',
    replace: 'any($1)',
  },
  {
    name: 'a released instance is granted its seat again',
    file: BATCH,
    find: 'decideOn(request, lease, true)',
    replace: 'decideOn(request, lease, false)',
  },
  {
    name: "a member learns another's lease by retrying it",
    file: BATCH,
    find: '(justGranted ?? right)?.userId !== userId',
    replace: 'false',
  },
  { name: 'a full pool names its latest deadline', file: ROWS, find: 'epoch_ms(min(', replace: 'epoch_ms(max(' },
  {
    name: 'a removed seat is granted',
    file: ROWS,
    find: "id = l.key and status = 'active'",
    replace: 'id = l.key',
  },
  {
    name: 'a seat stays with its first holder',
    file: ROWS,
    find: 'a.user_id is distinct from new.user_id',
    replace: 'a.user_id is null',
  },
  {
    name: 'a removed member goes on renewing',
    file: 'src/licensing/pools/members.ts',
    find: '[...leases.values()]',
    replace: '[]',
  },
  {
    name: "a holder transfers a pool's seat or takes it by its own id",
    file: 'src/licensing/seats/batch.ts',
    find: 'isOwn && !isClaim',
    replace: 'false',
  },
];
