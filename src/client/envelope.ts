import { LeaseholdError } from './errors.ts';

export type Data = Record<string, unknown>;

/** An answer of the server's, over HTTP or a stream. */
export interface Envelope {
  readonly code?: unknown;
  readonly message?: unknown;
  readonly data: Data;
  readonly error: string;
}

/** Anything without the envelope came from something in between, such as a proxy, and decides nothing. */
export function dataOf(answer: Envelope | null, status: number, retryAfterSeconds: unknown, origin: string): Data {
  if (status < 300 && answer?.code === 0 && answer.message === 'success') return answer.data;
  // Seconds only. A date would have to be compared with this computer's clock.
  const retryAfterMs = Math.max(Number(retryAfterSeconds) * 1000, 0) || 0;
  if (answer?.code === status * 100) throw new LeaseholdError(answer, status, { retryAfterMs });
  const detail = `${origin} answered ${status}, but not as Leasehold does.`;
  throw new LeaseholdError({ error: 'network_error', detail }, undefined, { retryAfterMs });
}
