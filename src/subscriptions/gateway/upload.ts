/** Sends saved events. The promise: a file is removed only when the main server has acknowledged its event. */
import { readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { parseObject } from '../../basics/json.ts';
import { isRefusal, type Outcome } from '../../basics/refusals.ts';
import { type FetchEvent, MAX_BATCH_BYTES, MAX_BATCH_EVENTS, parseEvent } from '../events.ts';
import { describeAnswer, type Upstream } from './upstream.ts';

/** `rejection` says why the event was not acknowledged. Without one its file is gone. */
interface UploadResult {
  readonly file: string;
  readonly rejection?: string;
}

interface SavedEvent {
  readonly file: string;
  readonly event: FetchEvent;
}

/** The oldest first, since a file is named for its event's id. */
export async function listEventFiles(directory: string): Promise<string[]> {
  return (await readdir(directory)).filter((file) => file.endsWith('.json')).sort();
}

/** Undefined when the file has been taken away. Whether the event's time is plausible is for the server to say. */
export async function readEventFile(directory: string, file: string): Promise<Outcome<FetchEvent> | undefined> {
  const json = await readFile(join(directory, file)).catch((error) => {
    if (error.code !== 'ENOENT') throw error;
  });
  return json ? parseEvent(json, Number.POSITIVE_INFINITY) : undefined;
}

/** A refusal is of the whole batch, so halving finds the events to blame and lets the rest through. */
async function* send(upstream: Upstream, batch: SavedEvent[]): AsyncGenerator<UploadResult> {
  const events = batch.map(({ event }) => event);
  const fits = Buffer.byteLength(JSON.stringify({ events })) <= MAX_BATCH_BYTES;
  const answer = fits ? await upstream.sendEvents(events) : undefined;
  if (!answer || answer.status === 400 || answer.status === 413) {
    if (answer && batch.length === 1) {
      yield* batch.map(({ file }) => ({ file, rejection: describeAnswer(answer) }));
    } else {
      const half = Math.floor(batch.length / 2);
      yield* send(upstream, batch.slice(0, half));
      yield* send(upstream, batch.slice(half));
    }
    return;
  }
  const acknowledged = answer.status === 200 && parseObject(answer.body)?.acknowledged;
  if (!Array.isArray(acknowledged)) throw new Error(describeAnswer(answer));
  for (const { file, event } of batch) {
    yield acknowledged.includes(event.eventId)
      ? { file }
      : { file, rejection: 'The main server never issued this key' };
  }
}

/** Gives a result for each file. It throws at an answer that neither accepts nor rejects, and the rest can be retried. */
export async function* uploadEvents(
  upstream: Upstream,
  directory: string,
  files: Iterable<string>,
): AsyncGenerator<UploadResult> {
  const batch: SavedEvent[] = [];
  async function* flush(): AsyncGenerator<UploadResult> {
    for await (const result of send(upstream, batch.splice(0))) {
      if (!result.rejection) await rm(join(directory, result.file), { force: true });
      yield result;
    }
  }

  for (const file of files) {
    const event = await readEventFile(directory, file);
    if (event === undefined) yield { file };
    else if (isRefusal(event)) yield { file, rejection: `The file is damaged: ${event.fields.detail}` };
    else if (batch.push({ file, event }) === MAX_BATCH_EVENTS) yield* flush();
  }
  if (batch.length > 0) yield* flush();
}
