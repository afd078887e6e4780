import type { WebhookData } from './server-types.ts';
import { type RequestHeaders, type SignatureFault, signatureChecker } from './signature.ts';

const TOLERANCE_SECONDS = 300;

export type { WebhookData };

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
