import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { startServer } from '../support/server.ts';
import { search } from './search.ts';
import { explain, promiseChecker } from './seats-checker.ts';
import { sellSeat } from './seats-driver.ts';
import { examples } from './seats-examples.ts';
import { newSeat, outcomes } from './seats-model.ts';
import { scenario, Traffic } from './seats-traffic.ts';

const WORTH_REACHING = [
  ...['ok', 'lease_stale', 'lease_revoked', 'lease_expired', 'lease_conflict'].map((end) => `acquire ${end}`),
  ...['transfer_target_mismatch', 'binding_limit_reached', 'invalid_request'].map((end) => `acquire ${end}`),
  ...['ok', 'lease_stale', 'lease_revoked', 'lease_expired'].map((end) => `heartbeat ${end}`),
  ...['invalid_token', 'authorization_inactive'].map((end) => `heartbeat ${end}`),
  ...['release released', 'release lease_stale', 'transfer transfer_ready', 'transfer transfer_pending'],
  ...['bind ok', 'bind binding_limit_reached', 'unbind ok', 'unbind binding_not_found', 'fence true', 'fence false'],
  ...['transfer transfer_limit_reached', 'unbind transfer_limit_reached'],
];

const mayChangeBindings = ({ request, answer }) => answer.data && ['acquire', 'bind', 'unbind'].includes(request.kind);

t.test('two servers on one database answer as the model does, in some serial order', async (t) => {
  const first = await startServer(t);
  const servers = [first, await startServer(t, { database: first.database })];
  const clock = await first.database.stopClock();

  async function play({ rounds, ...policy }, reached) {
    const { start, send } = await sellSeat(servers, clock, policy);
    const traffic = new Traffic(policy);
    const checkPromises = promiseChecker();
    let seats = [newSeat(start)];
    for (const [index, plan] of rounds.entries()) {
      const round = await Promise.all(
        traffic.nextRound(plan, seats[0]).map(async ({ request, server, jitterMs }) => {
          if (jitterMs > 0) await sleep(jitterMs);
          return send(server, request);
        }),
      );
      checkPromises(round);
      seats = explain(outcomes, seats, round);
      if (index % 4 === 0 || round.some(mayChangeBindings))
        seats = explain(outcomes, seats, [await send(index % 2, { kind: 'list' })]);
      traffic.learn(round);
      for (const { request, answer } of round) {
        reached.add(`${request.kind} ${answer.error ?? answer.data?.status ?? answer.data?.valid ?? 'ok'}`);
      }
    }
  }

  await search(t, scenario, play, { runs: 60, worthReaching: WORTH_REACHING, examples });
});
