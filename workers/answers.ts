/** What the result of a send means for its job. Whatever is not known to be harmless leaves the job in doubt. */

import { parseObject } from '../src/basics/json.ts';
import type { JobChange } from '../src/jobs/locked-jobs.ts';
import { finished } from '../src/jobs/reports.ts';
import type { SendResult } from './http-sender.ts';

const QUOTED_CHARACTERS = 200;

function readReport(body: string): JobChange | undefined {
  const status = parseObject(body)?.status;
  return status === 'succeeded' || status === 'failed' ? finished(status, body) : undefined;
}

export function interpret(result: SendResult, attempt: number): JobChange {
  const change = (type: 'rejected' | 'notTaken' | 'lost', what: string): JobChange => ({
    event: { type, attempt },
    note: `On attempt ${attempt} the executor ${what}.`,
  });
  if (result.kind !== 'answered') {
    return result.kind === 'unreached'
      ? change('notTaken', `could not be reached (${result.cause})`)
      : change('lost', `gave no answer (${result.cause})`);
  }
  const { status, body } = result;
  if (status === 202) return { event: { type: 'accepted' } };
  if (status === 429) return change('notTaken', 'was busy (429)');
  if (status === 200) {
    if (body === null) return change('lost', 'answered 200 with a body that was cut off or too large');
    return readReport(body) ?? change('lost', 'answered 200 without a status of "succeeded" or "failed"');
  }
  if (status < 400 || status >= 500 || status === 408) return change('lost', `answered ${status}`);
  return change('rejected', `answered ${status}${body ? ` ${JSON.stringify(body.slice(0, QUOTED_CHARACTERS))}` : ''}`);
}
