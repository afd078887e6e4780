import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Api } from './api.ts';
import type { AnswerOf, QueryOf } from './routes.ts';

const POLL_MS = 200;
const TIMEOUT_MS = 120_000;

export interface ImportOptions extends Omit<QueryOf<'POST /admin/codes/import'>, 'progress_id'> {
  onProgress?(percent: number): void;
}

export type ImportReport = AnswerOf<'POST /admin/codes/import'>;

async function pollProgress(
  api: Api,
  progress_id: string,
  signal: AbortSignal,
  report: (percent: number) => void,
): Promise<void> {
  for (;;) {
    await sleep(POLL_MS, undefined, { signal });
    report((await api.call('GET /admin/codes/import/:progress_id', { params: { progress_id }, signal })).percent);
  }
}

/** Imports a CSV file's codes, all or none, with an admin's token. Bad rows throw `invalid_request`, which names them. */
export async function importCodes(
  api: Api,
  file: string | Uint8Array<ArrayBuffer>,
  { onProgress, ...options }: ImportOptions,
): Promise<ImportReport> {
  const ended = new AbortController();
  const progress_id = onProgress && randomUUID();
  // However the polling ends, the import's own answer is the one that counts.
  if (onProgress && progress_id) pollProgress(api, progress_id, ended.signal, onProgress).catch(() => {});
  const report = await api
    .call('POST /admin/codes/import', { body: file, query: { ...options, progress_id }, timeoutMs: TIMEOUT_MS })
    .finally(() => ended.abort());
  onProgress?.(100);
  return report;
}
