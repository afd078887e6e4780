export const mutants = [
  {
    name: 'two servers activate a code without locking it',
    file: 'src/licensing/activation.ts',
    find: ' for update of c',
    replace: '',
  },
  {
    name: 'a device gets a trial for each user',
    file: 'src/licensing/trials.ts',
    find: 'hashId(device_id)',
    replace: 'hashId(device_id + userId)',
  },
  {
    name: 'an import keeps the rows that clash with nothing',
    file: 'src/licensing/import/store.ts',
    find: 'refuseLines(problems) ?? fresh',
    replace: 'fresh',
  },
];
