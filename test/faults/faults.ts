/**
 * What is done to the system. The faults of one lane come one at a time, in a seeded order, and the lanes run side by
 * side, so a worker may be killed in the middle of a failover.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../support/until.ts';
import { awaitServers } from './recovery.ts';
import { PATIENCE_MS } from './rig/program.ts';
import { asksToCommit, strikeNext } from './rig/proxy.ts';

/** Long enough for PostgreSQL to end a frozen process's transactions. */
const FREEZE_MS = 4500;
/** Far enough apart for the checker to tell them from one another, and from time that passes. */
const STEPS_SECONDS = [30 * 60, 6 * 3600];

async function kill(program) {
  await program.kill();
  await program.start();
}

/** Strikes each open connection at its next commit, for half a second and until `strike` has reported a hit. */
async function strikeCommits(proxy, strike) {
  const struck = new Set();
  let hits = 0;
  proxy.intercept = (link, bytes) => {
    if (struck.has(link) || !asksToCommit(bytes)) return false;
    struck.add(link);
    strike(link, bytes, () => hits++);
    return true;
  };
  await sleep(500);
  await until(() => hits > 0, PATIENCE_MS);
  proxy.intercept = undefined;
}

function coreFaults({ servers, postgres }, history, { hangMs, wrongClockMs }, recover) {
  const { proxy } = postgres;
  function setClock(seconds) {
    history.add({ kind: 'clock', offsetMs: seconds * 1000, sent: Date.now() });
    postgres.setClock(seconds);
  }
  const stepClock = (direction) => async (random) => {
    setClock(direction * random.pick(STEPS_SECONDS));
    // Locks that an earlier fault left may put the correction off until after this pause.
    await sleep(wrongClockMs);
    await recover().finally(() => setClock(0));
  };
  return {
    'kill a server': (random) => kill(random.pick(servers)),
    'freeze a server': (random) => random.pick(servers).freeze(() => sleep(FREEZE_MS)),
    async 'restart the servers in turn'() {
      for (const server of servers) {
        const code = await server.stop();
        if (code !== 0) history.trouble(`${server.name} answered SIGTERM with ${code}`);
        await server.start();
      }
    },
    async 'crash PostgreSQL'() {
      await postgres.primary.crash('SIGKILL');
      await postgres.primary.start();
    },
    'fail over to the standby': () => postgres.failOver(),
    "set PostgreSQL's clock ahead, and right again": stepClock(1),
    "set PostgreSQL's clock back, and right again": stepClock(-1),
    'cut connections before COMMIT': () => strikeCommits(proxy, (link, bytes, hit) => hit(link.cutBeforeCommit(bytes))),
    'cut connections after COMMIT': () => strikeCommits(proxy, (link, bytes, hit) => link.cutAfterCommit(bytes, hit)),
    /** One that holds locks, and any three others. */
    async 'hang connections'(random) {
      const hang = (link) => {
        link.hang();
        setTimeout(() => link.cut(), hangMs).unref();
      };
      await strikeNext(proxy, asksToCommit, hang);
      random
        .shuffled([...proxy.links])
        .slice(0, 3)
        .forEach(hang);
    },
  };
}

function sideFaults({ workers, redis, gateway }, { runs }, { workerFreezeMs }) {
  return {
    'kill a worker': (random) => kill(random.pick(workers)),
    'freeze a worker': (random, pause) => random.pick(workers).freeze(() => pause(workerFreezeMs)),
    'kill the gateway': () => kill(gateway),
    async 'lose Redis'() {
      await redis.freeze(() => sleep(1000).then(() => redis.kill()));
      await sleep(1000);
      await redis.start();
    },
    'kill leasehold run': (random) => random.pick(runs).kill(),
    'freeze leasehold run': (random) => random.pick(runs).freeze(() => sleep(2000)),
  };
}

function programFaults({ licensed }, { programFreezeMs }) {
  return {
    'kill a licensed program': (random) => kill(random.pick(licensed)),
    'freeze a licensed program': (random, pause) => random.pick(licensed).freeze(() => pause(programFreezeMs)),
  };
}

export const isChosen = (name, only = ['']) => only.some((text) => name.includes(text));

/** With `only`, the lanes keep the faults whose names hold one of those texts. */
export function faultLanes(rig, traffic, history, pace, only) {
  const chosen = (faults) => Object.fromEntries(Object.entries(faults).filter(([name]) => isChosen(name, only)));
  const recover = () => awaitServers(rig, traffic);
  const lanes = [
    { faults: coreFaults(rig, history, pace, recover), recover, restMs: pace.restMs },
    { faults: sideFaults(rig, traffic, pace), restMs: 2 * pace.restMs },
    { faults: programFaults(traffic, pace), restMs: 2 * pace.restMs },
  ];
  return lanes
    .map((lane) => ({ ...lane, faults: chosen(lane.faults) }))
    .filter(({ faults }) => Object.keys(faults).length > 0);
}

/** Injects each of the lane's faults once, and goes on until `isDone()`. */
export async function runLane({ faults, recover = () => {}, restMs }, random, history, isDone) {
  let round = 0;
  const isOver = () => round > 0 && isDone();
  const pause = (ms) => {
    const endsAt = Date.now() + ms;
    return until(() => Date.now() >= endsAt || isOver(), Infinity);
  };
  for (; ; round++) {
    for (const name of random.shuffled(Object.keys(faults))) {
      await pause(restMs);
      if (isOver()) return;
      const sent = Date.now();
      await faults[name](random, pause);
      const ended = Date.now();
      await recover();
      history.add({ kind: 'fault', name, sent, ended, recovered: Date.now() });
    }
  }
}
