import { Webhook } from 'standardwebhooks';

export type RequestHeaders = Headers | Readonly<Record<string, string | string[] | undefined>>;
export type SignatureFault = 'bad_signature' | 'stale_timestamp';

/** Checks requests that Leasehold signed, jobs and webhooks alike, and throws what `refusal` makes. */
export function signatureChecker<Body>(
  secret: string,
  toleranceSeconds: number,
  refusal: (code: SignatureFault, message: string) => Error,
): (body: string | Buffer, headers: RequestHeaders) => { id: string; content: Body } {
  const webhook = new Webhook(secret);

  return (body, headers) => {
    const entries = headers instanceof Headers ? [...headers] : Object.entries(headers);
    const fields = Object.fromEntries(entries.map(([name, value]) => [name.toLowerCase(), String(value)]));
    const ageSeconds = Math.abs(Math.round(Date.now() / 1000 - Number(fields['webhook-timestamp'])));
    if (ageSeconds > toleranceSeconds) {
      throw refusal('stale_timestamp', `The request's time is ${ageSeconds} s from this machine's.`);
    }
    try {
      // Whatever has the signature was written by Leasehold.
      return { id: fields['webhook-id'] ?? '', content: webhook.verify(body, fields) as Body };
    } catch (error) {
      throw refusal('bad_signature', `The request is not signed with this secret (${error}).`);
    }
  };
}
