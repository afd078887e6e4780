/**
 * Takes tickets from pg-boss and sends their jobs: authorise, send, record.
 *
 * The promise: nothing is sent unless its fencing tokens were current at a commit made for that very attempt. A fault
 * at any step loses nothing, because the ticket is then no longer vouched for, and comes back.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { Counter } from 'prom-client';
import type { News } from '../src/jobs/ledger.ts';
import { reportToken, reportUrl } from '../src/jobs/reports.ts';
import {
  findExecutorsDue,
  SILENCE_SECONDS,
  TICKET_CHANNEL,
  takeTickets,
  vouchForTickets,
} from '../src/jobs/tickets.ts';
import type { Services } from '../src/services.ts';
import { interpret } from './answers.ts';
import { authoriser, type Parcel, readParcels, recorder } from './attempts.ts';
import { Courier } from './courier.ts';
import { Lane } from './lane.ts';

/** For each executor, in each process. */
const MAX_IN_FLIGHT = 128;
/** New tickets are announced. Looking finds retries, and whatever was announced while the connection was down. */
const LOOK_MS = 1000;
const VOUCH_MS = (SILENCE_SECONDS * 1000) / 4;
/** How many times, a second apart, an answer is offered to a database that is down. */
const RECORD_TRIES = 60;
/** How long sends in flight get to finish once the process is stopping. */
const DRAIN_MS = 5000;

function envelope({ ticket: { jobId }, payload, fences, reportKey }: Parcel, publicUrl: string): string {
  const rest = { fences, report_url: reportUrl(publicUrl, jobId), report_token: reportToken(reportKey, jobId) };
  return `{"job_id":"${jobId}","payload":${payload},${JSON.stringify(rest).slice(1)}`;
}

/** It takes no more work once the process is stopping. The returned function then waits for what is in flight. */
export async function startDispatch(services: Services): Promise<() => Promise<void>> {
  const { queue, jobDb, log, stopping } = services;
  const publicUrl = services.publicUrl();
  const [permits, outcomes, courier] = [authoriser(services), recorder(services), new Courier()];
  const lanes = new Map<string, Lane<Parcel>>();
  const onFault = (err: unknown): void => log.warn({ err }, 'Dispatch met a fault, and will try again');
  const attempts = new Counter({
    name: 'leasehold_job_attempts_total',
    help: 'Attempts to send a job, by what came of them',
    labelNames: ['outcome'],
    registers: [services.metrics],
  });

  async function record(jobId: string, news: News): Promise<unknown> {
    for (let tries = 1; ; tries++) {
      try {
        return await outcomes.submit({ jobId, ...news });
      } catch (error) {
        if (tries === RECORD_TRIES || stopping.aborted) throw error;
        await sleep(1000);
      }
    }
  }

  async function attempt(parcel: Parcel): Promise<void> {
    const permit = await permits.submit(parcel);
    if (!permit) return;
    const { url, secret, ticket } = parcel;
    const body = envelope(parcel, publicUrl);
    const news = interpret(await courier.post({ url, secret, id: ticket.jobId, at: permit.at, body }), permit.attempt);
    attempts.inc({ outcome: news.event.type });
    await record(ticket.jobId, news);
  }

  function wake(executorId: string): void {
    if (stopping.aborted) return;
    const take = async (count: number): Promise<Parcel[]> =>
      readParcels(jobDb, await takeTickets(queue, executorId, count));
    const lane = lanes.get(executorId) ?? new Lane({ width: MAX_IN_FLIGHT, take, handle: attempt, onFault });
    lanes.set(executorId, lane);
    lane.wake();
  }

  async function repeat(everyMs: number, work: () => Promise<void>): Promise<void> {
    while (!stopping.aborted) {
      await work().catch(onFault);
      await sleep(everyMs, undefined, { signal: stopping }).catch(() => {});
    }
  }

  const listener = await queue.getDb().listen?.(TICKET_CHANNEL, wake, () => {});
  const chores = [
    repeat(LOOK_MS, async () => (await findExecutorsDue(jobDb)).forEach(wake)),
    repeat(VOUCH_MS, () =>
      vouchForTickets(
        queue,
        [...lanes.values()].flatMap(({ items }) => items.map(({ ticket }) => ticket)),
      ),
    ),
  ];

  return async () => {
    const cutOff = setTimeout(() => courier.close(), DRAIN_MS);
    await Promise.all([listener?.close(), ...chores, ...[...lanes.values()].map((lane) => lane.close())]);
    clearTimeout(cutOff);
    courier.close();
  };
}
