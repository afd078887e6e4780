import type { Job } from './jobs.ts';
import { type RequestHeaders, type SignatureFault, signatureChecker } from './signature.ts';

const TOLERANCE_SECONDS = 300;

interface AuthorizationData {
  readonly authorization_id: string;
  readonly application_id: string;
  readonly product_id: string;
  /** Null for a pool's seat, which has `pool_id` instead. */
  readonly user_id: string | null;
  readonly pool_id: string | null;
  readonly order_id: string | null;
}

interface RunData {
  readonly run_id: string;
  readonly user_id: string;
  readonly keys: readonly string[];
}

interface BedData {
  readonly bed: string;
  readonly run_id: string;
  readonly user_id: string;
}

export interface WebhookData {
  ping: Record<string, never>;
  'authorization.activated': AuthorizationData;
  'authorization.revoked': AuthorizationData & { readonly status: 'disabled' | 'cancelled' | 'refunded' };
  'order.refunded': { readonly order_id: string; readonly product_id: string };
  'seat.transferred': AuthorizationData;
  'seat.revoked': AuthorizationData;
  'key.force_released': {
    readonly key: string;
    readonly reason: string;
    readonly user_id: string;
    readonly run_id: string;
    readonly previous_run_id: string | null;
  };
  'run.granted': RunData;
  'run.released': RunData;
  'run.silent': RunData & { readonly silent_since: string };
  'bed.quarantined': BedData & { readonly reason: string };
  'bed.reopened': BedData;
  'job.ended': Pick<Job, 'job_id' | 'executor' | 'user_id' | 'run_id' | 'keys' | 'authorization_id' | 'attempts'> & {
    readonly status: Exclude<Job['status'], 'queued' | 'unknown' | 'running'>;
  };
}

export type WebhookEvent = {
  [Type in keyof WebhookData]: {
    /** The same on every attempt. Drop an event whose id you have handled. */
    readonly id: string;
    readonly type: Type;
    /** When it happened, which is what orders events: they can arrive in any order. */
    readonly timestamp: string;
    readonly data: WebhookData[Type];
  };
}[keyof WebhookData];

export class WebhookRefused extends Error {
  override readonly name = 'WebhookRefused';
  readonly code: SignatureFault;

  constructor(code: SignatureFault, message: string) {
    super(message);
    this.code = code;
  }
}

/** Takes a request's body, exactly as it arrived, and its headers. Returns the event, or throws `WebhookRefused`. */
export function verifyWebhook(secret: string, body: string | Buffer, headers: RequestHeaders): WebhookEvent {
  const check = signatureChecker<WebhookEvent>(secret, TOLERANCE_SECONDS, (code, why) => new WebhookRefused(code, why));
  const { id, content } = check(body, headers);
  return { ...content, id };
}
