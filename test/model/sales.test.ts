import fc from 'fast-check';
import t from 'tap';
import { startServer } from '../support/server.ts';
import { CODES, PRODUCTS, salesMaker, USERS } from './sales-driver.ts';
import { NO_SALES, outcomes } from './sales-model.ts';
import { search } from './search.ts';
import { explain } from './seats-checker.ts';

const WORTH_REACHING = [
  ...['import ok', 'import invalid_request', 'trial ok', 'trial trial_already_used'],
  ...['activate ok', 'activate code_not_found', 'activate code_already_used'],
  ...['extend ok', 'extend invalid_request', 'prove ok', 'prove authorization_inactive', 'offer ok', 'rotate ok'],
];

const [user, product] = [USERS, PRODUCTS].map((names) => fc.constantFrom(...names));
const device = fc.constantFrom('the-first-device-0000', 'the-second-device-000');
const seldom = fc.constantFrom(false, false, false, false, true);
const codes = fc.shuffledSubarray(CODES, { minLength: 1, maxLength: 4 });

const imports = fc.record({ kind: fc.constant('import'), product, codes, spoiled: seldom, dryRun: seldom });
const trials = fc.record({ kind: fc.constant('trial'), user, product, device });
const activationsOf = (code) => fc.record({ kind: fc.constant('activate'), user, code });
const race = (requests) => fc.array(requests, { minLength: 2, maxLength: 5 });
const anyCode = fc.constantFrom(...CODES);
const offers = fc.record({ kind: fc.constant('offer'), product, features: fc.shuffledSubarray(['raw', 'batch']) });
const about = (kind, which, fields = {}) =>
  fc.record({ kind: fc.constant(kind), which: fc.constant(which), ...fields });
const proofsOf = (which) => about('prove', which, { nonce: fc.uuid(), pinned: fc.boolean() });
const extensionsOf = (which) => about('extend', which, { days: fc.integer({ min: 1, max: 30 }) });
const rotation = { kind: 'rotate' };
const round = fc.oneof(
  fc.nat(3).chain((which) => race(fc.oneof(extensionsOf(which), proofsOf(which), offers, trials))),
  fc.nat(3).chain((which) => race(fc.oneof(extensionsOf(which), proofsOf(which), about('cancel', which)))),
  fc.nat(3).chain((which) => race(proofsOf(which)).map((proofs) => [rotation, ...proofs])),
  fc.nat(3).chain((which) => race(about('cancel', which))),
  race(imports),
  race(trials),
  anyCode.chain((code) => race(activationsOf(fc.constant(code)))),
  race(fc.oneof(imports, trials, activationsOf(anyCode))),
);

/** `which` counts round the authorizations that exist. While there are none, such a request is dropped. */
function aim({ which, ...request }, { authorizations }) {
  if (which === undefined) return request;
  const ids = Object.keys(authorizations).sort();
  const id = ids[which % ids.length];
  return id ? { ...request, id, user: authorizations[id].user } : [];
}

t.test('two servers import, sell, extend, prove and announce as the model does, in some serial order', async (t) => {
  const first = await startServer(t, { workers: false });
  await first.database.stopClock();
  const makeSales = await salesMaker([first, await startServer(t, { database: first.database, workers: false })]);

  async function play(rounds, reached) {
    const send = await makeSales();
    let states = [NO_SALES];
    for (const plans of rounds) {
      const requests = plans.flatMap((plan) => aim(plan, states[0]));
      // Every request comes from one address, which would soon have used up its wrong guesses.
      await first.database.sql('delete from failed_guesses');
      const exchanges = await Promise.all(requests.map((request, index) => send(index % 2, request)));
      states = explain(outcomes, states, exchanges);
      for (const { request, answer } of exchanges) reached.add(`${request.kind} ${answer.error ?? 'ok'}`);
    }
    explain(outcomes, states, [await send(0, { kind: 'list' })]);
  }

  await search(t, fc.array(round, { minLength: 12, maxLength: 16 }), play, {
    runs: 15,
    worthReaching: WORTH_REACHING,
  });
});
