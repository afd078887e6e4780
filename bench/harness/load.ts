import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { percentile } from './bench.ts';

/** One connection's share of the work. `step` does one unit of it and throws if the answer is wrong. */
export interface Worker {
  step(): Promise<void>;
  close(): void;
}

export type Workload = (connection: number, connections: number) => Promise<Worker>;

export interface Round {
  readonly perSecond: number;
  readonly p50Ms: number;
  readonly p99Ms: number;
}

async function runRound(
  workload: Workload,
  connections: number,
  drive: (workers: Worker[], latencies: number[]) => Promise<unknown>,
): Promise<Round> {
  const workers = await Promise.all(Array.from({ length: connections }, (_, index) => workload(index, connections)));
  const latencies: number[] = [];
  const start = performance.now();
  await drive(workers, latencies);
  const perSecond = (1000 * latencies.length) / (performance.now() - start);
  for (const worker of workers) worker.close();
  return { perSecond, p50Ms: percentile(latencies, 0.5), p99Ms: percentile(latencies, 0.99) };
}

/** Each connection sends its next request as soon as it has the last answer. */
export function flatOut(workload: Workload, connections: number, seconds: number): Promise<Round> {
  return runRound(workload, connections, (workers, latencies) => {
    const end = performance.now() + seconds * 1000;
    return Promise.all(
      workers.map(async (worker) => {
        for (let sent = performance.now(); sent < end; ) {
          await worker.step();
          const answered = performance.now();
          latencies.push(answered - sent);
          sent = answered;
        }
      }),
    );
  });
}

/** Requests fall due at a fixed rate whatever the server does, and the wait for a free connection counts as latency. */
export function atFixedRate(
  workload: Workload,
  connections: number,
  seconds: number,
  perSecond: number,
): Promise<Round> {
  return runRound(workload, connections, async (idle, latencies) => {
    const backlog: number[] = [];
    const running: Promise<void>[] = [];
    const drain = async (worker: Worker): Promise<void> => {
      for (let due = backlog.shift(); due !== undefined; due = backlog.shift()) {
        await worker.step();
        latencies.push(performance.now() - due);
      }
      idle.push(worker);
    };
    const start = performance.now();
    for (let issued = 0; issued < seconds * perSecond; await sleep(1)) {
      for (const now = performance.now(); issued < ((now - start) * perSecond) / 1000; issued++) {
        backlog.push(now);
        const worker = idle.shift();
        if (worker) running.push(drain(worker));
      }
    }
    await Promise.all(running);
  });
}

/** Walks a connection's own share of `count` items in a scattered order, and goes on where the last round stopped. */
export function walker(count: number): (connection: number, connections: number) => () => number {
  const PRIME_STRIDE = 7919;
  const steps: number[] = [];
  return (connection, connections) => () => {
    steps[connection] = (steps[connection] ?? randomInt(count)) + 1;
    return (
      ((steps[connection] * PRIME_STRIDE) % Math.ceil((count - connection) / connections)) * connections + connection
    );
  };
}

/** Gives a connection the name of each lock that it takes. */
export type Names = (connection: number, connections: number) => () => string;

/** No two connections ever want the same one. */
export function separateNames(count: number): Names {
  const walk = walker(count);
  return (connection, connections) => {
    const next = walk(connection, connections);
    return () => `invoices/${`${next()}`.padStart(12, '0')}`;
  };
}
