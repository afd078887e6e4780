import fc from 'fast-check';
import t from 'tap';
import { startServer } from '../support/server.ts';
import { orderMaker, PRODUCTS, USERS } from './orders-driver.ts';
import { NO_ORDER, outcomes } from './orders-model.ts';
import { search } from './search.ts';
import { explain } from './seats-checker.ts';

const WORTH_REACHING = [
  ...['run ok', 'run authorization_inactive', 'run version_not_covered'],
  ...['key ok', 'key invalid_grant', 'state ok', 'refund ok', 'change ok'],
  ...['activate ok', 'activate code_not_found', 'activate code_already_used'],
];

const [user, product] = [USERS, PRODUCTS].map((names) => fc.constantFrom(...names));
const status = fc.constantFrom('active', 'active', 'active', 'active', 'active', 'disabled', 'cancelled', 'refunded');
const end = fc.constantFrom(null, 1, 2, 4);
const request = (kind, fields) => fc.record({ kind: fc.constant(kind), ...fields });

const item = fc.record({
  id: fc.constantFrom('a', 'a', 'b'),
  product,
  quantity: fc.constantFrom(0, 1, 2, 2, 3),
  status,
  end,
  updates: fc.constantFrom(null, null, 2),
});
const items = fc.uniqueArray(item, { selector: ({ id }) => id, minLength: 1, maxLength: 2 });
const statements = request('state', { lead: fc.integer({ min: -2, max: 2 }), items });
const activations = request('activate', { which: fc.nat(5), user });
const changes = request('change', {
  which: fc.nat(5),
  changes: fc.record({ status, product, end, owner: user }, { requiredKeys: [] }),
});
const refunds = request('refund', { lift: fc.constantFrom(true, true, false) });
const any = fc.oneof(
  statements,
  statements,
  activations,
  activations,
  request('key', { which: fc.nat(5) }),
  changes,
  refunds,
);
const runs = request('run', { which: fc.nat(5), user, built: fc.constantFrom(undefined, 1, 3) });
const race = fc.array(any, { minLength: 1, maxLength: 4 });
const round = fc.oneof(race, race, race, fc.tuple(runs), fc.tuple(runs), fc.tuple(request('wait', {})));

/** A version lies near the round's number, and `which` counts round the codes that the request can be about. */
function aim({ which, lead, ...request }, order, number) {
  if (lead !== undefined) return { ...request, version: Math.max(number + lead, 0) };
  if (which === undefined) return request;
  const fitting = Object.entries(order.items).flatMap(([item, { codes }]) =>
    codes.flatMap(({ owner }, code) =>
      ['change', 'run'].includes(request.kind) && owner === null ? [] : { item, code },
    ),
  );
  return fitting.length > 0 ? { ...request, ...fitting[which % fitting.length] } : [];
}

/** Random traffic seldom runs a later build on a licence that is otherwise in order. */
const laterBuild = [
  {
    kind: 'state',
    lead: 1,
    items: [{ id: 'a', product: PRODUCTS[0], quantity: 1, status: 'active', end: null, updates: 2 }],
  },
  { kind: 'activate', which: 0, user: USERS[0] },
  ...[1, 3].map((built) => ({ kind: 'run', which: 0, user: USERS[0], built })),
].map((plan) => [plan]);

t.test("two servers live an order's life as the model does, in some serial order", async (t) => {
  const first = await startServer(t, { workers: false });
  const clock = await first.database.stopClock();
  const makeOrder = await orderMaker(
    [first, await startServer(t, { database: first.database, workers: false })],
    clock,
  );

  async function play(rounds, reached) {
    const send = await makeOrder();
    let states = [NO_ORDER];
    for (const [number, plans] of rounds.entries()) {
      const requests = plans.flatMap((plan) => aim(plan, states[0], number));
      // Every request comes from one address, which would soon have used up its wrong guesses.
      await first.database.sql('delete from failed_guesses');
      const exchanges = await Promise.all(requests.map((request, index) => send(index % 2, request)));
      states = explain(outcomes, explain(outcomes, states, exchanges), [await send(0, { kind: 'list' })]);
      for (const { request, answer } of exchanges) reached.add(`${request.kind} ${answer.error ?? 'ok'}`);
    }
  }

  await search(t, fc.array(round, { minLength: 20, maxLength: 28 }), play, {
    runs: 11,
    worthReaching: WORTH_REACHING,
    examples: [[laterBuild]],
  });
});
