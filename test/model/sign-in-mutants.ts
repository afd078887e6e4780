const ACCOUNTS = 'src/identity/providers/accounts.ts';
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
    name: 'a new user whose name is taken gets the account that has it',
    file: ACCOUNTS,
    find: 'while (isRefusal(user)) user = await',
    replace: `if (isRefusal(user)) [user] = await tx.query('select id as user_id from users where name = $1', [person.name]);
      user ??= await`,
  },
  {
    name: 'two sign-ins of one person do not take turns',
    file: ACCOUNTS,
    find: 'lockName(tx, `person ',
    replace: 'String(`person ',
  },
  { name: 'a disabled user is let in', file: ACCOUNTS, find: ' and not disabled for', replace: ' for' },
  { name: 'a closed provider brings in new users', file: ACCOUNTS, find: 'if (!allow_signup)', replace: 'if (false)' },
  {
    name: 'a sign-in outlives its link',
    file: 'migrations/0013_providers.sql',
    find: 'references provider_links on delete cascade',
    replace: 'references provider_links on delete set null',
  },
];
