import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import t from 'tap';
import { startServer } from '../support/server.ts';
import { search } from './search.ts';
import { explain } from './seats-checker.ts';
import { CLAIMS, SUBJECTS, signInMaker } from './sign-in-driver.ts';
import { NOBODY, outcomes, PROVIDERS } from './sign-in-model.ts';

const WORTH_REACHING = [
  ...['ok', 'not offered', 'no account', 'disabled'].map((end) => `arrive ${end}`),
  ...['ok', 'signed out', "another's", 'one only'].map((end) => `link ${end}`),
  ...['unlink ok', 'setUser ok'],
];

const oneOf = fc.constantFrom;
const person = fc.record({ provider: oneOf(...PROVIDERS), subject: oneOf(...SUBJECTS) });
const request = (kind, fields = {}) => fc.record({ kind: fc.constant(kind), ...fields });
const changes = oneOf(
  ...[{ disabled: true }, { allow_signup: false }],
  ...Array(2).fill({ disabled: false, allow_signup: true }),
);
// A sign-in takes many requests and an admin's change only one, which has to wait if it is to fall in the middle.
const delayMs = fc.nat(80);
const anyRequest = fc.oneof(
  { weight: 5, arbitrary: request('arrive') },
  { weight: 5, arbitrary: request('link') },
  { weight: 2, arbitrary: request('unlink', { delayMs }) },
  { weight: 2, arbitrary: request('setUser', { delayMs, disabled: fc.boolean() }) },
  { weight: 1, arbitrary: request('setProvider', { delayMs, changes }) },
);
const race = (people) =>
  fc.array(
    fc.tuple(anyRequest, people).map(([what, who]) => ({ ...what, ...who })),
    { minLength: 2, maxLength: 3 },
  );
const round = fc.record({
  name: oneOf(...Object.keys(CLAIMS)),
  requests: fc.oneof(
    race(person),
    person.chain((one) => race(fc.constant(one))),
  ),
});

const step = (kind, provider, subject, more?) => ({
  name: 'designer',
  requests: [{ kind, provider, subject, ...more }],
});
/** One request at a time, so that the rarer refusals are reached whichever way the races go. */
const EVERY_REFUSAL = [
  step('arrive', 'globex', '17'),
  step('arrive', 'acme', '17'),
  step('link', 'globex', '17'),
  step('link', 'globex', '18'),
  step('link', 'acme', '18'),
  step('setUser', 'globex', '18', { disabled: true }),
  step('arrive', 'acme', '17'),
  step('link', 'acme', '18'),
  step('setProvider', 'acme', '', { changes: { allow_signup: false } }),
  step('unlink', 'acme', '17'),
  step('arrive', 'acme', '17'),
  step('setProvider', 'globex', '', { changes: { disabled: true } }),
  step('arrive', 'globex', '17'),
];

t.test('two servers tell who a person at a provider is as the model does, in some serial order', async (t) => {
  const first = await startServer(t, { workers: false });
  const env = { LEASEHOLD_PUBLIC_URL: first.url };
  const begin = await signInMaker(t, [first, await startServer(t, { database: first.database, env, workers: false })]);

  async function play(rounds, reached) {
    const send = await begin();
    let worlds = [NOBODY];
    for (const { name, requests } of rounds) {
      worlds = explain(outcomes, worlds, [await send(0, { kind: 'rename', name })]);
      const exchanges = await Promise.all(
        requests.map(({ delayMs = 0, ...each }, browser) =>
          sleep(delayMs).then(() => send(browser % 2, { ...each, browser })),
        ),
      );
      worlds = explain(outcomes, explain(outcomes, worlds, exchanges), [await send(0, { kind: 'look' })]);
      for (const { request, answer } of exchanges) reached.add(`${request.kind} ${answer}`);
    }
  }

  await search(t, fc.array(round, { minLength: 10, maxLength: 12 }), play, {
    runs: 7,
    worthReaching: WORTH_REACHING,
    examples: [[EVERY_REFUSAL]],
  });
});
