import { type Refusal, refuse } from '../../basics/refusals.ts';
import { rfc3339 } from '../../basics/time.ts';

/** A program that does not say when it was built could be any version. */
export function refuseLaterBuild(builtAt: string | undefined, updatesUntil: number | null): Refusal | undefined {
  if (updatesUntil === null || (builtAt !== undefined && Date.parse(builtAt) <= updatesUntil)) return undefined;
  const covered = `The licence covers versions that were built until ${rfc3339(updatesUntil)}`;
  return refuse('version_not_covered', { detail: builtAt ? `${covered}.` : `${covered}, and built_at was not sent.` });
}
