/** Random plans, and how each becomes a command that makes sense in the lab as it then is. */
import fc from 'fast-check';
import { LIMIT } from './lab-model.ts';

export const USERS = ['alice', 'bob', 'carol', 'admin'];
const KEYS = ['open/x/1', 'open/x/in/2', 'timed/y/1', 'timed/y/2'];
const PREFIXES = ['open/x/', 'open/x/in/', 'timed/y/'];
// Time moves in steps of 20 s. Leases end exactly on a step, and waits midway between two.
const TTLS = [20, 40, 80, LIMIT, LIMIT + 20];
const WAITS = [50, 3610, 3610];

const WEIGHTS = {
  acquire: 5,
  wait: 5,
  poll: 6,
  release: 5,
  renew: 2,
  force: 3,
  register: 2,
  unregister: 1,
  swap: 1,
  assign: 1,
  cancel: 1,
  checkIn: 4,
  advance: 2,
  submit: 4,
  dispatch: 3,
  finish: 1,
};

const die = fc.noBias(fc.nat(59));
const plan = fc.record({
  kind: fc.oneof(...Object.entries(WEIGHTS).map(([kind, weight]) => ({ weight, arbitrary: fc.constant(kind) }))),
  keys: fc.noBias(fc.shuffledSubarray(KEYS, { minLength: 1, maxLength: 2 })),
  user: fc.constantFrom(...USERS),
  dice: fc.tuple(die, die, die),
  server: fc.nat(1),
});

/** The plans of one round are sent at the same moment. */
export const scenario = fc.array(fc.array(plan, { minLength: 1, maxLength: 3 }), { maxLength: 60, size: 'max' });

const pick = (items, roll) => items[roll % items.length];

export function commandFor(lab, name, { kind, keys, user, dice: [roll, other, odds] }) {
  // Most plans are carried out by someone who has the right to, and the rest by anyone.
  const rightful = odds % 4 > 0;
  const anyRun = lab.runs[pick(Object.keys(lab.runs), other)];
  const key = (rightful && pick(Object.keys(lab.held), roll)) || keys[0];
  const holder = (rightful && lab.runs[lab.held[key]?.run]) || anyRun;
  const prefix = pick(PREFIXES, roll);
  const ownerOf = (subject) => Object.entries(lab.owners).find(([each]) => subject.startsWith(each))?.[1];
  const job = (status) =>
    pick(
      Object.values(lab.jobs).filter((each) => each.status === status),
      roll,
    )?.name;
  const run = (as, requests, more = {}) => ({ kind: 'run', name, user: as, requests, ...more });
  const follow = (...requests) =>
    holder && run(odds === 0 ? user : holder.user, requests, { predecessor: holder.name });

  switch (kind) {
    case 'acquire':
    case 'wait': {
      const timed = keys.every((each) => each.startsWith('timed/'));
      const request = { op: 'acquire', keys, ttl_seconds: timed || roll < 4 ? pick(TTLS, roll) : undefined };
      const predecessor = rightful ? undefined : anyRun;
      const wait = kind === 'wait' ? pick(WAITS, other) : undefined;
      return run(predecessor?.user ?? user, [request], {
        predecessor: predecessor?.name,
        wait,
        priority: pick([0, 0, 0, 0, 1, 1, 2], odds),
      });
    }
    case 'release':
      return follow({ op: 'release', keys: [key] });
    case 'renew':
      return follow({ op: 'renew', keys: [key], ttl_seconds: pick(TTLS, other) });
    case 'swap':
      return follow({ op: 'release', keys: [key] }, { op: 'acquire', keys });
    case 'force': {
      const expected_run = [undefined, holder?.name, anyRun?.name][other % 3];
      return run(rightful ? (ownerOf(key) ?? 'admin') : user, [
        { op: 'force_release', keys: [key], reason: 'hung', expected_run },
      ]);
    }
    case 'register':
      return run(user, [{ op: 'register', prefix }]);
    case 'unregister':
      return run((rightful && ownerOf(prefix)) || user, [{ op: 'unregister', prefix }]);
    case 'assign':
      return { kind, prefix, owner: user };
    case 'poll':
    case 'cancel': {
      const target = (rightful && lab.runs[pick(lab.queue, roll)]) || anyRun;
      return target && { kind, run: target.name, user: kind === 'poll' || other % 3 > 0 ? target.user : user };
    }
    case 'checkIn': {
      const stopping = other % 2 === 0 && lab.runs[pick(Object.values(lab.stops), roll)?.run];
      const target = stopping || holder;
      return target && { kind, run: target.name, user: target.user, stop: stopping || other % 5 === 0 ? 0 : 30 };
    }
    case 'advance':
      return { kind, seconds: pick([20, 20, 40], roll) };
    case 'submit':
      return holder && { kind, name, user: holder.user, run: holder.name, keys: [key] };
    default: {
      const chosen = job(kind === 'dispatch' ? 'queued' : 'running');
      return chosen && { kind, job: chosen };
    }
  }
}

/** The clock moves in a round of its own, and no job is moved twice in one. */
export function commandsFor(lab, round, plans) {
  const commands = plans.flatMap((each, index) => {
    const command = commandFor(lab, `n${round}.${index}`, each);
    return command ? [{ ...command, server: each.server }] : [];
  });
  const advance = commands.find(({ kind }) => kind === 'advance');
  return advance
    ? [advance]
    : commands.filter(({ job }, index) => !job || commands.findIndex((each) => each.job === job) === index);
}
