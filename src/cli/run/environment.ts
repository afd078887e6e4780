import type { Grant } from './acquire.ts';
import { enclosingRuns } from './nesting.ts';

/** What the command of a `leasehold run` is started with. */
export function environmentFor({ run_id, beds = [] }: Grant): NodeJS.ProcessEnv {
  return {
    ...process.env,
    LEASEHOLD_RUN_ID: run_id,
    LEASEHOLD_OUTER_RUNS: enclosingRuns().join(' '),
    LEASEHOLD_BEDS: JSON.stringify(beds),
  };
}
