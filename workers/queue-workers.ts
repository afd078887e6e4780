import type { Job, QueueResult } from 'pg-boss';
import type { Services } from '../src/runtime/services.ts';
import { HEARTBEAT_SECONDS, SUPERVISE_SECONDS } from '../src/tasks/pg-boss.ts';
import type { Task } from '../src/tasks/tasks.ts';

export interface TaskHandler {
  /** How the ids of its recipients begin. */
  readonly idPrefix: string;
  /** For each recipient, in each process. */
  readonly maxInFlight: number;
  /** The recipients whose tasks are to stay in their queues for now. */
  listPaused?(): Promise<string[]>;
  /** Reads what a batch needs, and returns the function that runs one of its tasks. A task that throws comes back. */
  load(tasks: readonly Task[]): Promise<(task: Task) => Promise<void>>;
}

const WORK_OPTIONS = { heartbeatRefreshSeconds: HEARTBEAT_SECONDS / 4, notifyPollingIntervalSeconds: 300 };
/** A quick batch is done by then, and has not had to share the database with the next worker's first fetch. */
const NEXT_WORKER_MS = 10;
/** How far pg-boss's count of a queue's tasks may lag. */
const COUNT_LAG_MS = 2 * SUPERVISE_SECONDS * 1000;

/**
 * One queue's pg-boss workers in this process.
 *
 * A worker fetches nothing until its whole batch is done, so a few slow tasks would stop a fixed set of workers that
 * take batches. And with one task for each of 128 workers, `npm run bench -- jobs` falls from 1,800 jobs a second to 620.
 * So each worker here takes one batch, and a new one is started for the places that are left.
 */
export class QueueWorkers {
  readonly #services: Services;
  readonly #queue: string;
  readonly #handler: TaskHandler;
  /** The id of the worker that has no batch yet. */
  #idleWorker: Promise<string> | undefined;
  #inFlight = 0;
  #paused = false;
  #lastTaskAt = Number.NEGATIVE_INFINITY;

  constructor(services: Services, queue: string, handler: TaskHandler) {
    this.#services = services;
    this.#queue = queue;
    this.#handler = handler;
  }

  /** While the queue is paused no worker is started, so the idle one's batch is the last. */
  setPaused(paused: boolean): void {
    this.#paused = paused;
    this.#startWorker();
  }

  /** pg-boss notifies no worker when a delayed task falls due. This makes one fetch, if the queue may hold a task. */
  async poll({ queuedCount, activeCount }: QueueResult): Promise<void> {
    const mayHoldTasks = queuedCount + activeCount > 0 || performance.now() - this.#lastTaskAt < COUNT_LAG_MS;
    if (mayHoldTasks && this.#idleWorker) this.#services.boss.notifyWorker(await this.#idleWorker);
  }

  /** For when the queue is gone or the process is stopping. Resolves when the tasks in flight are done. */
  stop(): Promise<void> {
    return this.#services.boss.offWork(this.#queue);
  }

  #startWorker(): void {
    const { boss, stopping } = this.#services;
    const batchSize = this.#handler.maxInFlight - this.#inFlight;
    if (this.#idleWorker || this.#paused || stopping.aborted || batchSize === 0) return;
    this.#idleWorker = boss.work(this.#queue, { ...WORK_OPTIONS, batchSize }, this.#runBatch);
  }

  readonly #runBatch = async (batch: Job<{ subjectId: string }>[]): Promise<void> => {
    await this.#services.boss.offWork(this.#queue, { id: await this.#idleWorker, wait: false });
    this.#idleWorker = undefined;
    this.#inFlight += batch.length;
    setTimeout(() => this.#startWorker(), NEXT_WORKER_MS).unref();

    const tasks = batch.map(({ id, data }) => ({ id, recipientId: this.#queue, subjectId: data.subjectId }));
    const loading = this.#handler.load(tasks);
    const results = await Promise.allSettled(tasks.map((task) => loading.then((run) => run(task)).finally(this.#free)));
    const failure = results.find((result) => result.status === 'rejected');
    if (!failure) return;
    this.#services.log.warn({ err: failure.reason }, 'Dispatch met a fault, and will try again');
    // The tasks that succeeded have been deleted, so only the others come back.
    throw new Error('A task failed');
  };

  readonly #free = (): void => {
    this.#inFlight--;
    this.#lastTaskAt = performance.now();
    // Places that come free in the same turn go to the same worker.
    setImmediate(() => this.#startWorker());
  };
}
