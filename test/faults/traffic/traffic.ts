/** Sets every kind of client to work. */
import { setTimeout as sleep } from 'node:timers/promises';
import { randomFor } from '../random.ts';
import { Caller } from './caller.ts';
import { labRuns, licensedPrograms } from './clients.ts';
import { startEndpoint } from './endpoint.ts';
import { batchTraffic, fetchTraffic } from './events.ts';
import { startExecutor } from './executor.ts';
import { disposeOfDoubtfulJobs, keyTraffic } from './keys.ts';
import { lockTraffic } from './locks.ts';
import { revocationTraffic } from './revocations.ts';
import { saleTraffic } from './sales.ts';
import { seatTraffic } from './seats.ts';
import { signInTraffic } from './sign-ins.ts';
import { stock } from './stock.ts';

/** `seatActors` and `pauseMs`, which each of them rests between leases, set how hard the servers are driven. */
export async function startTraffic(scope, rig, history, { seed, seatActors, pauseMs }) {
  let stopper = new AbortController();
  scope.teardown(() => stopper.abort());
  const traffic = { history, stopping: stopper.signal };
  const { shop, driven, pool, programs, probed, member, feeds, proofKeys } = await stock(rig.admin, seatActors);
  history.add({ kind: 'pool', pool: pool.pool_id, seats: pool.seats });
  // The probe repeats one transfer, and keeps no record of it.
  history.add({ kind: 'seat', op: 'transfer', lease: probed.seats[0], outcome: 'unknown', early: true });
  await startEndpoint(scope, rig, traffic, randomFor(seed, 'endpoint'));
  const signIn = await signInTraffic(scope, rig, history);
  const licensed = licensedPrograms(rig, history, { ...programs, lockToken: member.token }, proofKeys);
  await Promise.all([startExecutor(scope, rig, history), ...[rig.gateway, ...licensed].map((each) => each.start())]);

  const actors = (name, count, life, restMs = 0) =>
    Array.from({ length: count }, async (_, n) => {
      const random = randomFor(seed, `${name} ${n}`);
      const caller = new Caller(rig.servers, random);
      while (!traffic.stopping.aborted) {
        await life(caller, random).catch((error) => history.trouble(`The ${name} traffic failed: ${error.stack}`));
        if (restMs) await sleep(restMs);
      }
      caller.close();
    });
  /** This goes on through the lagging failover too. */
  const leaseActors = () => [
    ...actors('seat', seatActors, seatTraffic(traffic, driven, pool), pauseMs),
    ...actors('lock', seatActors / 3, lockTraffic(traffic, member, seatActors / 6), pauseMs),
    // An admin may force a release of any key.
    ...actors('key', 4, keyTraffic(traffic, rig.admin)),
    ...actors('admin', 1, () => disposeOfDoubtfulJobs(rig).catch(() => sleep(500))),
  ];
  const { runs, ended } = labRuns(rig, traffic, member);
  const working = [
    ended,
    ...leaseActors(),
    ...actors('revocation', 2, revocationTraffic(traffic, rig, shop), 200),
    ...actors('batch', 2, batchTraffic(traffic, feeds)),
    ...actors('fetch', 2, fetchTraffic(traffic, rig.gateway, feeds)),
    ...actors('sale', 2, saleTraffic(traffic, rig.admin, driven), 400),
    ...actors('sign-in', 3, signIn, 600),
  ];

  async function stop() {
    stopper.abort();
    await Promise.all([...working, ...licensed.map((each) => each.kill())]);
  }

  async function resumeLeases() {
    stopper = new AbortController();
    traffic.stopping = stopper.signal;
    working.push(labRuns(rig, traffic, member).ended, ...leaseActors());
    await Promise.all(licensed.map((each) => each.start()));
  }
  return { licensed, runs, probed, member, stop, resumeLeases };
}
