const FACTORS = 'src/identity/factors/factors.ts';

export const mutants = [
  {
    name: 'a code works twice',
    file: FACTORS,
    find: 'period <= factor.usedPeriod',
    replace: 'period < factor.usedPeriod',
  },
  { name: 'a recovery code works twice', file: FACTORS, find: 'tx.send(strike, [userId, hash]);', replace: '' },
  { name: 'an old code works', file: 'src/identity/factors/codes.ts', find: 'window: 1', replace: 'window: 2' },
  {
    name: 'two uses of a code do not take turns',
    file: 'src/identity/browsers.ts',
    find: ' and not disabled for no key update',
    replace: '',
  },
  {
    name: 'a browser that owes its code is signed in',
    file: 'src/identity/pages/visitor.ts',
    find: 'signIn?.awaits ? undefined : signIn',
    replace: 'signIn',
  },
];
