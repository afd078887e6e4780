/** Acquiring from inside the command of a `leasehold run`, which holds its keys until that command ends. */

import { LeaseholdError } from '../../client/errors.ts';
import type { Run } from '../../client/reservations.ts';
import { RETRYABLE } from '../../reservations/rules/unavailable.ts';

/** The runs inside whose commands this process runs, the innermost first. */
export function enclosingRuns({ LEASEHOLD_RUN_ID, LEASEHOLD_OUTER_RUNS = '' } = process.env): string[] {
  return LEASEHOLD_RUN_ID ? [LEASEHOLD_RUN_ID, ...LEASEHOLD_OUTER_RUNS.split(' ').filter(Boolean)] : [];
}

/** For a run that starts a lineage of its own, so that the server cannot tell that it holds keys while it waits. */
export async function withoutDeadlock<Grant>(
  waitSeconds: number | undefined,
  acquire: (waitSeconds: number | undefined) => Promise<Grant>,
): Promise<Grant> {
  const [outer] = enclosingRuns();
  if (!outer || !waitSeconds) return acquire(waitSeconds);
  try {
    return await acquire(undefined);
  } catch (error) {
    if (!(error instanceof LeaseholdError && RETRYABLE.includes(error.body.reason))) throw error;
    throw new LeaseholdError({
      error: 'lease_unavailable',
      reason: 'would_deadlock',
      detail: `${error.body.detail} This runs inside ${outer}, which keeps its leases meanwhile, so a wait could deadlock.`,
      fix: 'Ask for everything in the outer run.',
    });
  }
}

export const keysAskedFor = ({ requests }: Run): string[] =>
  requests.flatMap((request) => ('keys' in request ? request.keys : []));

export const keysTaken = ({ leases }: Run): string[] => leases.flatMap(({ key }) => key ?? []);

/** Of what its lineage holds, a nested run releases what it took, and any other run all. */
export const keysToRelease = (run: Run, held: readonly string[]): readonly string[] =>
  run.predecessor ? keysTaken(run).filter((key) => held.includes(key)) : held;

/** A nested run shares what the runs around it hold. Another run of the lineage may release its keys at any time. */
export function refuseSharing(run: Run): LeaseholdError | undefined {
  const [asked, own, outer] = [new Set(keysAskedFor(run)), new Set(keysTaken(run)), enclosingRuns()];
  const shared = run.lease_context.leases.find(
    ({ key, run }) => asked.has(key) && !own.has(key) && !outer.includes(run),
  );
  if (!shared) return undefined;
  return new LeaseholdError({
    error: 'lease_unavailable',
    reason: 'held',
    detail: `${shared.key} is held by ${shared.run}, which runs beside this one.`,
    fix: 'Run the two one after the other, or ask for it in the outer run.',
  });
}
