import { isRefusal, type Outcome, type Refusal } from '../../basics/refusals.ts';
import { covering, pathTo } from '../names.ts';
import type { LeaseContext } from '../sight.ts';
import { isPassing, unavailable } from '../unavailable.ts';

/** Any `count` of these sets of keys, each taken whole, and the earlier preferred. There are at least `count` sets. */
export interface Choice {
  readonly count: number;
  readonly sets: readonly (readonly string[])[];
  /** Keys, in none of the sets, that are needed whichever are chosen. */
  readonly also?: readonly string[];
}

/** A refusal is worded only on demand, since a choice may meet thousands of obstacles. */
interface Obstacle {
  readonly closed: boolean;
  refusal(): Refusal;
}
type Obstacles = (key: string) => Obstacle | undefined;

function worst(keys: readonly string[], obstacleTo: Obstacles): Obstacle | undefined {
  const found = keys.flatMap((key) => obstacleTo(key) ?? []);
  return found.find(({ closed }) => closed) ?? found[0];
}

/** Makes the test of whether the context's user could take a key now. */
function obstacles(context: LeaseContext): Obstacles {
  const held = new Set(context.leases.map(({ key }) => key));
  const queued = new Set(context.queued);
  const draining = new Map(context.draining.map(({ key, unfinished_job }) => [key, unfinished_job]));
  const closures = new Map(context.closed.map((closure) => [closure.prefix, closure]));
  const owned = new Map(context.registrations.map(({ prefix, mine }) => [prefix, mine]));
  return (key) => {
    const closure = (closures.size > 0 ? pathTo(key) : [])
      .map((prefix) => closures.get(prefix))
      .find((each) => each && (each.admits === 'nobody' || !(context.viewer.admin || covering(owned, key))));
    if (closure) return { closed: true, refusal: () => unavailable('closed', key, closure.reason) };
    const reason = held.has(key) ? 'held' : draining.has(key) ? 'job_unfinished' : queued.has(key) && 'queued';
    return reason ? { closed: false, refusal: () => unavailable(reason, key, draining.get(key)) } : undefined;
  };
}

function pickSets({ count, sets }: Choice, obstacleTo: Obstacles): Outcome<string[]> {
  const free: (readonly string[])[] = [];
  let busy = 0;
  let whyBusy: Refusal | undefined;
  let whyClosed: Refusal | undefined;
  for (const keys of sets) {
    const obstacle = worst(keys, obstacleTo);
    if (obstacle?.closed) {
      whyClosed ??= obstacle.refusal();
    } else if (obstacle) {
      whyBusy ??= obstacle.refusal();
      busy++;
    } else if (free.push(keys) === count) {
      return free.flat();
    }
  }
  const refusal = free.length + busy >= count ? whyBusy : whyClosed;
  if (!refusal) throw new Error('A choice must offer at least as many sets as it asks for');
  return refusal;
}

/** The keys to acquire. It reads the frozen context alone, so a record can be checked again. */
export function choose(choice: Choice, context: LeaseContext): Outcome<string[]> {
  const { also = [] } = choice;
  const stray = also.find((key) => !context.spaces.some(({ prefix }) => key.startsWith(prefix)));
  if (stray) return unavailable('outside_space', stray);
  const obstacleTo = obstacles(context);
  const own = new Set(context.lineage.keys);
  const obstacle = worst(
    also.filter((key) => !own.has(key)),
    obstacleTo,
  );
  if (obstacle?.closed) return obstacle.refusal();
  const picked = pickSets(choice, obstacleTo);
  const outcome = isRefusal(picked) ? picked : (obstacle?.refusal() ?? [...also, ...picked]);
  const wouldWait = isRefusal(outcome) && isPassing(outcome);
  return wouldWait && context.lineage.waits_elsewhere
    ? unavailable('would_deadlock', '', 'is waiting in another run')
    : outcome;
}
