/** An installation's loans, apart from any running seat. */

import { remainingMs, resumed } from './deadline.ts';
import { LeaseholdError } from './errors.ts';
import { LeaseCalls, type SeatContext, type SeatName } from './lease-calls.ts';
import { Loan, readLoans } from './loan.ts';
import type { ProvedLease } from './proofs.ts';
import type { LoanStore } from './store.ts';

/** A seat that can be held without the server. `borrowed_until` is by this computer's clock. */
export type BorrowedSeat = SeatName & Pick<ProvedLease, 'product_id' | 'features'> & { readonly borrowed_until: Date };

export async function usableLoans(context: SeatContext, store: LoanStore | undefined): Promise<BorrowedSeat[]> {
  const usable: BorrowedSeat[] = [];
  for (const stored of await readLoans(store)) {
    const calls = new LeaseCalls(context, stored.seat);
    const lease = await calls.readLoan(stored.instance_id, stored.proof);
    if (!lease || !(await calls.coversThisBuild(lease))) continue;
    const now = { monotonicMs: context.clock.monotonicMs(), wallMs: context.clock.wallMs() };
    const leftMs = remainingMs(resumed(stored, lease, now), now);
    const { product_id, features } = lease;
    if (leftMs > 0) usable.push({ ...calls.seat, product_id, features, borrowed_until: new Date(now.wallMs + leftMs) });
  }
  return usable;
}

export async function returnLoan(calls: LeaseCalls, store: LoanStore | undefined): Promise<void> {
  const loan = new Loan(calls, store);
  try {
    if (await loan.open()) {
      throw new LeaseholdError({ error: 'loan_in_use', detail: 'Another process is using the borrowed seat.' });
    }
    if (loan.stored) await loan.release(await calls.readLoan(loan.stored.instance_id, loan.stored.proof));
  } finally {
    await loan.close();
  }
}
