/**
 * Sends jobs: start an attempt, send, record the result.
 *
 * The promise: nothing is sent unless its fencing tokens were current at a commit made for that very attempt.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { Counter } from 'prom-client';
import type { JobChange, JobRow } from '../src/jobs/locked-jobs.ts';
import { reportToken, reportUrl } from '../src/jobs/reports.ts';
import type { Services } from '../src/runtime/services.ts';
import type { Task } from '../src/tasks/tasks.ts';
import { interpret } from './answers.ts';
import { attemptRecorder, attemptStarter, type OutgoingJob, readOutgoingJobs } from './attempts.ts';
import type { HttpSender } from './http-sender.ts';
import type { TaskHandler } from './queue-workers.ts';

/** How many times, a second apart, recording an answer is tried while the database is down. */
const RECORD_TRIES = 60;

/** The payload is already JSON, so it is spliced in as it is. */
function requestBody({ id: jobId, payload, fences, reportKey, fromLeasehold }: OutgoingJob, publicUrl: string): string {
  const rest = {
    fences,
    report_url: reportUrl(publicUrl, jobId),
    report_token: reportToken(reportKey, jobId),
    ...(fromLeasehold && { from_leasehold: true }),
  };
  return `{"job_id":"${jobId}","payload":${payload},${JSON.stringify(rest).slice(1)}`;
}

export function jobHandler(services: Services, sender: HttpSender): TaskHandler {
  const publicUrl = services.publicUrl();
  const [starter, recorder] = [attemptStarter(services), attemptRecorder(services)];
  const attempts = new Counter({
    name: 'leasehold_job_attempts_total',
    help: 'Attempts to send a job, by `outcome`. Absent under `--no-workers`',
    labelNames: ['outcome'],
    registers: [services.metrics],
  });

  async function record(jobId: string, change: JobChange): Promise<JobRow> {
    for (let tries = 1; ; tries++) {
      try {
        return await recorder.submit({ jobId, ...change });
      } catch (error) {
        if (tries === RECORD_TRIES || services.stopping.aborted) throw error;
        await sleep(1000);
      }
    }
  }

  async function attempt(task: Task, job: OutgoingJob | undefined): Promise<void> {
    const started = job && (await starter.submit({ task, fences: job.fences }));
    if (!started) return;
    const { id, url, secrets } = job;
    const body = requestBody(job, publicUrl);
    const change = interpret(await sender.send({ url, secrets, id, at: started.at, body }), started.attempt);
    attempts.inc({ outcome: change.event.type });
    const { taskId } = await record(id, change);
    // Another worker has started a later attempt on this task. Completing the task would lose the job if that worker died.
    if (taskId === task.id) throw new Error(`The job ${id} still needs its task`);
  }

  return {
    idPrefix: 'exec_',
    maxInFlight: 128,
    async load(tasks) {
      const jobs = await readOutgoingJobs(services.jobDb, tasks);
      return (task) => attempt(task, jobs.get(task.subjectId));
    },
  };
}
