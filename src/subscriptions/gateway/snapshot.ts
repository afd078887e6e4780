/** A gateway's copy of the live feeds. Only a whole, well-formed snapshot replaces the one before. */
import { readFile, stat } from 'node:fs/promises';
import { parseObject } from '../../basics/json.ts';
import type { ClientType } from '../feed.ts';
import type { StateDirectory } from './state-directory.ts';
import { describeAnswer, type Upstream } from './upstream.ts';

type Feeds = Map<string, Record<string, unknown>>;

function parseSnapshot(json: Buffer): Feeds {
  const entries = parseObject(json)?.subscriptions;
  if (!Array.isArray(entries) || !entries.every((entry) => typeof entry?.keyHash === 'string' && entry.documents)) {
    throw new Error('It is not a snapshot');
  }
  return new Map(entries.map(({ keyHash, documents }) => [keyHash, documents]));
}

export class Snapshot {
  readonly #state: StateDirectory;
  #current: { feeds: Feeds; takenAtMs: number } | undefined;

  constructor(state: StateDirectory) {
    this.#state = state;
  }

  /** Null while there is none. */
  get ageSeconds(): number | null {
    return this.#current ? Math.max(0, Math.floor((Date.now() - this.#current.takenAtMs) / 1000)) : null;
  }

  document(keyHash: string, client: ClientType): string | undefined {
    const document = this.#current?.feeds.get(keyHash)?.[client];
    return typeof document === 'string' ? document : undefined;
  }

  async load(): Promise<void> {
    const [json, { mtimeMs }] = await Promise.all([readFile(this.#state.snapshot), stat(this.#state.snapshot)]);
    this.#current = { feeds: parseSnapshot(json), takenAtMs: mtimeMs };
  }

  async refresh(upstream: Upstream): Promise<void> {
    const answer = await upstream.takeSnapshot();
    if (answer.status !== 200) throw new Error(describeAnswer(answer));
    const fresh = { feeds: parseSnapshot(answer.body), takenAtMs: Date.now() };
    // A full disk is no reason to go on honouring keys that have been reset.
    await this.#state.write(this.#state.snapshot, answer.body).finally(() => {
      this.#current = fresh;
    });
  }
}
