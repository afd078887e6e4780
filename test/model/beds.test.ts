import { deepStrictEqual, strictEqual } from 'node:assert';
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import t from 'tap';
import { until } from '../support/until.ts';
import { beginScenario, openTwoServers } from './beds-driver.ts';
import { BEDS, newLab, perform, SELECTORS, sight } from './beds-model.ts';
import { search } from './search.ts';

const WEIGHTS = {
  acquire: 4,
  queue: 4,
  nest: 2,
  cancel: 1,
  choose: 3,
  match: 5,
  mine: 1,
  release: 4,
  force: 2,
  report: 2,
  maintain: 2,
  checkIn: 4,
  finish: 6,
  advance: 2,
};
const WORTH_REACHING = [
  ...['granted', 'held', 'closed', 'cleaning'].map((answer) => `acquire ${answer}`),
  ...['cleanup-succeeded', 'cleanup-failed', 'check-succeeded', 'check-failed'].map((answer) => `finish ${answer}`),
  ...[
    'match granted',
    'match unavailable',
    'match bed_not_found',
    'mine holds',
    'choose granted',
    'choose unavailable',
    'force job_unfinished',
    'report done',
    'report not_holder',
    'reclaimed',
    'queue waiting',
    'queue priority_too_high',
    'nest granted',
    'nest would_deadlock',
    'cancel done',
    'release held',
    'acquire draining',
  ],
];

const oneOf = (...values) => fc.noBias(fc.constantFrom(...values));
const plan = fc.record({
  kind: fc.oneof(...Object.entries(WEIGHTS).map(([kind, weight]) => ({ weight, arbitrary: fc.constant(kind) }))),
  user: oneOf('alice', 'bob', 'carol', 'admin'),
  bed: oneOf(...Object.keys(BEDS)),
  board: oneOf('pi', 'imx'),
  selectors: fc.array(oneOf(...Object.keys(SELECTORS)), { minLength: 1, maxLength: 2 }),
  agrees: oneOf(true, true, false),
  priority: oneOf(0, 0, 1, 2),
  stop: oneOf(0, 30, 70),
  stillRunning: oneOf(false, false, true),
  begin: oneOf(true, false, false),
  ending: oneOf('succeeded', 'succeeded', 'succeeded', 'failed', 'disposed'),
  seconds: oneOf(20, 40, 60),
  rightful: oneOf(true, true, true, false),
  server: fc.nat(1),
});

/** Most plans are turned to a bed on which they make sense, and are carried out by its holder. */
function commandFor(lab, name, { rightful, ...command }) {
  // An owner's wait for a quarantined bed would race with its check.
  if (command.kind === 'queue') return { ...command, name, user: rightful ? 'bob' : 'carol' };
  const holder = (bed) => bed.holder;
  const user = (bed) => bed.holder ?? bed.stopping;
  const actorOn = {
    finish: (bed) => bed.job && command,
    checkIn: user,
    nest: holder,
    cancel: holder,
    release: rightful && holder,
    report: rightful && user,
  }[command.kind];
  if (!actorOn) return { ...command, name };
  const bed = [command.bed, ...Object.keys(BEDS)].find((each) => actorOn(lab.beds[each]));
  if (!bed) return undefined;
  const { run, lineage, ...actor } = actorOn(lab.beds[bed]);
  return { ...command, name, bed: command.kind === 'nest' ? command.bed : bed, user: actor.user, run, lineage };
}

const scripted = (plans) =>
  plans.map((each) => ({ user: 'bob', ending: 'succeeded', agrees: true, rightful: true, server: 0, ...each }));

/** Chance seldom finds every bed free, and then asks with selectors that overlap. */
const OVERLAPPING = scripted([
  { kind: 'finish', bed: 'a' },
  { kind: 'finish', bed: 'd' },
  { kind: 'match', selectors: ['board in (pi,imx)', 'board=pi,rev notin (2,3)'] },
  { kind: 'match', selectors: ['rev!=2'], user: 'carol' },
  { kind: 'match', selectors: ['rev>1', 'rev>1', 'rev>1'] },
  { kind: 'mine' },
  { kind: 'advance', seconds: 60 },
]);

/** Nor does a waiter grow old by chance. This one is overtaken once, and then no more. */
const AGEING = scripted([
  { kind: 'acquire', bed: 'b' },
  { kind: 'queue', bed: 'b', priority: 0 },
  { kind: 'advance', seconds: 1800 },
  ...[1, 2].map((priority) => ({ kind: 'queue', bed: 'b', priority })),
  ...[1, 2].flatMap(() => [
    { kind: 'release', bed: 'b' },
    { kind: 'finish', bed: 'b' },
  ]),
]);

/** A command that is evicted, which keeps back its bed's clean-up or next holder, and one that is reclaimed. */
const EVICTIONS = scripted([
  ...['b', 'c'].flatMap((bed) => [
    { kind: 'acquire', bed },
    { kind: 'checkIn', bed, stop: 70 },
    { kind: 'release', bed },
    { kind: 'force', bed, user: 'alice' },
    { kind: 'acquire', bed },
    { kind: 'checkIn', bed, stop: 0 },
  ]),
  { kind: 'acquire', bed: 'c' },
  { kind: 'checkIn', bed: 'c', stop: 70 },
  { kind: 'advance', seconds: 60 },
]);

const holders = (lab) => Object.values(lab.beds).filter(({ holder }) => holder).length;

t.test('two servers clean, check, quarantine and reclaim beds as the model does', async (t) => {
  const servers = await openTwoServers(t);

  async function play(plans, reached) {
    const { send, look } = await beginScenario(servers);
    const lab = newLab();
    async function settled() {
      await until(async () => isDeepStrictEqual(await look(), sight(lab)), 10_000).catch(async () =>
        deepStrictEqual(await look(), sight(lab)),
      );
    }
    await settled();
    for (const [index, each] of plans.entries()) {
      const command = commandFor(lab, `n${index}`, each);
      if (!command) continue;
      const before = holders(lab);
      const answer = await send(command);
      strictEqual(answer, perform(lab, command), JSON.stringify(command));
      await settled();
      reached.add(`${command.kind} ${answer.split(' ')[0]}`);
      if (command.kind === 'advance' && holders(lab) < before) reached.add('reclaimed');
    }
  }

  await search(t, fc.array(plan, { minLength: 40, maxLength: 80, size: 'max' }), play, {
    runs: 8,
    examples: [[OVERLAPPING], [AGEING], [EVICTIONS]],
    worthReaching: WORTH_REACHING,
  });
  t.same((await servers.verify()).mismatches, []);
});
