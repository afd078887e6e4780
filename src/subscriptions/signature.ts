/** The signature between a gateway and the server. Both sides use this file. */
import { createHmac, hash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';

export const TIMESTAMP_HEADER = 'x-subscription-timestamp';
export const SIGNATURE_HEADER = 'x-subscription-signature';
export const MAX_SKEW_SECONDS = 300;

function sign(secret: string, timestamp: string, bytes: Buffer | string): Buffer {
  return createHmac('sha256', secret)
    .update(`v1\n${timestamp}\n${hash('sha256', bytes)}`)
    .digest();
}

export function signatureHeaders(secret: string, bytes: Buffer | string, nowMs: number): Record<string, string> {
  const timestamp = String(Math.floor(nowMs / 1000));
  return { [TIMESTAMP_HEADER]: timestamp, [SIGNATURE_HEADER]: sign(secret, timestamp, bytes).toString('hex') };
}

/** Whether one of the secrets signed these bytes, at whatever time. It needs no clock, so a forgery costs no query. */
export function isAuthentic(secrets: readonly string[], headers: IncomingHttpHeaders, bytes: Buffer | string): boolean {
  const timestamp = String(headers[TIMESTAMP_HEADER]);
  const signature = String(headers[SIGNATURE_HEADER]);
  if (!/^\d{1,15}$/.test(timestamp) || !/^[0-9a-f]{64}$/i.test(signature)) return false;
  return secrets.some((secret) => timingSafeEqual(sign(secret, timestamp, bytes), Buffer.from(signature, 'hex')));
}

export function isFresh(headers: IncomingHttpHeaders, nowMs: number): boolean {
  return Math.abs(Number(headers[TIMESTAMP_HEADER]) - Math.floor(nowMs / 1000)) <= MAX_SKEW_SECONDS;
}
