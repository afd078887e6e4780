/**
 * Sends jobs: authorise, send, record.
 *
 * The promise: nothing is sent unless its fencing tokens were current at a commit made for that very attempt.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { Counter } from 'prom-client';
import type { News } from '../src/jobs/ledger.ts';
import { reportToken, reportUrl } from '../src/jobs/reports.ts';
import type { Services } from '../src/runtime/services.ts';
import { interpret } from './answers.ts';
import { authoriser, type Parcel, readParcels, recorder } from './attempts.ts';
import type { Courier } from './courier.ts';
import type { Sender } from './dispatch.ts';

/** How many times, a second apart, an answer is offered to a database that is down. */
const RECORD_TRIES = 60;

/** The payload is already JSON, so it is spliced in as it is. */
function envelope({ ticket: { subjectId: jobId }, payload, fences, reportKey }: Parcel, publicUrl: string): string {
  const rest = { fences, report_url: reportUrl(publicUrl, jobId), report_token: reportToken(reportKey, jobId) };
  return `{"job_id":"${jobId}","payload":${payload},${JSON.stringify(rest).slice(1)}`;
}

export function jobSender(services: Services, courier: Courier): Sender {
  const publicUrl = services.publicUrl();
  const [permits, outcomes] = [authoriser(services), recorder(services)];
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
        if (tries === RECORD_TRIES || services.stopping.aborted) throw error;
        await sleep(1000);
      }
    }
  }

  async function attempt(parcel: Parcel): Promise<void> {
    const permit = await permits.submit(parcel);
    if (!permit) return;
    const { url, secret } = parcel;
    const id = parcel.ticket.subjectId;
    const body = envelope(parcel, publicUrl);
    const news = interpret(await courier.post({ url, secret, id, at: permit.at, body }), permit.attempt);
    attempts.inc({ outcome: news.event.type });
    await record(id, news);
  }

  return {
    idPrefix: 'exec_',
    maxInFlight: 128,
    prepare: async (tickets) =>
      (await readParcels(services.jobDb, tickets)).map((parcel) => ({
        ticket: parcel.ticket,
        run: () => attempt(parcel),
      })),
  };
}
