/** What a delivery says about its job. Whatever is not known to be harmless leaves the job in doubt. */
import type { News } from '../src/jobs/ledger.ts';
import { finished } from '../src/jobs/reports.ts';
import type { Delivery } from './courier.ts';

const QUOTED_CHARACTERS = 200;

function readVerdict(body: string): News | undefined {
  try {
    const { status } = JSON.parse(body);
    return status === 'succeeded' || status === 'failed' ? finished(status, body) : undefined;
  } catch {
    return undefined;
  }
}

export function interpret(delivery: Delivery, attempt: number): News {
  const news = (type: 'rejected' | 'notTaken' | 'lost', what: string): News => ({
    event: { type, attempt },
    note: `On attempt ${attempt} the executor ${what}.`,
  });
  if (delivery.kind !== 'answered') {
    return delivery.kind === 'unreached'
      ? news('notTaken', `could not be reached (${delivery.cause})`)
      : news('lost', `gave no answer (${delivery.cause})`);
  }
  const { status, body } = delivery;
  if (status === 202) return { event: { type: 'accepted' } };
  if (status === 429) return news('notTaken', 'was busy (429)');
  if (status === 200) {
    if (body === null) return news('lost', 'answered 200 with a body that was cut off or too large');
    return readVerdict(body) ?? news('lost', 'answered 200 without a status of "succeeded" or "failed"');
  }
  if (status < 400 || status >= 500 || status === 408) return news('lost', `answered ${status}`);
  return news('rejected', `answered ${status}${body ? ` ${JSON.stringify(body.slice(0, QUOTED_CHARACTERS))}` : ''}`);
}
