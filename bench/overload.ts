/**
 * What bystanders see beside each kind of flood: customers whose programs send heartbeats, and members of a lab.
 * `LEASEHOLD_BENCH_FLOODS=PATTERN` chooses floods by their names.
 */
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { Api } from '../src/client/api.ts';
import { type Bench, check } from './harness/bench.ts';
import { type Flood, floods, keyCycle, type Repeater, type Stage } from './harness/floods.ts';
import { atFixedRate, flatOut, type Round, type Worker, type Workload } from './harness/load.ts';
import { heartbeats, seat, seedSeats } from './harness/seats.ts';
import { type Leasehold, startLeasehold } from './harness/servers.ts';
import { overHttp, overStreams, type Transport } from './harness/stream.ts';
import { openHttp } from './harness/wire.ts';

const HEARTBEATS_PER_SECOND = 1000;
const RUNS_PER_SECOND = 25;

async function newMember({ admin }: Leasehold, name: string): Promise<string> {
  const { user_id } = await admin.call('POST /admin/users', { body: { name, role: 'member' } });
  return (await admin.call('POST /admin/tokens', { body: { user_id, scopes: ['reservations'] } })).access_token;
}

/** A space, a key that someone else holds, and a job whose executor never answers. */
async function setUpLab(bench: Bench, server: Leasehold): Promise<Omit<Stage, 'firstSeat' | 'crowd'>> {
  const executor = createServer((socket) => socket.unref().on('error', () => {})).listen(0, '127.0.0.1');
  await once(executor, 'listening');
  bench.defer(() => executor.close());
  const url = `http://127.0.0.1:${(executor.address() as AddressInfo).port}`;
  await server.admin.call('POST /admin/spaces', { body: { prefix: 'lab/' } });
  await server.admin.call('POST /admin/executors', { body: { name: 'silent', url, prefix: 'lab/' } });
  const [heldKey, keys] = ['lab/held', ['lab/job']];
  await server.admin.call('POST /runs', { body: { requests: [{ op: 'acquire', keys: [heldKey] }] } });
  const memberToken = await newMember(server, 'flooder');
  const member = new Api({ url: server.url, token: memberToken });
  const { run_id } = await member.call('POST /runs', { body: { requests: [{ op: 'acquire', keys }] } });
  const { job_id } = await member.call('POST /jobs', { body: { executor: 'silent', run_id, keys } });
  return { memberToken, heldKey, jobId: job_id };
}

/** Each member takes and releases a key of their own, in the space that the floods use. */
function members({ port }: Leasehold, tokens: string[]): Workload {
  let keys = 0;
  return async (connection) => {
    const { call, close } = await keyCycle(port, tokens[connection] ?? '', [`lab/member/${keys++}`]);
    return { step: () => call().then((answer) => check(answer.data, answer)), close };
  };
}

/** Opens the connections now, as a proxy's would be open. Refusals are counted, where the harness would stop at one. */
async function bystanders(
  workload: Workload,
  connections: number,
  perSecond: number,
): Promise<(seconds: number) => Promise<Round & { refused: number }>> {
  const workers = await Promise.all(Array.from({ length: connections }, (_, n) => workload(n, connections)));
  let refused = 0;
  const countRefusal = (error: Error): void => {
    if (!error.message.includes('overloaded')) throw error;
    refused++;
  };
  const opened: Workload = async (connection) => {
    const { step, close } = workers[connection] as Worker;
    return { step: () => step().catch(countRefusal), close };
  };
  return async (seconds) => ({ ...(await atFixedRate(opened, connections, seconds, perSecond)), refused });
}

/** Resolves once the flood has begun. The function that it gives hangs up, and has the answers a second. */
async function startFlood({ port }: Leasehold, flood: Flood): Promise<() => { served: number; refused: number }> {
  const repeaters: Repeater[] = [];
  while (repeaters.length < flood.inFlight) {
    const length = Math.min(100, flood.inFlight - repeaters.length);
    repeaters.push(...(await Promise.all(Array.from({ length }, (_, n) => flood.open(repeaters.length + n)))));
    // The kernel's queue of connections to accept is short, and is empty once a later connection is answered.
    const later = await openHttp(port);
    await later.post('/nowhere', '{}').finally(later.close);
  }
  let [served, refused, flooding] = [0, 0, true];
  const repeat = async ({ call }: Repeater): Promise<void> => {
    while (flooding) {
      const answer = await call();
      check([undefined, flood.refusal, 'overloaded'].includes(answer.error), answer);
      if (answer.error === 'overloaded') refused++;
      else served++;
    }
  };
  const start = performance.now();
  for (const repeater of repeaters) repeat(repeater).catch((error) => flooding && Promise.reject(error));
  return () => {
    flooding = false;
    for (const { close } of repeaters) close();
    const seconds = (performance.now() - start) / 1000;
    return { served: served / seconds, refused: refused / seconds };
  };
}

export default async function overload(bench: Bench): Promise<void> {
  const [running, crowd, labSize, seconds] = bench.quick ? [1000, 200, 5, 0.2] : [10_000, 8000, 100, 3];
  const server = await startLeasehold(bench);
  await seedSeats(bench, server, { held: running + crowd, ttlSeconds: 600 });
  const stage = { ...(await setUpLab(bench, server)), firstSeat: running, crowd };
  const tokens = await Promise.all(Array.from({ length: labSize }, (_, n) => newMember(server, `member${n}`)));
  const transports = [overHttp(server.port), overStreams(server.port, seat(0).token)];
  const eitherWay: Transport = (connection) => (transports[connection % 2] as Transport)(connection);
  const [customers, lab] = [heartbeats(server, running, eitherWay), members(server, tokens)];
  await Promise.all([flatOut(customers, 64, seconds / 4), flatOut(lab, 2, seconds / 4)]);

  const calm: Flood = { name: 'None', inFlight: 0, open: () => Promise.reject() };
  const chosen = new RegExp(process.env.LEASEHOLD_BENCH_FLOODS ?? '');
  const rows = [];
  for (const flood of [calm, ...floods(server.port, stage)].filter(({ name }) => chosen.test(name))) {
    bench.progress(flood.name);
    const sendHeartbeats = await bystanders(customers, 256, HEARTBEATS_PER_SECOND);
    const sendRuns = await bystanders(lab, labSize, RUNS_PER_SECOND);
    const endFlood = await startFlood(server, flood);
    bench.defer(endFlood);
    await sleep((1000 * seconds) / 4);
    const [beats, runs] = await Promise.all([sendHeartbeats(seconds), sendRuns(seconds)]);
    const { served, refused } = endFlood();
    rows.push({
      Flood: flood.name,
      'In flight': flood.inFlight,
      'Answered a second': served,
      '503s a second': refused,
      'Bystanders refused': beats.refused + runs.refused,
      "Heartbeats' p99, ms": beats.p99Ms,
      "Runs' p99, ms": runs.p99Ms,
      'Peak memory, MB': server.peakMegabytes(),
    });
  }
  bench.report(rows);
}
