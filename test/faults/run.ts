/** One whole run: start the rig, inject faults under traffic, let it settle, check the history and clear up. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { check } from './checker/check.ts';
import { faultLanes, isChosen, runLane } from './faults.ts';
import { History, saveHistory } from './history.ts';
import { LAGGING_FAILOVER, loseHistory } from './lost-history.ts';
import { randomFor } from './random.ts';
import { awaitGateway, awaitWorkers, keepEveryRecord, recordStoredRows, verifyActionLog } from './recovery.ts';
import { startRig } from './rig/rig.ts';
import { startTraffic } from './traffic/traffic.ts';

/** Light traffic, and brief faults in quick succession. */
export const SHORT = {
  seatActors: 12,
  pauseMs: 30,
  restMs: 500,
  hangMs: 5000,
  workerFreezeMs: 2000,
  programFreezeMs: 2000,
  wrongClockMs: 1500,
  lagMs: 1500,
  afterLossMs: 1000,
};
/**
 * Traffic as fast as it is served. A hang outlasts every timeout, a worker loses its jobs, a program its seats, and the run
 * outlasts a recovery's hold.
 */
export const LONG = {
  seatActors: 192,
  pauseMs: 0,
  restMs: 5000,
  hangMs: 30_000,
  workerFreezeMs: 15_000,
  programFreezeMs: 63_000,
  wrongClockMs: 5000,
  lagMs: 5000,
  afterLossMs: 135_000,
};

const INTERRUPTS = ['SIGINT', 'SIGTERM', 'SIGHUP'];
const KINDS_OF_TRAFFIC = ['seat', 'key', 'lock', 'job', 'events', 'trust', 'attempt', 'webhook', 'sale', 'signIn'];

async function exercise(scope, directory, history, { seed, pace, only, operations = 0, seconds = 0 }) {
  const rig = await startRig(scope, directory, (detail) => history.trouble(detail));
  await keepEveryRecord(rig);
  const traffic = await startTraffic(scope, rig, history, { seed, ...pace });
  const endsAt = Date.now() + seconds * 1000;
  const lanes = faultLanes(rig, traffic, history, pace, only);
  const reached = () =>
    history.answered >= operations && Date.now() >= endsAt && KINDS_OF_TRAFFIC.every((kind) => history.kinds.has(kind));
  const isDone = () => reached() || history.kinds.has('trouble');

  await Promise.all(
    lanes.map((lane, n) =>
      runLane(lane, randomFor(seed, `lane ${n}`), history, isDone).catch((error) => history.trouble(error.message)),
    ),
  );
  await traffic.stop();
  await Promise.all([awaitWorkers(rig, traffic), awaitGateway(rig)]);
  await recordStoredRows(rig, history);
  if (isChosen(LAGGING_FAILOVER, only)) await loseHistory(rig, traffic, history, pace);
  await verifyActionLog(rig, history);
}

/**
 * Goes on until every fault has been injected, and `operations` and `seconds` are reached. If there are findings, the
 * history and every process's log stay in a directory, and `historyPath` says where.
 */
export async function runFaults(options, history = new History()) {
  const directory = mkdtempSync(join(tmpdir(), 'leasehold-faults-'));
  const teardowns = [];
  const scope = { teardown: (step) => teardowns.push(step) };
  // Exiting, unlike dying of the signal, runs the handlers that end every process, the frozen ones too.
  const interrupt = () => {
    process.once('exit', () => rmSync(directory, { recursive: true, force: true, maxRetries: 10 }));
    process.exit(130);
  };
  for (const signal of INTERRUPTS) process.once(signal, interrupt);
  process.setMaxListeners(0);

  await exercise(scope, directory, history, options).catch((error) => history.trouble(error.message));
  const records = [...history.records];
  while (teardowns.length > 0) await teardowns.pop()();
  for (const signal of INTERRUPTS) process.off(signal, interrupt);

  const verdict = { records, ...check(records) };
  if (verdict.findings.length === 0) {
    rmSync(directory, { recursive: true });
    return verdict;
  }
  const historyPath = join(directory, 'history.jsonl');
  await saveHistory(records, historyPath);
  return { ...verdict, historyPath };
}
