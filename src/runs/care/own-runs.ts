import type { Outcome } from '../../basics/refusals.ts';
import type { Transaction } from '../../db/transaction.ts';
import type { Caller } from '../../http/caller.ts';
import { LEASEHOLD_USER_ID } from '../../reservations/own-user.ts';
import type { RunAnswer, RunServices } from '../answer.ts';
import { type RunRequest, startRun } from '../start.ts';

export const LEASEHOLD: Caller = {
  userId: LEASEHOLD_USER_ID,
  tokenId: null,
  applicationId: null,
  scopes: ['admin', 'reservations'],
};

/** Leasehold changes a bed as anyone does, by a run, so the same rules hold and the log has it. */
export function startOwnRun(tx: Transaction, services: RunServices, request: RunRequest): Promise<Outcome<RunAnswer>> {
  return startRun(tx, services, LEASEHOLD, { ...request, terms: { checks_in: false } });
}
