/**
 * A job is taken, and each attempt authorised, only while its lease holds. An attempt may still arrive late, and the
 * executor must then refuse it if a later holder has been there.
 */
import { goneBy } from './tenures.ts';

export function* staleAttempts({ byHolder }, { attempt: attempts, job: submissions }) {
  const leaseGoneBy = (holder) => (byHolder.has(holder) ? goneBy(byHolder.get(holder)) : Infinity);
  const highest = new Map();
  for (const { job, lease, holder, generation, at, accepted } of attempts) {
    // `at` is the time of the fence check, rounded down to a second.
    if (at > leaseGoneBy(holder))
      yield `${job} was authorised at ${at}, and ${lease} had gone by ${leaseGoneBy(holder)}`;
    const latest = highest.get(lease);
    if (generation < latest?.generation) {
      if (accepted) yield `${job} was accepted under token ${generation} of ${lease}, after ${latest.generation}`;
      if (at > latest.at)
        yield `${job} was authorised under token ${generation} of ${lease}, after ${latest.generation}`;
    } else if (accepted && generation !== latest?.generation) highest.set(lease, { generation, at });
  }

  for (const { lease, holder, outcome, firstSent, id } of submissions) {
    if (outcome === 'ok' && firstSent > leaseGoneBy(holder)) yield `${id} was taken after ${lease} had gone`;
  }
}
