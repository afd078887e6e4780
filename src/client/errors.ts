import type { RefusalFields } from './server-types.ts';

/** The fields of a refusal, as the server sends them. */
export type RefusalBody = RefusalFields & { readonly error: string };

/** A refusal by the server, or `network_error` when no answer of the server's arrived. Branch on `code`. */
export class LeaseholdError extends Error {
  override readonly name = 'LeaseholdError';
  readonly code: string;
  readonly body: RefusalBody;
  /** The HTTP status of a refusal. */
  readonly status: number | undefined;
  /** How long the answer's `Retry-After` asks to wait, or 0. */
  readonly retryAfterMs: number;

  constructor(body: RefusalBody, status?: number, options?: ErrorOptions & { retryAfterMs?: number }) {
    super(body.detail ? `${body.error}: ${body.detail}` : body.error, options);
    this.code = body.error;
    this.body = body;
    this.status = status;
    this.retryAfterMs = options?.retryAfterMs ?? 0;
  }

  /** It says nothing about the request or the licence, and a retry may succeed. */
  get transient(): boolean {
    return this.code === 'network_error' || this.status === 429 || (this.status ?? 0) >= 500;
  }
}

export function networkError(detail: string, cause?: unknown): LeaseholdError {
  return new LeaseholdError({ error: 'network_error', detail }, undefined, { cause });
}

/** A redirect is never followed: `fetch` would drop the token, and send the body to whoever was named. */
export function redirectError({ status, headers }: Response, from: string): LeaseholdError | undefined {
  const location = headers.get('location');
  if (status < 300 || status > 399 || !location || !URL.canParse(location, from)) return undefined;
  // The query is left out, since a sign-in page's may hold a secret.
  const { origin, pathname } = new URL(location, from);
  return networkError(
    `${new URL(from).origin} redirects to ${origin}${pathname}, and a token is never sent on. If your server is there, use its new address.`,
  );
}

export function isTransient(error: unknown): error is LeaseholdError {
  return error instanceof LeaseholdError && error.transient;
}

/** A refusal by the server that neither a retry nor a new sign-in would change. */
export function isFinalRefusal(error: unknown): boolean {
  return error instanceof LeaseholdError && !error.transient && error.status !== undefined && error.status !== 401;
}

export function hasCode(error: unknown, code: string): error is LeaseholdError {
  return error instanceof LeaseholdError && error.code === code;
}
