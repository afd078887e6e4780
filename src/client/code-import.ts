import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Api, path } from './api.ts';

const POLL_MS = 200;
const TIMEOUT_MS = 120_000;

export interface ImportOptions {
  readonly product_id: string;
  /** Check everything, and change nothing. */
  readonly dry_run?: boolean;
  /** Headings, for a file whose own are not recognised. */
  readonly code_column?: string;
  readonly order_column?: string;
  /** Take short codes and serial numbers too. */
  readonly allow_guessable?: boolean;
  onProgress?(percent: number): void;
}

export interface ImportReport {
  readonly dry_run: boolean;
  readonly new_codes: number;
  readonly new_orders: number;
  readonly already_imported: number;
  readonly code_column: string;
  readonly order_column: string | null;
  readonly ignored_columns: string[];
}

async function follow(api: Api, id: string, signal: AbortSignal, tell: (percent: number) => void): Promise<void> {
  for (;;) {
    await sleep(POLL_MS, undefined, { signal });
    tell((await api.call<{ percent: number }>('GET', path`/admin/codes/import/${id}`, { signal })).percent);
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
  // However following ends, the import's own answer is the one that counts.
  if (onProgress && progress_id) follow(api, progress_id, ended.signal, onProgress).catch(() => {});
  const request = { file, query: { ...options, progress_id }, timeoutMs: TIMEOUT_MS };
  const report = await api.call<ImportReport>('POST', '/admin/codes/import', request).finally(() => ended.abort());
  onProgress?.(100);
  return report;
}
