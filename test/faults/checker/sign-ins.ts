/** One subject is one account for good, and nobody else's. A sign-in that was acknowledged lasts. */
import { groupBy } from './tenures.ts';

function* confusions(sightings, one, other) {
  for (const [key, group] of groupBy(sightings, (sighting) => sighting[one])) {
    const others = new Set(group.map((sighting) => sighting[other]));
    if (others.size > 1) yield `the ${one} ${key} has more than one ${other}: ${[...others]}`;
  }
}

export function* mistakenPeople(_tenures, { signIn: visits }, { leases, accounts = [], cookies = [] }) {
  const sightings = [...visits, ...accounts].filter(({ subject, account }) => subject && account);
  yield* confusions(sightings, 'subject', 'account');
  yield* confusions(sightings, 'account', 'subject');
  for (const { outcome, subject, sent } of visits)
    if (outcome === 'signed_out') yield `${subject} was signed out at ${sent}`;
  if (!leases) return;

  for (const { account, subject } of accounts) if (!subject) yield `${account} was made without its link`;
  const linked = new Map(accounts.map(({ subject, account }) => [subject, account]));
  const signedIn = new Map(cookies.map(({ cookie, account }) => [cookie, account]));
  for (const { op, outcome, subject, cookie, sent } of visits) {
    if (op !== 'arrive' || outcome !== 'ok') continue;
    if (!linked.has(subject)) yield `${subject} signed in at ${sent}, and ends with no account`;
    else if (signedIn.get(cookie) !== linked.get(subject))
      yield `${subject}'s sign-in at ${sent} is lost, or another's`;
  }
}
