/**
 * Judges a history, whose records ../history.ts describes. Nothing in this folder imports from outside it, so it cannot
 * share a mistake with the product. Each rule is a sort and a pass or two.
 */
import { staleAttempts } from './attempts.ts';
import { miscountedEvents } from './events.ts';
import { reusedGenerations } from './generations.ts';
import { lostWrites } from './lost-writes.ts';
import { overlaps } from './overlap.ts';
import { missoldLicences } from './sales.ts';
import { mistakenPeople } from './sign-ins.ts';
import { groupBy, readTenures } from './tenures.ts';
import { misannouncedEvents } from './webhooks.ts';

const NO_RECORDS = {
  seat: [],
  pool: [],
  key: [],
  job: [],
  events: [],
  sale: [],
  signIn: [],
  trust: [],
  attempt: [],
  webhook: [],
  trouble: [],
  stored: [],
};

const RULES = {
  overlap: overlaps,
  'generation reused': reusedGenerations,
  'write lost': lostWrites,
  'stale attempt': staleAttempts,
  'event miscounted': miscountedEvents,
  'event misannounced': misannouncedEvents,
  'licence missold': missoldLicences,
  'person mistaken': mistakenPeople,
  'no recovery': (_tenures, { trouble }) => trouble.map(({ detail }) => detail),
};

export function check(records) {
  const byKind = { ...NO_RECORDS, ...Object.fromEntries(groupBy(records, ({ kind }) => kind)) };
  const stored = Object.fromEntries(groupBy(byKind.stored, ({ table }) => table));
  const tenures = readTenures(records);
  const findings = Object.entries(RULES).flatMap(([rule, find]) =>
    [...find(tenures, byKind, stored)].map((detail) => ({ rule, detail })),
  );
  const expired = tenures.granted.filter(({ letGo, deadline, next }) => next && letGo > deadline);
  return { findings, expired };
}
