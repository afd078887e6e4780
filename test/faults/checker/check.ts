/**
 * Judges a history, whose records ../history.ts describes. Nothing in this folder imports from outside it, so it cannot
 * share a mistake with the product. Each rule is a sort and a pass or two.
 */
import { staleAttempts } from './attempts.ts';
import { inMachineTime } from './clock.ts';
import { miscountedEvents } from './events.ts';
import { reusedGenerations } from './generations.ts';
import { lockOuts } from './lock-outs.ts';
import { lostWrites } from './lost-writes.ts';
import { overlaps } from './overlap.ts';
import { ignoredRevocations } from './revocations.ts';
import { missoldLicences } from './sales.ts';
import { mistakenPeople } from './sign-ins.ts';
import { groupBy, readTenures } from './tenures.ts';
import { misannouncedEvents } from './webhooks.ts';

const NO_RECORDS = {
  seat: [],
  pool: [],
  key: [],
  lock: [],
  job: [],
  events: [],
  sale: [],
  signIn: [],
  revocation: [],
  trust: [],
  attempt: [],
  webhook: [],
  trouble: [],
  stored: [],
};

/** These hold even when the database loses what it has acknowledged. */
const LASTING_RULES = {
  overlap: overlaps,
  'generation reused': reusedGenerations,
  'locked out': lockOuts,
  'stale attempt': staleAttempts,
  'no recovery': (_tenures, { trouble }) => trouble.map(({ detail }) => detail),
};

const RULES_UNTIL_LOSS = {
  'write lost': lostWrites,
  'revocation ignored': ignoredRevocations,
  'event miscounted': miscountedEvents,
  'event misannounced': misannouncedEvents,
  'licence missold': missoldLicences,
  'person mistaken': mistakenPeople,
};

function judge(records, rules) {
  const byKind = { ...NO_RECORDS, ...Object.fromEntries(groupBy(records, ({ kind }) => kind)) };
  const stored = Object.fromEntries(groupBy(byKind.stored, ({ table }) => table));
  const tenures = readTenures(records);
  const findings = Object.entries(rules).flatMap(([rule, find]) =>
    [...find(tenures, byKind, stored)].map((detail) => ({ rule, detail })),
  );
  return { tenures, findings };
}

export function check(history) {
  const records = inMachineTime(history);
  const lossAt = records.findIndex(({ kind }) => kind === 'loss');
  const untilLoss = judge(lossAt < 0 ? records : records.slice(0, lossAt), RULES_UNTIL_LOSS).findings;
  const { tenures, findings } = judge(records, LASTING_RULES);
  const expired = tenures.granted.filter(({ letGo, deadline, next }) => next && letGo > deadline);
  return { findings: [...findings, ...untilLoss], expired };
}
