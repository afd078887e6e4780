/** What `executor serve` keeps on disk: the highest tokens, and the jobs that it has taken. */
import { readdir, readFile, realpath, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { makeDirectory, replaceFile } from '../../basics/durable-files.ts';
import type { DeliveredJob, JobOutcome } from '../../client/executor.ts';
import { tryLock } from '../../client/process-lock.ts';

export interface JobRecord {
  readonly job: DeliveredJob;
  readonly graceMs: number;
  /** Once its script has ended. `stuck` is a job of which something could not be ended. */
  readonly outcome?: JobOutcome | 'stuck';
}

const RECORD = 'record.json';

async function readJson<Content>(path: string): Promise<Content | undefined> {
  try {
    return JSON.parse(await readFile(path, 'utf8'));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw new Error(`${path} cannot be read (${error}). Mend it, or remove it once nothing runs on the beds.`);
  }
}

export class ExecutorState {
  readonly highestTokens: Map<string, number>;
  readonly #root: string;
  #savedTokens = '';

  private constructor(root: string, tokens: [string, number][]) {
    this.#root = root;
    this.highestTokens = new Map(tokens);
  }

  /** The directory stays locked until this process ends. */
  static async open(directory: string): Promise<ExecutorState> {
    await makeDirectory(join(directory, 'jobs'));
    const root = await realpath(directory);
    if (!(await tryLock(join(root, 'lock')))) {
      throw new Error(`Another executor is using ${root}. Give this one its own --port and --state-dir.`);
    }
    return new ExecutorState(root, (await readJson(join(root, 'tokens.json'))) ?? []);
  }

  /** Calls must not overlap. */
  async saveTokens(): Promise<void> {
    const text = JSON.stringify([...this.highestTokens]);
    if (text !== this.#savedTokens) await replaceFile(join(this.#root, 'tokens.json'), text, this.#root);
    this.#savedTokens = text;
  }

  /** The job's directory, or a file in it. */
  pathOf(jobId: string, file = ''): string {
    return join(this.#root, 'jobs', encodeURIComponent(jobId), file);
  }

  async save(record: JobRecord): Promise<void> {
    const directory = this.pathOf(record.job.job_id);
    await makeDirectory(directory);
    await replaceFile(join(directory, RECORD), JSON.stringify(record), directory);
  }

  async readRecords(): Promise<JobRecord[]> {
    const records: JobRecord[] = [];
    for (const jobId of await readdir(join(this.#root, 'jobs'))) {
      const record = await readJson<JobRecord>(this.pathOf(jobId, RECORD));
      if (record) records.push(record);
    }
    return records;
  }

  forget(jobId: string): Promise<void> {
    return rm(this.pathOf(jobId), { recursive: true, force: true });
  }
}
