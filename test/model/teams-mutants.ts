const MANAGERS = 'src/licensing/teams/managers.ts';

export const mutants = [
  {
    name: 'any member manages the pool',
    file: MANAGERS,
    find: '(select manager from pool_members',
    replace: '(select true from pool_members',
  },
  {
    name: 'the last manager can step down or leave',
    file: MANAGERS,
    find: 'others.length > 0 || isAdmin(caller)',
    replace: 'true',
  },
  {
    name: 'an invitation lets any number of people join',
    file: 'src/licensing/teams/invitations.ts',
    find: 'and exists (select from joined)',
    replace: 'and false',
  },
  {
    name: 'a member who opens an invitation uses it up',
    file: 'src/licensing/teams/invitations.ts',
    find: 'and exists (select from joined)',
    replace: '',
  },
];
