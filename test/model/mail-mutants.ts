const ADDRESSES = 'src/identity/addresses/addresses.ts';

export const mutants = [
  {
    name: 'a link outlives the address that it went to',
    file: ADDRESSES,
    find: '  endMailLinks(tx, userId);',
    replace: '',
  },
  {
    name: 'a link works for longer than a day',
    file: 'src/mail/links.ts',
    find: "interval '1 day'",
    replace: "interval '2 days'",
  },
  {
    name: 'an address gets a fourth mail in a day',
    file: 'src/mail/outbox.ts',
    find: 'forAddress >= DAILY_FOR_ADDRESS',
    replace: 'forAddress > DAILY_FOR_ADDRESS',
  },
];
