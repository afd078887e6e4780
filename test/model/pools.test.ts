import t from 'tap';
import { startServer } from '../support/server.ts';
import { poolMaker } from './pools-driver.ts';
import { newPool, outcomes } from './pools-model.ts';
import { SEATS, scenario, Traffic } from './pools-traffic.ts';
import { search } from './search.ts';
import { explain, promiseChecker } from './seats-checker.ts';

const RENEWAL_ENDS = ['ok', 'lease_stale', 'lease_revoked', 'lease_expired', 'authorization_inactive'];
const WORTH_REACHING = [
  ...[...RENEWAL_ENDS, 'lease_conflict', 'pool_not_found', 'invalid_request'].map((end) => `acquire ${end}`),
  ...[...RENEWAL_ENDS, 'authorization_not_found'].map((end) => `heartbeat ${end}`),
  ...['release released', 'release lease_stale', 'fence true', 'fence false'],
  ...['transfer', 'acquireSeat'].map((kind) => `${kind} unsupported_authorization_type`),
];

t.test('two servers share out a pool as the model does, in some serial order', async (t) => {
  const first = await startServer(t, { workers: false });
  const servers = [first, await startServer(t, { database: first.database, workers: false })];
  const clock = await first.database.stopClock();
  const makePool = await poolMaker(servers, clock);

  async function play(rounds, reached) {
    const { send, seatIds } = await makePool(SEATS);
    const traffic = new Traffic();
    const promiseCheckers = seatIds.map((seat) => [seat, promiseChecker()]);
    let pools = [newPool(Date.parse(await clock.now()), seatIds)];
    for (const [index, plan] of rounds.entries()) {
      if (plan.tickMs) pools = explain(outcomes, pools, [await send(0, traffic.tick(plan, pools[0]))]);
      const round = await Promise.all(traffic.nextRound(plan).map(([server, request]) => send(server, request)));
      for (const [seat, check] of promiseCheckers)
        check(round.filter(({ request, answer }) => (answer.data?.authorization_id ?? request.seat) === seat));
      pools = explain(outcomes, pools, round);
      if (index % 4 === 0 || pools.length > 1)
        pools = explain(outcomes, pools, [await send(index % 2, { kind: 'list' })]);
      traffic.learn(round);
      for (const { request, answer } of round)
        reached.add(`${request.kind} ${answer.error ?? answer.data?.status ?? answer.data?.valid ?? 'ok'}`);
    }
  }

  await search(t, scenario, play, { runs: 20, worthReaching: WORTH_REACHING });
});
