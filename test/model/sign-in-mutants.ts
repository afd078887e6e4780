const ARRIVAL = 'src/identity/providers/arrival.ts';
const LINKS = 'src/identity/providers/links.ts';

export const mutants = [
  {
    name: 'a subject is the same person at every issuer',
    file: LINKS,
    find: 'l.provider_id = $1 and l.issuer = $2 and',
    replace: '$1::text <> $2::text and',
  },
  {
    name: 'a person is known by their name',
    file: 'src/identity/providers/person.ts',
    find: 'subject: sub,',
    replace: 'subject: name,',
  },
  {
    name: 'a newcomer whose name is taken gets the account that has it',
    file: ARRIVAL,
    find: 'while (isRefusal(user)) user = await',
    replace: `if (isRefusal(user)) [user] = await tx.query('select id as user_id from users where name = $1', [person.name]);
      user ??= await`,
  },
  {
    name: 'two arrivals of one person do not take turns',
    file: ARRIVAL,
    find: 'lockName(tx, `person ',
    replace: 'String(`person ',
  },
  { name: 'a disabled user is let in', file: ARRIVAL, find: ' and not disabled for', replace: ' for' },
  { name: 'a closed provider brings in newcomers', file: ARRIVAL, find: 'if (!allow_signup)', replace: 'if (false)' },
  {
    name: 'a sign-in outlives its link',
    file: 'migrations/0013_providers.sql',
    find: 'references provider_links on delete cascade',
    replace: 'references provider_links on delete set null',
  },
];
