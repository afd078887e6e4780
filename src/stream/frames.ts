/** What travels on a stream. A frame is one JSON object: a call, the cancel of a call, or an answer. */

import { parseObject } from '../basics/json.ts';
import { invalid, type Refusal, refusalBody } from '../basics/refusals.ts';
import type { Operation } from '../http/operation.ts';
import { namedFields } from '../http/serialization.ts';

export type FrameId = number | string;

export interface CallFrame {
  readonly id: FrameId;
  readonly path: string;
  readonly body: unknown;
  readonly token: string | undefined;
  readonly idempotency_key: string | undefined;
}

type Frame =
  | { readonly id: FrameId; readonly cancel: true }
  | CallFrame
  /** Its `id` is null if none could be read. */
  | { readonly id: FrameId | null; readonly refusal: Refusal };

const MAX_ID_LENGTH = 255;

function isId(id: unknown): id is FrameId {
  return Number.isSafeInteger(id) || (typeof id === 'string' && id.length <= MAX_ID_LENGTH);
}

/** Many JSON libraries write null for a field that is not set. */
function isTextOrAbsent(value: unknown): value is string | null | undefined {
  return value === undefined || value === null || typeof value === 'string';
}

export function readFrame(text: string): Frame {
  const parsed = parseObject(text);
  if (!parsed) return { id: null, refusal: invalid('A frame must be one JSON object.') };
  const { id, cancel, path, body, token, idempotency_key } = parsed;
  if (!isId(id)) {
    return { id: null, refusal: invalid(`id must be an integer, or text of up to ${MAX_ID_LENGTH} characters`) };
  }
  if (cancel === true) return { id, cancel };
  if (typeof path !== 'string') return { id, refusal: invalid('path is required, such as /auth/leases/heartbeat') };
  if (!isTextOrAbsent(token)) return { id, refusal: invalid('token must be text') };
  if (!isTextOrAbsent(idempotency_key)) return { id, refusal: invalid('idempotency_key must be text') };
  return { id, path, body, token: token ?? undefined, idempotency_key: idempotency_key || undefined };
}

/** A frame has no headers, so `Retry-After` is a field. */
export function refusalFrame(id: FrameId | null, refusal: Refusal): string {
  return JSON.stringify({ id, ...refusalBody(refusal), retry_after_seconds: refusal.retryAfterSeconds });
}

export function successFrame(id: FrameId, { answer }: Operation, data: unknown): string {
  return JSON.stringify({ id, code: 0, message: 'success', data: namedFields(data, answer) });
}
