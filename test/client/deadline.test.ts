import fc from 'fast-check';
import t from 'tap';
import {
  abandoned,
  answered,
  asked,
  DRIFT_SHARE,
  MARGIN_MS,
  observed,
  remainingMs,
  renewInMs,
  resumed,
  UNCONFIRMED,
  withdrawn,
} from '../../src/client/deadline.ts';

const DRIFT_MS = MARGIN_MS * DRIFT_SHARE;

const DAY_MS = 86_400_000;
const at = (monotonicMs, wallMs = monotonicMs) => ({ monotonicMs, wallMs });
const terms = (serverMs, expiresMs) => ({
  server_time: new Date(serverMs).toISOString(),
  expires_at: new Date(expiresMs).toISOString(),
  heartbeat_after_seconds: 30,
});
const proved = (lifeMs = 120_000) => answered(asked(UNCONFIRMED, at(0)), 1, terms(DAY_MS, DAY_MS + lifeMs));

t.test('a lease is counted from the start of its request, less the margin', async (t) => {
  t.equal(remainingMs(proved(), at(7000)), 113_000 - MARGIN_MS);
  t.equal(remainingMs(proved(), at(120_000 - MARGIN_MS - 1)), 1);
  t.equal(remainingMs(proved(), at(120_000 - MARGIN_MS)), 0);
  t.equal(renewInMs(proved(), at(7000)), 23_000);
});

t.test('a lease with less left than one interval is renewed before it ends', async (t) => {
  t.ok(renewInMs(proved(20_000), at(0)) < remainingMs(proved(20_000), at(0)));
});

t.test('sleep counts against a lease, and a clock that goes back voids it', async (t) => {
  t.equal(remainingMs(proved(), at(1000, 61_000)), 59_000 - MARGIN_MS);
  t.equal(remainingMs(proved(), at(1000, DAY_MS)), 0);
  t.equal(remainingMs(proved(), at(10_000, 5000)), 0);
  t.equal(remainingMs(proved(), at(10_000, 10_000 - DRIFT_MS)), 110_000 - MARGIN_MS, 'but drift does not');
});

const span = fc.oneof(...[1500, 40_000, 200_000, DAY_MS].map((max) => fc.integer({ min: 0, max })));
const event = (kind, fields = {}, weight = 1) => ({
  weight,
  arbitrary: fc.record({ kind: fc.constant(kind), ...fields }),
});
const which = { pick: fc.nat(5) };
const NETWORK = [
  event('ask', {}, 4),
  event('serve', { ...which, extend: fc.boolean() }, 4),
  event('deliver', which, 4),
  event('lose', which),
  event('run', { ms: fc.integer({ min: 0, max: 50_000 }) }, 3),
];
const TROUBLE = [
  event('sleep', { ms: span }),
  event('set', { ms: span.map((ms) => ms + DRIFT_MS + 1), sign: fc.constantFrom(1, -1) }),
  // Once in a history, drift makes the wall clock show too little of a sleep.
  event('sleep', { ms: span, hiddenMs: fc.integer({ min: 0, max: DRIFT_MS }) }),
  event('refuse'),
];
const histories = (events) => fc.array(fc.oneof(...events), { maxLength: 60, size: 'max' });

/** Plays a history against a server that keeps true time, and yields what each side believes after each event. */
function* play(history, wallErrorMs = 0) {
  let deadline = UNCONFIRMED;
  let [trueMs, monotonicMs, wallMs, expiresMs] = [0, 0, wallErrorMs, 0];
  let [lastAccepted, hidden] = [0, false];
  const [outbound, inbound] = [[], []];
  const take = (queue, pick) => queue.splice(pick % queue.length, 1)[0];

  for (const { kind, ms, sign, pick, extend, hiddenMs = 0 } of history) {
    const before = remainingMs(deadline, { monotonicMs, wallMs });
    let fresh;
    if (kind === 'run') [trueMs, monotonicMs, wallMs] = [trueMs + ms, monotonicMs + ms, wallMs + ms];
    if (kind === 'sleep') {
      [trueMs, wallMs] = [trueMs + ms, wallMs + ms - (hidden ? 0 : hiddenMs)];
      hidden ||= hiddenMs > 0;
    }
    if (kind === 'set') wallMs += sign * ms;
    if (kind === 'ask') {
      deadline = asked(deadline, { monotonicMs, wallMs });
      outbound.push({ request: deadline.latest, askedMs: trueMs });
    }
    if (kind === 'serve' && outbound.length > 0) {
      if (extend || expiresMs <= trueMs) expiresMs = trueMs + 120_000;
      inbound.push({ ...take(outbound, pick), servedMs: trueMs, expiresMs });
    }
    if (kind === 'lose' && inbound.length > 0) deadline = abandoned(deadline, take(inbound, pick).request);
    if (kind === 'refuse') [deadline, lastAccepted] = [withdrawn(deadline), deadline.latest];
    if (kind === 'deliver' && inbound.length > 0) {
      const answer = take(inbound, pick);
      deadline = answered(deadline, answer.request, terms(answer.servedMs, answer.expiresMs));
      if (answer.request > lastAccepted) [fresh, lastAccepted] = [answer, answer.request];
    }
    deadline = observed(deadline, { monotonicMs, wallMs });
    yield { kind, sign, before, fresh, trueMs, expiresMs, after: remainingMs(deadline, { monotonicMs, wallMs }) };
  }
}

function holds(name, events, check) {
  t.test(name, async (t) => {
    let trusted = 0;
    const property = fc.property(histories(events), (history) => {
      const steps = [...play(history)];
      trusted += steps.filter(({ after }) => after > 0).length;
      return check(steps, history);
    });
    const { failed, counterexample } = fc.check(property, { seed: 20270104, numRuns: 3000 });
    t.notOk(failed, 'it holds', { counterexample });
    t.ok(trusted > 3000, 'in histories that often have a lease to trust');
  });
}

const ANYTHING = [...NETWORK, ...TROUBLE];

holds('the client never trusts a lease for longer than the server keeps it', ANYTHING, (steps) =>
  steps.every(({ after, trueMs, expiresMs }) => after === 0 || trueMs + after <= expiresMs - (MARGIN_MS - DRIFT_MS)),
);

holds('nothing but an answer that has not been overtaken makes a deadline grow', ANYTHING, (steps) =>
  steps.every(({ before, after, fresh }) => fresh || after <= before),
);

holds('after a refusal or a clock set back, nothing is trusted', ANYTHING, (steps) =>
  steps.every(({ kind, sign, after }) => after === 0 || !(kind === 'refuse' || sign < 0)),
);

holds('how wrong the wall clock is makes no difference', ANYTHING, (steps, history) =>
  [DAY_MS, -DAY_MS].every((errorMs) => [...play(history, errorMs)].every(({ after }, i) => after === steps[i].after)),
);

holds('with sound clocks, an answer gives all that it proves', NETWORK, (steps) =>
  steps.every(
    ({ fresh, after, trueMs }) =>
      !fresh || after === Math.max(fresh.askedMs + (fresh.expiresMs - fresh.servedMs) - MARGIN_MS - trueMs, 0),
  ),
);

const loans = fc.record({
  windowMs: fc.integer({ min: 121_000, max: 365 * DAY_MS }),
  slowPpm: fc.integer({ min: 0, max: 100 }),
  // Each step takes a share of the loan. A clock that is set back while nothing runs goes to before the checkpoint.
  steps: fc.array(
    fc.record({
      kind: fc.constantFrom('run', 'sleep', 'quit', 'crash', 'run', 'quit', 'setBack', 'quitAndSetBack'),
      share: fc.double({ min: 0, max: 0.4, noNaN: true }),
    }),
    { maxLength: 20, size: 'max' },
  ),
});

/** Plays a loan that never hears from the server again. `edit` may change a checkpoint before the next run reads it. */
function* playLoan({ windowMs, slowPpm, steps }, edit = (saved) => saved) {
  const granted = { ...terms(0, windowMs), askedWallMs: 0 };
  let deadline = answered(asked(UNCONFIRMED, at(0)), 1, granted);
  let [trueMs, monotonicMs, wallMs] = [0, 0, 0];
  const left = () => remainingMs(deadline, { monotonicMs, wallMs });
  let saved = { wallMs, leftMs: left() };
  for (const { kind, share } of steps) {
    const before = left();
    const ms = Math.round(share * windowMs);
    const countedMs = Math.ceil(ms * (1 - slowPpm / 1e6));
    if (kind.startsWith('quit')) saved = { wallMs, leftMs: before };
    const setBack = /setBack/i.test(kind);
    [trueMs, wallMs] = [trueMs + ms, setBack ? wallMs - ms - DRIFT_MS - 1 : wallMs + countedMs];
    if (kind === 'run') monotonicMs += countedMs;
    const restarts = /quit|crash/.test(kind);
    if (restarts) [monotonicMs, deadline] = [0, resumed(edit(saved), granted, at(0, wallMs))];
    deadline = observed(deadline, { monotonicMs, wallMs });
    if (restarts || left() === 0) saved = { wallMs, leftMs: left() };
    yield { setBack, before, after: left(), trueMs, wallMs };
  }
}

function holdsOfLoans(name, check, edit?) {
  t.test(name, async (t) => {
    let trusted = 0;
    const property = fc.property(loans, (loan) => {
      const steps = [...playLoan(loan, edit)];
      trusted += steps.filter(({ after }) => after > 0).length;
      return steps.every((step) => check(step, loan));
    });
    const { failed, counterexample } = fc.check(property, { seed: 20270104, numRuns: 2000 });
    t.notOk(failed, 'it holds', { counterexample });
    t.ok(trusted > 2000, 'in histories that often have a loan to trust');
  });
}

holdsOfLoans(
  'across restarts and on a slow clock, a loan is never trusted past its end',
  ({ after, trueMs }, { windowMs, slowPpm }) => after === 0 || trueMs + after / (1 - slowPpm / 1e6) < windowMs,
);

holdsOfLoans('a restart never makes a loan longer', ({ before, after }) => after <= before);

holdsOfLoans(
  'a clock set back, in a run or between two, ends the trust',
  ({ setBack, after }) => !setBack || after === 0,
);

holdsOfLoans(
  'an edited checkpoint gives no time outside the signed window',
  ({ after, wallMs }, { windowMs }) => after === 0 || (wallMs >= 0 && wallMs + after < windowMs),
  () => ({ wallMs: -DAY_MS, leftMs: 9999 * DAY_MS }),
);
